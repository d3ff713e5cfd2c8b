"""Where the members of each group are, and what one more would do to its rule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from ...fleet import Group, Host
from .constraints import Rejection
from .guest import Guest, by_name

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


class Apart(GroupUsage):
    apart = True

    def worsens(self, guest: Guest, host: int) -> bool:
        here = self.present.get(self.domain_of[host])
        return here is not None and len(here) >= self.group.max_per_scope and guest.key not in here

    def strain(self, guest: Guest, host: int) -> int:
        here = self.present.get(self.domain_of[host], ())
        return 0 if guest.key in here else len(here)

    def blockers(self, guest: Guest, host: int, weigh: Weigh) -> list[Guest]:
        here = self.present[self.domain_of[host]]
        lightest = sorted((by_name(here[key]) for key in sorted(here)), key=weigh)
        return [member for members in lightest[: len(here) - self.group.max_per_scope + 1] for member in members]

    def offenders(self) -> list[list[Guest]]:
        crowded = [here for here in self.present.values() if len(here) > self.group.max_per_scope]
        return sorted((by_name(guests) for here in crowded for guests in here.values()), key=lambda s: s[0].name)

    def rejection(self) -> Rejection:
        name, scope, limit = self.group.name, self.group.scope, self.group.max_per_scope
        verb = "[holds|hold]" if scope == "host" else f"[shares|share] a {scope} with"
        members = "a member" if limit == 1 else f"{limit} members"
        return Rejection(f"group:{name}", f"{verb} {members} of anti-affinity group {name}")


class Together(GroupUsage):
    apart = False

    def worsens(self, guest: Guest, host: int) -> bool:
        return bool(self.present) and self.domain_of[host] not in self.present

    def strain(self, guest: Guest, host: int) -> int:
        return len(self.members) - self.crowd.get(self.domain_of[host], 0)

    def blockers(self, guest: Guest, host: int, weigh: Weigh) -> list[Guest]:
        lightest = sorted(self._clusters(), key=weigh)
        return [member for members in lightest[: len(lightest) - self.allowance] for member in members]

    def offenders(self) -> list[list[Guest]]:
        return self._clusters() if self.excess else []

    def rejection(self) -> Rejection:
        name, scope = self.group.name, self.group.scope
        where = "[is|are] not the host" if scope == "host" else f"[is|are] outside the {scope}"
        return Rejection(f"group:{name}", f"{where} of affinity group {name} (which moves whole or not at all)")

    def _clusters(self) -> list[list[Guest]]:
        return sorted(map(self.members_in, self.present), key=lambda members: members[0].name)


def ties(usage: GroupUsage) -> bool:
    """Whether the group forces its members to stay together."""
    return usage.binds and not usage.apart
