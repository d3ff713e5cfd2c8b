"""An instance, with its place in an allocation."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ...fleet import Instance
from ...fleet.model import Size
from .eligibility import HostSet

if TYPE_CHECKING:
    from .group_usage import GroupUsage

NOWHERE = -1
_NO_HOSTS = HostSet()


class Guest:
    """`host` is where it stands now. The fields after it describe the move that is being sought for it."""

    __slots__ = ("allowed", "becomes", "host", "instance", "key", "name", "origin", "size", "usages")

    def __init__(self, instance: Instance, usages: tuple[GroupUsage, ...]) -> None:
        self.instance = instance
        self.name = instance.name
        self.size = instance.size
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


def by_name(guests: Iterable[Guest]) -> list[Guest]:
    return sorted(guests, key=lambda guest: guest.name)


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


def total_size(guests: Iterable[Guest]) -> Size:
    vcpus = memory = disk = 0
    for guest in guests:
        vcpus, memory, disk = vcpus + guest.size[0], memory + guest.size[1], disk + guest.size[2]
    return vcpus, memory, disk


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
