"""Who stands where, and what room is left. The allocation counts; it forbids nothing."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import add, mul, sub
from typing import Any

from ...fleet import Fleet, Instance
from ...fleet.resources import UNLIMITED, Size, holds, total, total_room, used
from ..options import Options
from .eligibility import Eligibility, HostSet
from .guest import NOWHERE, GroupUsage, Guest, Scope, by_name
from .policies import Apart, Together


class Allocation:
    """Hosts are numbers, in the order of their names."""

    def __init__(self, fleet: Fleet, options: Options) -> None:
        self.fleet, self.options = fleet, options
        self.hosts = list(fleet.hosts.values())
        self.eligibility = Eligibility(fleet, options)
        self.index = self.eligibility.index
        self.usable = [fleet.usable_of(host) for host in self.hosts]
        self.free = [fleet.room_of(host) for host in self.hosts]
        self.nothing: Size = (0,) * len(fleet.resources)
        self.down = {number for number, host in enumerate(self.hosts) if host.state == "down"}
        self.closed = {number for number, host in enumerate(self.hosts) if host.state != "up"}
        self.closed.update(self.eligibility.named(options.avoid))
        self.drained: set[int] = set()  # up as found, and in maintenance for this plan
        self.residents: list[set[Guest]] = [set() for __ in self.hosts]
        self.changes: list[int] = []  # each host whose room changed, for the indexes to catch up on
        self.indexes: dict[Any, Any] = {}
        self.queues: dict[Any, Any] = {}
        self.usages = self._usages()
        self.guests = {name: self.guest(instance) for name, instance in fleet.instances.items()}
        for guest in self.guests.values():
            self.put(guest, self.index[guest.instance.host or ""])
        self.allow_no_worse()
        self.unit = [self._unit_of(resource) for resource in range(len(self.nothing))]

    def _usages(self) -> dict[str, GroupUsage]:
        scopes = {name: Scope(name, self.hosts) for name in {group.scope for group in self.fleet.groups.values()}}
        return {
            name: (Apart if group.apart else Together)(
                group, scopes[group.scope], name in self.options.waive, self.down
            )
            for name, group in self.fleet.groups.items()
        }

    def _unit_of(self, resource: int) -> float:
        limited = [usable[resource] for usable in self.usable if 0 < usable[resource] < UNLIMITED]
        return len(limited) / sum(limited) if limited else 0.0

    def allow_no_worse(self) -> None:
        """From here on, no group may get more broken than it is now."""
        for usage in self.usages.values():
            usage.allowance = usage.excess

    def guest(self, instance: Instance) -> Guest:
        """A new guest, not yet allocated."""
        usages = (
            tuple([self.usages[name] for name in instance.groups if name in self.usages]) if instance.groups else ()
        )
        return Guest(instance, self.fleet.size_of(instance), usages)

    def put(self, guest: Guest, host: int) -> None:
        self.free[host] = tuple(map(sub, self.free[host], guest.size))
        self.residents[host].add(guest)
        self.changes.append(host)
        guest.host = host
        for usage in guest.usages:
            usage.add(guest, host)

    def lift(self, guest: Guest) -> int:
        """Take it off its host; returns where it stood."""
        host, guest.host = guest.host, NOWHERE
        if host != NOWHERE:
            self.free[host] = tuple(map(add, self.free[host], guest.size))
            self.residents[host].remove(guest)
            self.changes.append(host)
            for usage in guest.usages:
                usage.remove(guest, host)
        return host

    def arrange(self, places: dict[Guest, int]) -> None:
        for guest, host in places.items():
            if guest.host != host:
                self.lift(guest)
                if host != NOWHERE:
                    self.put(guest, host)

    @contextmanager
    def without(self, guests: Iterable[Guest]) -> Iterator[dict[Guest, int]]:
        """Lift them for a while. Wherever they are put meanwhile, they end where they stood."""
        places = {guest: self.lift(guest) for guest in guests}
        yield places
        self.arrange(places)

    @contextmanager
    def closing(self, hosts: Iterable[int]) -> Iterator[None]:
        newly = [host for host in hosts if host not in self.closed]
        self.closed.update(newly)
        yield
        self.closed.difference_update(newly)
        self.changes += newly

    @contextmanager
    def draining(self, hosts: list[int]) -> Iterator[None]:
        self.drained = {host for host in hosts if self.state(host) == "up"}
        with self.closing(hosts):
            yield
        self.drained = set()

    @contextmanager
    def with_strategy(self, strategy: str) -> Iterator[None]:
        options, self.options = self.options, replace(self.options, strategy=strategy)
        yield
        self.options = options

    def admits(self, guest: Guest, host: int) -> bool:
        """Whether a lifted guest may go there, by every hard rule."""
        if not holds(self.free[host], guest.size) or host not in guest.allowed or host in self.closed:
            return False
        return not guest.usages or self.groups_admit(guest, host)

    @staticmethod
    def groups_admit(guest: Guest, host: int) -> bool:
        return all(usage.admits(guest, host) for usage in guest.usages)

    def open(self, hosts: HostSet) -> list[int]:
        return [host for host in hosts.ordered if host not in self.closed]

    def total(self, guests: Iterable[Guest]) -> Size:
        sizes = [guest.size for guest in guests]
        return sizes[0] if len(sizes) == 1 else total(sizes) or self.nothing

    def room_on(self, hosts: Iterable[int]) -> Size:
        """What is free on the open ones together."""
        return total_room([self.free[host] for host in hosts if host not in self.closed]) or self.nothing

    def open_room(self) -> Size:
        return self.room_on(range(len(self.hosts)))

    def with_room(self, hosts: Container[int], size: Size) -> Iterator[int]:
        """The open ones that hold that much."""
        needs = used(size)
        for host, room in enumerate(self.free):
            for resource, amount in needs:
                if amount > room[resource]:
                    break
            else:
                if host in hosts and host not in self.closed:
                    yield host

    def by_lack(self, hosts: frozenset[int], size: Size) -> Iterator[int]:
        """The open ones, those that lack the least of that much first."""
        lack = [0.0] * len(self.free)
        for resource, amount in used(size):
            for host, room in enumerate(self.free):
                if amount > room[resource]:
                    lack[host] += 1 - room[resource] / amount
        return (
            host for host in sorted(range(len(lack)), key=lack.__getitem__) if host in hosts and host not in self.closed
        )

    def on(self, host: int) -> list[Guest]:
        return by_name(self.residents[host])

    def state(self, host: int) -> str:
        return "down" if host in self.down else "maintenance" if host in self.drained else self.hosts[host].state

    def overfull(self, host: int) -> bool:
        return min(self.free[host]) < 0

    def scaled(self, size: Size) -> tuple[float, ...]:
        """In average hosts, so that resources can be compared."""
        return tuple(map(mul, size, self.unit))

    def bulk(self, size: Size) -> float:
        return sum(map(mul, size, self.unit))

    def as_fleet(self) -> Fleet:
        """The fleet as it now stands."""
        instances = {}
        for guest in by_name(guest for residents in self.residents for guest in residents):
            host = self.hosts[guest.host].name
            instances[guest.name] = (
                guest.instance if guest.instance.host == host else replace(guest.instance, host=host)
            )
        drained = {self.hosts[host].name: replace(self.hosts[host], state="maintenance") for host in self.drained}
        return replace(self.fleet, hosts=self.fleet.hosts | drained, instances=instances)
