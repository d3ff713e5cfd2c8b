"""One voter, as a look found it."""

from __future__ import annotations

from typing import NamedTuple

from ....module_utils.services.protocol import Details, Position, Replication, Slots
from ....module_utils.voter.protocol import Kept, LookReply


class VoterStatus(NamedTuple):
    boot: str
    fault: str | None = None  # of its record
    foreign: bool = False  # its record must not be replaced
    forbidden: str | None = None  # why no job may touch its service
    unfit: str | None = None  # why its service could not be read
    unsure: bool = False  # not even whether it serves
    unwritable: str | None = None  # why it could not write its record
    warning: str | None = None
    serving: bool = False
    position: Position | None = None
    measured: bool = False  # its service has positions
    replicates: bool = False  # it must be told whom to follow
    follows: str | None = None
    running: bool = True
    connected: bool = True  # to the host that it follows
    details: Details | None = None
    slots: Slots | None = None
    has_address: bool = False
    networks: tuple[str, ...] = ()
    address_fault: str | None = None
    guard: str | None = None  # the digest of the one that is installed
    replication: Replication | None = None
    last_seen: Kept | None = None

    @classmethod
    def of(cls, reply: LookReply) -> VoterStatus:
        status = cls(**{key: value for key, value in reply.items() if key in cls._fields})  # type: ignore[arg-type]
        return status._replace(position=position_of(status.position) if status.position else None)

    @property
    def held_back(self) -> str | None:
        """How its replay is held back, if it is."""
        own = self.replication
        return None if not own else "paused" if own["paused"] else own["delay"] and f"delayed by {own['delay']}"

    @property
    def may_serve_unseen(self) -> bool:
        return bool(self.unfit) and (self.serving or self.unsure)

    def is_following(self, master: str) -> bool:
        """One that holds its replay back asks for more only when it has replayed what it has."""
        return self.follows == master and (self.connected or (self.running and bool(self.held_back)))


def position_of(pair: Position) -> Position:
    """JSON has made a list of it, which does not compare with a tuple."""
    return pair[0], pair[1]


def gap(behind: Position, ahead: Position, unit: str) -> str:
    """How far one position trails another, in words."""
    distance = f"{round(ahead[1] - behind[1], 6):,} {unit}".rstrip()
    if behind[0] == ahead[0]:
        return distance
    timelines = f"a timeline ({behind[0]} against {ahead[0]})"
    return f"{timelines} and {distance}" if ahead[1] > behind[1] else timelines
