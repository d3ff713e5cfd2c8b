"""The resources that hosts have and instances take, and the arithmetic on sizes.

A size has one amount for each name in its fleet's `resources`: the built-in ones, and then any further ones.
"""

from __future__ import annotations

from collections.abc import Iterable
from operator import add, sub

from ..words import gib

RESOURCES = ("vcpus", "memory_mb", "disk_gb")
VCPUS, MEMORY, DISK = range(len(RESOURCES))
UNLIMITED = 10**24  # beyond any sum of sizes, and still an integer

Size = tuple[int, ...]

_WORDS = {"vcpus": "vCPUs", "memory_mb": "memory", "disk_gb": "disk"}
_UNITS = {"vcpus": "vCPUs", "memory_mb": "GiB of memory", "disk_gb": "GiB of disk"}


def plus(size: Size, other: Size) -> Size:
    return tuple(map(add, size, other))


def minus(size: Size, other: Size) -> Size:
    return tuple(map(sub, size, other))


def total(sizes: Iterable[Size]) -> Size:
    """Of at least one size."""
    return tuple(map(sum, zip(*sizes, strict=True)))


def total_room(rooms: Iterable[Size]) -> Size:
    """Of at least one room. What one host is over takes nothing from the others."""
    columns = zip(*rooms, strict=True)
    return tuple([sum(column) if min(column) >= 0 else sum(max(0, room) for room in column) for column in columns])


def holds(room: Size, size: Size) -> bool:
    """A host that is short of a resource still takes a guest that uses none of it."""
    resource = 0  # this is the planners' innermost loop, and enumerate or zip would double its cost
    for amount in size:
        if amount > room[resource] and amount:
            return False
        resource += 1  # noqa: SIM113
    return True


def lack(room: Size, size: Size) -> Size:
    """What must be freed for the room to hold the size."""
    return tuple([amount - there if amount > there and amount else 0 for there, amount in zip(room, size, strict=True)])


def used(size: Size) -> list[tuple[int, int]]:
    """The position and the amount of each resource of which it takes any."""
    return [(resource, amount) for resource, amount in enumerate(size) if amount]


def word_for(name: str) -> str:
    return _WORDS.get(name, name)


def in_words(name: str, *amounts: int) -> str:
    """Such as `4 GiB of memory`, or with two amounts `3 of 2 gpu`."""
    spell = gib if name == "memory_mb" else str
    return f"{' of '.join(map(spell, amounts))} {_UNITS.get(name, name)}"
