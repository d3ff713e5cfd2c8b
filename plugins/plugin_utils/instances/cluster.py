"""One run of a job, as a state machine that Ansible, or a test, drives from turn to turn."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ...module_utils.ledger.ledger import Ledger
from ...module_utils.ledger.records import Identity, Token
from ...module_utils.providers.base import PoolReport
from ..state.records import Record
from ..state.snapshot import Books
from .addresses import Pool
from .declared import Declared, DeclaredHost
from .options import Options
from .progress import Progress

if TYPE_CHECKING:
    from .jobs.base import Job

Replies = dict[str, Record]
Stage = Callable[["Run"], "Turn | None"]


@dataclass(frozen=True)
class Turn:
    """Something for some hosts to do at once. A host that could not be asked replies `{"silent": why}`."""

    kind: str  # hosts: call the agent; power: call the fence agent; hook: run the user's tasks
    title: str
    errands: dict[str, Record]
    absorb: Callable[[Run, Replies], None]


@dataclass
class Sighting:
    """A host as it last answered."""

    boot: str
    stamp: Record | None
    facts: Record
    left_disk_gb: int
    guests: dict[str, Record]
    pools: dict[str, PoolReport]
    addresses: list[str]
    free: dict[str, int]  # bytes, by local folder
    unreadable: dict[str, str]  # the needs of which it cannot tell, with why


class Trouble(NamedTuple):
    """Why no step may touch an instance. It counts on the `also_on` hosts as on its own."""

    kind: str
    message: str
    also_on: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # the silent hosts whose fence would end the trouble


@dataclass
class Run:
    """It is pickled between tasks, so stages are plain functions, partials and methods."""

    job: Job
    options: Options
    declared: Declared
    hosts: dict[str, DeclaredHost]
    pools: list[Pool]
    holder: Record
    check: bool

    books: Books = field(default_factory=Books)
    identity: Identity | None = None
    token: Token | None = None
    token_is_recorded: bool = True  # every host that may hold the token has it in its record
    sightings: dict[str, Sighting] = field(default_factory=dict)
    silent: dict[str, str] = field(default_factory=dict)
    fenced: set[str] = field(default_factory=set)  # in this run; a check run assumes it
    probed: set[str] = field(default_factory=set)
    surveyed: bool = False
    troubles: dict[str, Trouble] = field(default_factory=dict)
    lacking_pools: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # why, by host and pool
    redefined: set[str] = field(default_factory=set)  # the UUIDs whose definition differed from the kept one
    locks_end_by: float | None = None  # a dead host's locks all end at once, so a run waits for them once
    progress: Progress = field(default_factory=Progress)
    agenda: deque[Stage] = field(default_factory=deque)
    # Hints that let the driver leave out hosts with nothing to do. Too low is slower, never wrong.
    hosts_ahead: set[str] = field(default_factory=set)
    turns_ahead: int = 0
    rounds_ahead: int = 0
    turn: Turn | None = None  # the one that is under way

    ledger: Ledger = field(init=False, repr=False)
    say: Callable[[str], None] = field(init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("ledger", "say")}

    @property
    def inventory(self) -> str:
        return self.holder["inventory"]

    @property
    def writes(self) -> bool:
        return self.job.writes and not self.check

    def then(self, *stages: Stage) -> None:
        """Put stages before all that are waiting."""
        self.agenda.extendleft(reversed(stages))

    def save(self) -> None:
        if self.token:
            self.books.write(self.ledger, self.token)

    def guest(self, host: str | None, uuid: str) -> Record | None:
        sighting = self.sightings.get(host or "")
        return sighting.guests.get(uuid) if sighting else None

    def owns(self, record: Record) -> bool:
        return record["inventory"] in (None, self.inventory) or self.options.all_inventories
