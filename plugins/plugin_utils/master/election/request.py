"""What an election is given, and the orders that it yields."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict, TypeVar

from ....module_utils.voter.protocol import FenceChoice, Order, Reply
from ...engine.attempts import Way

_Value = TypeVar("_Value")

MAX_LAG = 1 << 20

Kind = Literal["check", "init", "switchover", "failover", "rejoin"]


class Switch(FenceChoice):
    """For a host that runs a fence agent and has no vote, and so no lock under which to run it."""

    op: Literal["switch"]
    state: Literal["off", "validate"]
    victims: list[str]


class Consent(TypedDict):
    """For an unattended failover, before it changes anything. `heal` answers it, and no host."""

    op: Literal["consent"]
    victims: list[str]  # that would be fenced


class Orders(NamedTuple):
    """They may be carried out in any order or at once. `master.voters` makes a round of the engine of them."""

    title: str
    by_host: Mapping[str, Order | Switch | Consent]
    observe_timeout: float | None = None


# A step yields orders, and is sent each host's reply.
Steps = Generator[Orders, dict[str, Reply], _Value]


@dataclass(frozen=True)
class Member:
    """A voter as the inventory describes it."""

    address: str
    priority: int = 0
    witness: bool = False
    promotable: bool = True
    max_lag: float = MAX_LAG
    ports: tuple[int, ...] = ()  # on which its peers can tell that it is alive
    no_fence: str | None = None  # why no agent can switch it off
    fence: tuple[Way, ...] = (Way("its agent"),)
    may_be_guest: bool = False  # so that, once its own agents have failed, its host may fence it
    guard: str | None = None  # the digest of the guard that it should have


@dataclass(frozen=True)
class MasterRequest:
    """One job on one named master."""

    kind: Kind
    run: str  # tells this run's promises from those of any other
    cluster: str
    name: str
    members: Mapping[str, Member]
    address: str | None = None
    candidate: str | None = None
    targets: tuple[str, ...] = ()
    accept_loss: bool = False
    override_quorum: bool = False
    confirmed_fenced: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    fatal_findings: tuple[str, ...] = ()  # the kinds that fail a check
    observe_timeout: float | None = None
    max_age: float | None = None  # of the master's last known position. It is set if no person attends
    unreached: tuple[str, ...] = ()  # silent hosts about which the voters have just been asked
    in_maintenance: tuple[str, ...] = ()  # voters that are about to go down, as far as the job knows
    hypervisors: tuple[str, ...] = ()  # voters whose fence takes the cluster's guests down
    check_mode: bool = False
    unit: str = ""  # of the service's position
    rtt_ms: Mapping[tuple[str, str], float] = field(default_factory=dict)

    @property
    def is_unattended(self) -> bool:
        return self.max_age is not None

    def member(self, host: str) -> Member:
        """A recorded voter may have dropped out of the inventory."""
        return self.members.get(host) or Member(host, ports=(22,), no_fence="it is not in the group quorate_voters")
