"""An instance with its place in an allocation, and the groups in which it counts there. Each refers to the other."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from ...fleet import Group, Host, Instance
from ...fleet.resources import Size
from .constraints import Rejection
from .eligibility import HostSet

NOWHERE = -1
_NO_HOSTS = HostSet()


class Guest:
    """`host` is where it stands now. The fields after it describe the move that is being sought for it."""

    __slots__ = ("allowed", "becomes", "host", "instance", "key", "name", "origin", "size", "usages")

    def __init__(self, instance: Instance, size: Size, usages: tuple[GroupUsage, ...]) -> None:
        self.instance = instance
        self.name = instance.name
        self.size = size
        self.usages = usages
        # Guests with one key count as one for anti-affinity. No name holds a slash.
        self.key = instance.name if instance.partition is None else "/" + instance.partition
        self.host = NOWHERE
        self.origin = NOWHERE
        self.allowed = _NO_HOSTS
        self.becomes: Instance | None = None

    def kind(self) -> tuple[Any, ...]:
        """Guests of one kind can take each other's places."""
        preferences = self.instance.partition, self.instance.home, self.instance.near, self.instance.priority
        return self.size, self.allowed, self.usages, self.origin, preferences


Domain = str | None
Weigh = Callable[[list[Guest]], float]


class Scope:
    """The fleet, cut into hosts, racks, zones or whatever a label names. Hosts without the value share None."""

    def __init__(self, name: str, hosts: list[Host]) -> None:
        self.domain_of = [host.domain(name) for host in hosts]
        self.hosts_in: dict[Domain, list[int]] = {}
        for number, domain in enumerate(self.domain_of):
            self.hosts_in.setdefault(domain, []).append(number)


class GroupUsage(ABC):
    """Methods that take a guest and a host expect the guest to be lifted off its host.

    `excess` is how broken the group is. A group that `binds` may never exceed its `allowance`, which is how broken it
    was found.
    """

    apart: bool

    def __init__(self, group: Group, scope: Scope, waived: bool, down: set[int]) -> None:
        self.group = group
        self.hard = group.hard
        self.binds = self.hard and not waived
        self.max_unavailable = None if waived else group.max_unavailable
        self.scope = scope
        self.domain_of = scope.domain_of
        self.members: set[Guest] = set()
        self.present: dict[Domain, dict[str, set[Guest]]] = {}
        self.crowd: dict[Domain, int] = {}
        self.excess = self.allowance = 0
        self._down = down

    def add(self, guest: Guest, host: int) -> None:
        self.members.add(guest)
        if self.counts(host):
            self.excess += self.worsens(guest, host)
            domain = self.domain_of[host]
            self.crowd[domain] = self.crowd.get(domain, 0) + 1
            self.present.setdefault(domain, {}).setdefault(guest.key, set()).add(guest)

    def remove(self, guest: Guest, host: int) -> None:
        self.members.remove(guest)
        if self.counts(host):
            here = self.present[self.domain_of[host]]
            here[guest.key].remove(guest)
            self.crowd[self.domain_of[host]] -= 1
            if not here[guest.key]:
                del here[guest.key]
                if not here:
                    del self.present[self.domain_of[host]]
            self.excess -= self.worsens(guest, host)

    def admits(self, guest: Guest, host: int) -> bool:
        return not self.binds or self.excess < self.allowance or not self.worsens(guest, host)

    def counts(self, host: int) -> bool:
        return not self.apart or host not in self._down

    def members_in(self, domain: Domain) -> list[Guest]:
        return by_name(guest for guests in self.present.get(domain, {}).values() for guest in guests)

    def unavailable(self) -> int:
        return sum(guest.instance.state == "stopped" or guest.host in self._down for guest in self.members)

    @abstractmethod
    def worsens(self, guest: Guest, host: int) -> bool:
        """Whether the guest would add one to `excess` there."""

    @abstractmethod
    def strain(self, guest: Guest, host: int) -> int:
        """With how many others it would be at odds there. This tells apart hosts that are equal in `worsens`."""

    @abstractmethod
    def blockers(self, guest: Guest, host: int, weigh: Weigh) -> list[Guest]:
        """The lightest set of members without whom a guest that is not admitted would be."""

    @abstractmethod
    def offenders(self) -> list[list[Guest]]:
        """Sets of members; each set that leaves its place takes one from `excess`."""

    @abstractmethod
    def rejection(self) -> Rejection: ...


def ties(usage: GroupUsage) -> bool:
    """Whether the group forces its members to stay together."""
    return usage.binds and not usage.apart


def by_name(guests: Iterable[Guest]) -> list[Guest]:
    return sorted(guests, key=attrgetter("name"))


def by_priority(guests: Iterable[Guest]) -> list[Guest]:
    return sorted(guests, key=lambda guest: (-guest.instance.priority, guest.name))


def tiers(guests: Iterable[Guest]) -> list[list[Guest]]:
    """Guests of equal priority together, the highest first."""
    found: dict[int, list[Guest]] = {}
    for guest in by_priority(guests):
        found.setdefault(guest.instance.priority, []).append(guest)
    return list(found.values())


def shortfall(left_out: Iterable[Guest]) -> list[int]:
    """Less is better: one guest left out weighs more than any number of a lower priority."""
    return sorted((guest.instance.priority for guest in left_out), reverse=True)


def linked(guests: Iterable[Guest], joins: Callable[[GroupUsage], bool]) -> list[list[Guest]]:
    """The guests, split so that two who share a group that `joins` are in one list. Order is kept."""
    guests = list(guests)
    members: dict[GroupUsage, list[Guest]] = {}
    for guest in guests:
        for usage in filter(joins, guest.usages):
            members.setdefault(usage, []).append(guest)
    lists: dict[Guest, list[Guest]] = {}
    found: list[list[Guest]] = []
    for guest in guests:
        if guest not in lists:
            found.append([])
            reached = [guest]
            while reached:
                member = reached.pop()
                lists[member] = found[-1]
                for usage in member.usages:
                    reached += members.pop(usage, ())
        lists[guest].append(guest)
    return found
