"""What the controller and a voter say to each other: the voter's settings, each order, and each reply."""

from __future__ import annotations

from typing import Literal, TypedDict, Union

from ..services.protocol import CommitRule, Details, HeldSlot, Leader, Options, Position, Replication, Slots
from .record import PromiseJson, RecordJson


class Settings(TypedDict):
    """One master on one host. They come with each order, and are packed into the host's guard."""

    cluster: str
    name: str
    service: str
    options: Options
    address: str | None
    guard: str  # systemd or manual
    host: str
    state_dir: str
    witness: bool
    timeout: float
    peers: dict[str, list[str]]  # for each other voter, the command that prints its record


class FenceAgent(TypedDict):
    agent: str
    options: dict[str, str]
    timeout: float


class SeenServer(TypedDict):
    """`Replication` describes the keys."""

    name: str
    rule: CommitRule | None
    started: str | None  # only if it was seen to stream since


class LastSeen(TypedDict):
    """The master as a job last saw it."""

    master: str
    epoch: int
    position: Position
    rule_since: Position  # where the master was first seen with the rule that it has
    servers: dict[str, SeenServer]  # the voters, with the master
    others: list[str]  # the names of the standbys that are no voters
    slots: list[HeldSlot]  # the master's, bar those of voters


class Kept(TypedDict):
    seen: LastSeen
    age: float  # in seconds, by the voter's own clock, so that no two clocks need agree


class Vote(TypedDict):
    """Read the record."""

    op: Literal["vote"]


class _Look(TypedDict):
    op: Literal["look"]


class Look(_Look, total=False):
    """Read the record, the service and the address."""

    goal: Position  # wait for the position to reach this,
    seconds: float  # but no longer than this


class Reach(TypedDict):
    """Try to connect to hosts that are silent to the controller."""

    op: Literal["reach"]
    endpoints: list[tuple[str, int]]
    silent: list[str]


class TryLogin(TypedDict):
    """Log in to a server that is to become the master, as a follower would."""

    op: Literal["try_login"]
    leader: Leader


class Listen(TypedDict):
    """On the master: find out which of the standbys that count as connected still reply."""

    op: Literal["listen"]
    seconds: float


class Remember(TypedDict):
    """Keep what a job has seen of the master."""

    op: Literal["remember"]
    seen: LastSeen


class FenceChoice(TypedDict, total=False):
    entry: int  # of the victim's fence. Without one the victim is a guest, which the controller fences through its host
    on_peer: bool  # the job has chosen the runner


class _Fences(FenceChoice, total=False):
    fences: dict[str, FenceAgent]  # by victim; added as the order is sent, so that the election holds no password


class ValidateFences(_Fences):
    """Make sure that the agents are there, and switch power."""

    op: Literal["validate_fences"]
    victims: list[str]


class ForeseeRejoin(TypedDict):
    """Say what a rejoin would do to the data."""

    op: Literal["foresee_rejoin"]
    leader: Leader
    recopy: bool


class _Archive(TypedDict, total=False):
    archive: str  # in base64; added as the order is sent


class InstallGuard(_Archive):
    op: Literal["install_guard"]


class Enrol(TypedDict):
    """Write this record, unless there is a sound one."""

    op: Literal["enrol"]
    record: RecordJson


class Withdraw(TypedDict):
    op: Literal["withdraw"]
    promises: list[PromiseJson]


class MakePromise(TypedDict):
    op: Literal["promise"]
    promise: PromiseJson


class Fence(_Fences):
    op: Literal["fence"]
    promise: PromiseJson
    boot: str
    victims: list[str]


class Stop(TypedDict):
    op: Literal["stop"]
    promise: PromiseJson
    look: bool  # afterwards


class Promote(TypedDict):
    op: Literal["promote"]
    promise: PromiseJson
    boot: str
    followers: list[Details]


class _Settle(TypedDict):
    op: Literal["settle"]
    promise: PromiseJson


class Settle(_Settle, total=False):
    """Record the master. A follower is given the other keys too."""

    follow: Leader
    rejoin: bool  # even with data that the master lacks
    recopy: bool


EpochOrder = Union[MakePromise, Fence, Stop, Promote, Settle]  # refused if the voter has seen a higher epoch
RecordOrder = Union[Enrol, Withdraw, EpochOrder]
Order = Union[Vote, Look, Reach, TryLogin, Listen, Remember, ValidateFences, ForeseeRejoin, InstallGuard, RecordOrder]

READ_ONLY = ("vote", "look", "listen", "reach", "try_login", "validate_fences", "foresee_rejoin")


# The orders that have the deadline quorate_observe_timeout. Ending one of them at any point is safe.
TIMED = ("vote", "look", "listen", "reach", "try_login", "remember")


class _Deadline(TypedDict, total=False):
    deadline: float  # in seconds


class Request(_Deadline):
    settings: Settings
    order: Order


class RecordReply(TypedDict, total=False):
    """To `vote`, and part of the reply to each order that reads or writes the record."""

    record: RecordJson | None


class AddressReport(TypedDict, total=False):
    has_address: bool
    networks: list[str]
    address_fault: str


class LookReply(RecordReply, AddressReport, total=False):
    """The controller's `VoterStatus` describes each key."""

    boot: str
    fault: str
    foreign: bool
    forbidden: str
    unfit: str
    unsure: bool
    unwritable: str | None
    last_seen: Kept | None
    replication: Replication | None
    slots: Slots | None
    warning: str | None
    serving: bool
    position: Position | None
    measured: bool
    replicates: bool
    follows: str | None
    running: bool
    connected: bool
    details: Details | None
    guard: str | None


class ReachReply(TypedDict, total=False):
    open: list[str]
    closed: list[str]  # by a host that is alive
    unknown: list[str]  # the name cannot be looked up


class ListenReply(TypedDict, total=False):
    heard: list[str] | None  # the standbys' names; None if the service cannot tell


class InstallGuardReply(TypedDict, total=False):
    path: str
    automatic: bool  # systemd calls it at boot
    unit: str | None  # the service's, in front of which it stands
    unheard: dict[str, str]  # the peers that it cannot ask, with why


class _StatusAfter(TypedDict, total=False):
    status: LookReply | None


class StopReply(_StatusAfter, total=False):
    stopped: bool  # it may have been serving
    force: str | None  # that it took


class PromoteReply(_StatusAfter, total=False):
    address_fault: str


class SettleReply(TypedDict, total=False):
    how: str | None  # it came to follow
    follow_fault: str


class FenceReply(TypedDict, total=False):
    sbd_wait: int  # seconds, if no power switch has confirmed but SBD
    unavailable: bool  # with `failed`: another host might do better


class Reply(
    LookReply, ReachReply, ListenReply, InstallGuardReply, StopReply, PromoteReply, SettleReply, FenceReply, total=False
):
    """The keys of the order's own reply; or else one of these, with the reason."""

    refused: str  # ends the run
    failed: str  # is for the job to weigh
    degraded: str  # the host answers, but with a fault or too late
    silent: str  # is set by the controller
