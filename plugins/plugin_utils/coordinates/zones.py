"""Stored coordinates as Consul lists them: by node or by datacenter, and sorted by distance."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import TypedDict

from ..fleet.coordinate_entries import EntryJson
from ..fleet.distance import Map
from .records import Stored, listed

DEFAULT_ZONE = "default"
DEFAULT_AREA = "wan"  # Consul's name; here it stands for the segment ""
SPEAKERS = 16  # the nodes that stand for a zone when distances from it are taken


class Datacenter(TypedDict):
    """One of Consul's /v1/coordinate/datacenters."""

    Datacenter: str
    AreaID: str
    Coordinates: list[EntryJson]


class Atlas:
    """`near` and `near_zone` sort stably and remove nothing. An unknown origin leaves the order by name."""

    def __init__(self, stored: Mapping[str, Stored], near: str | None = None, near_zone: str | None = None) -> None:
        self._stored = {node: stored[node] for node in sorted(stored) if stored[node].segments}
        self._members: dict[str, list[str]] = {}
        for node, record in self._stored.items():
            self._members.setdefault(record.zone or DEFAULT_ZONE, []).append(node)
        own = (
            [node for node in self._stored if node == near]
            or [node for node in self._stored if near and node.lower() == near.lower()]
            or self._members.get(near_zone or near or "", [])
        )
        origins = own[:: math.ceil(len(own) / SPEAKERS) or 1]
        self._own = set(own)
        known = Map(listed(self._stored.values()) if origins else [])
        self._distance = {node: _median([known.rtt_ms(origin, node) for origin in origins]) for node in self._stored}

    def nodes(self) -> list[EntryJson]:
        return listed(self._stored[node] for node in self._nearest_first(list(self._stored)))

    def datacenters(self) -> list[Datacenter]:
        """One for each zone and area: the origin's own zone first, then by the median distance of their nodes."""

        def rank(zone: str) -> tuple[bool, float, str]:
            members = self._members[zone]
            return self._own.isdisjoint(members), _median([self._distance[node] for node in members]), zone

        return [area for zone in sorted(self._members, key=rank) for area in self._areas(zone)]

    def _areas(self, zone: str) -> list[Datacenter]:
        areas: dict[str, list[EntryJson]] = {}
        for entry in listed(self._stored[node] for node in self._nearest_first(self._members[zone])):
            areas.setdefault(entry["Segment"], []).append({**entry, "Node": entry["Node"].removesuffix(f".{zone}")})
        return [
            {"Datacenter": zone, "AreaID": segment or DEFAULT_AREA, "Coordinates": areas[segment]}
            for segment in sorted(areas)
        ]

    def _nearest_first(self, nodes: Sequence[str]) -> list[str]:
        return sorted(nodes, key=lambda node: (node not in self._own, self._distance[node]))


def _median(rtts: Sequence[float | None]) -> float:
    """As in Consul, the upper one of two middle values, and a missing distance counts as endless."""
    return statistics.median_high([math.inf if rtt is None else rtt for rtt in rtts] or [math.inf])
