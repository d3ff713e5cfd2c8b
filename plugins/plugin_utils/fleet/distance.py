"""Round-trip times from coordinates, by Serf's formula and Consul's rules for which ones compare."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.errors import QuorateError
from .coordinate_entries import Coordinate, Entry, read_entries

_LONGEST_NS = 2**63 - 1  # of Go's time.Duration


class NoDistance(QuorateError):
    """The message says why two nodes cannot be compared."""


def distance_ms(a: Coordinate, b: Coordinate) -> float:
    raw = math.dist(a.vec, b.vec) + a.height + b.height
    adjusted = raw + a.adjustment + b.adjustment
    nanoseconds = (adjusted if adjusted > 0 else raw) * 1e9
    return int(max(-_LONGEST_NS, min(_LONGEST_NS, nanoseconds))) / 1e6


@dataclass(eq=False)
class _Node:
    name: str
    datacenter: str | None
    by_segment: dict[str, Coordinate] = field(default_factory=dict)
    unreachable: set[str] = field(default_factory=set)

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.datacenter}" if self.datacenter else self.name

    def missed(self, other: _Node) -> bool:
        return other.name in self.unreachable or other.full_name in self.unreachable


class Map:
    """The nodes of one of Consul's lists. Bad entries raise InputError, with `path` as its prefix."""

    def __init__(self, entries: Any, path: str = "coordinates") -> None:
        self._nodes: dict[str, _Node] = {}
        self._by_spelling: dict[str, list[_Node]] = {}
        for entry in read_entries(entries, path):
            self._add(entry)

    def __len__(self) -> int:
        return len(self._nodes)

    def names(self) -> list[str]:
        """In the list's order. A name that several datacenters share keeps its `.datacenter` ending."""
        return [
            node.name if len(self._by_spelling[node.name.lower()]) == 1 else node.full_name
            for node in self._nodes.values()
        ]

    def knows(self, name: str) -> bool:
        return bool(self._matches(name))

    def estimate_ms(self, a: str, b: str) -> float:
        """What `consul rtt` prints, even from a node to itself. Raises NoDistance."""
        first, second = self._find(a), self._find(b)
        if first.missed(second) or second.missed(first):
            raise NoDistance(f"{a} and {b} could not reach each other; fix the link, then measure again")
        segment = _common_segment(first, second)
        here, there = first.by_segment[segment], second.by_segment[segment]
        if len(here.vec) != len(there.vec):
            raise NoDistance(
                f"incompatible coordinates: {a} has {len(here.vec)} dimensions and {b} has {len(there.vec)}; "
                "take both from one fit"
            )
        return distance_ms(here, there)

    def rtt_ms(self, a: str, b: str) -> float | None:
        """For ranking hosts: None where there is no distance, and nothing is nearer to a host than itself."""
        if a == b:
            return 0.0
        try:
            return self.estimate_ms(a, b)
        except NoDistance:
            return None

    def by_distance(self, origin: str, names: Iterable[str]) -> list[str]:
        """A stable sort, nearest first; names with no distance go last."""

        def rank(name: str) -> float:
            rtt = self.rtt_ms(origin, name)
            return math.inf if rtt is None else rtt

        return sorted(names, key=rank)

    def nearest(self, origin: str) -> list[str]:
        """The other nodes, nearest first. As in Consul, an origin with no coordinate leaves their order alone."""
        itself = self._matches(origin)
        if len(itself) > 1:
            raise _ambiguous(origin, itself)
        others = [name for name, node in zip(self.names(), self._nodes.values(), strict=True) if node not in itself]
        return self.by_distance(origin, others)

    def _add(self, entry: Entry) -> None:
        fresh = _Node(entry.node, entry.datacenter)
        node = self._nodes.setdefault(fresh.full_name, fresh)
        if node is fresh:
            for spelling in dict.fromkeys((node.name.lower(), node.full_name.lower())):
                self._by_spelling.setdefault(spelling, []).append(node)
        if entry.coordinate:
            node.by_segment[entry.segment] = entry.coordinate
        node.unreachable |= entry.unreachable

    def _matches(self, name: str) -> list[_Node]:
        exact = self._nodes.get(name)
        return [exact] if exact else self._by_spelling.get(name.lower(), [])

    def _find(self, name: str) -> _Node:
        found = self._matches(name)
        if len(found) > 1:
            raise _ambiguous(name, found)
        if not found or not found[0].by_segment:
            raise NoDistance(f'"{name}" has no coordinate; check the name, or measure with quorate.cluster.coordinates')
        return found[0]


def _ambiguous(name: str, nodes: list[_Node]) -> NoDistance:
    return NoDistance(f'"{name}" names several nodes; write one of {", ".join(node.full_name for node in nodes)}')


def _common_segment(first: _Node, second: _Node) -> str:
    across_datacenters = bool(first.datacenter and second.datacenter)
    if across_datacenters:
        choices = list(first.by_segment)
    else:
        only = [next(iter(node.by_segment)) for node in (first, second) if len(node.by_segment) == 1]
        choices = only[-1:] or [""]
    for segment in choices:
        if segment in first.by_segment and segment in second.by_segment:
            return segment
    kind = "area" if across_datacenters else "segment"
    where = " and ".join(f"{node.full_name} is in {', '.join(map(repr, node.by_segment))}" for node in (first, second))
    raise NoDistance(f"nodes compare only within one {kind}, but {where}; measure them together")
