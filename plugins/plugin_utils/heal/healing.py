"""What one run of `heal` knows, and what it has to tell."""

from __future__ import annotations

import time
import uuid
from dataclasses import dataclass, field

from ...module_utils.ledger.holder import Holder
from ..config.heal import HealSettings
from ..engine.job import Context, Job, Round
from ..planning.plan import Plan
from ..state.heal.record import HealRecord, Pause, blank
from ..state.heal.stores import Store

FENCED = "it is fenced"
UNDER_MAINTENANCE = DRAINED, IN_A_BATCH = "it is in maintenance", "it is in a batch of rolling"


class Paused(Exception):
    def __init__(self, pause: Pause) -> None:
        self.pause = pause


@dataclass
class Outcome:
    """Of the whole run, which may look more than once."""

    troubles: dict[str, str] = field(default_factory=dict)  # that need a person, by a key that lasts as long as they do
    done: list[str] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)  # each once, in order
    whereabouts: list[str] = field(default_factory=list)
    fenced: set[str] = field(default_factory=set)
    plans: list[Plan] = field(default_factory=list)
    masters: dict[str, object] = field(default_factory=dict)
    changed: bool = False
    pause: Pause | None = None
    saw_all: bool = False  # so a trouble that it has not met is over
    answering: set[str] = field(default_factory=set)
    began: float = field(default_factory=lambda: time.time())

    def note(self, text: str) -> None:
        self.notes[text] = None


@dataclass
class Healing:
    """One look at the cluster, with what follows from it."""

    context: Context
    settings: HealSettings
    holder: Holder
    store: Store
    outcome: Outcome
    hosts: list[str]
    voters: list[str]
    silent: dict[str, str]  # with why; only a knock goes to them
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    record: HealRecord = field(default_factory=blank)
    off: set[str] = field(default_factory=set)  # fenced by an earlier run
    guests: dict[str, str] = field(default_factory=dict)  # the host of each voter that is a guest
    excused: dict[str, str] = field(default_factory=dict)  # those whose silence is no news, with why
    boots: dict[str, str] = field(default_factory=dict)  # of each host, as the ledger has it
    lost: set[str] = field(default_factory=set)  # to all
    doubtful: set[str] = field(default_factory=set)  # they fell silent too late for the grace
    spared: dict[str, str] = field(default_factory=dict)  # why a silent host is not fenced
    asked_peers_at: float = 0
    again_at: float | None = None  # something is under way, so another look is due

    @property
    def machines(self) -> list[str]:
        return sorted({*self.hosts, *self.voters})

    @property
    def suspects(self) -> list[str]:
        return [host for host in sorted(self.silent) if host not in self.excused]

    def look_again(self, at: float = 0) -> None:
        self.again_at = max(self.again_at or 0, at)


def sleep(seconds: float) -> Job[None]:
    """The empty round lets the engine see whether the playbook still runs."""
    time.sleep(max(0.0, seconds))
    yield Round("wait", ())
