"""What a job is given, and what it asks of the role."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")
Order = dict[str, Any]
Reply = dict[str, Any]  # what the voter said; or `silent`, `refused` or `failed`, with the reason


class Round(NamedTuple):
    """Orders by host, which may be carried out in any order or at once."""

    title: str
    orders: dict[str, Order]


# A step yields rounds, and is sent each one's replies.
Steps = Generator[Round, dict[str, Reply], Result]


@dataclass(frozen=True)
class Member:
    """A voter as the inventory describes it."""

    address: str
    priority: int = 0
    witness: bool = False
    ports: tuple[int, ...] = ()  # on which its peers can tell that it is alive
    no_fence: str | None = None  # why no agent can switch it off
    fence_via: str | None = None
    guard: str | None = None  # the digest of the guard that it should have


@dataclass(frozen=True)
class Job:
    """One job on one named master."""

    kind: str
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
    check_mode: bool = False
    unit: str = ""  # of the service's position
    rtt_ms: Mapping[tuple[str, str], float] = field(default_factory=dict)

    def member(self, host: str) -> Member:
        """A recorded voter may have dropped out of the inventory."""
        return self.members.get(host) or Member(host, ports=(22,), no_fence="it is not in the group quorate_voters")
