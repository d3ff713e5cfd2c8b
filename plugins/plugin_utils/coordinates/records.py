"""Coordinates as the ledger keeps them: one record for each node, so that etcd's permissions can tell nodes apart."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from ...module_utils.errors import InputError, Refusal
from ..fleet.coordinate_entries import Entry, EntryJson, read_entries

FORMAT = 1


class NodeRecord(TypedDict):
    format: int
    zone: str | None
    entries: list[EntryJson]  # one for each segment


@dataclass(frozen=True)
class Stored:
    """A node with no segments was removed. Its record stays, so that the index never goes back."""

    segments: Mapping[str, Entry] = field(default_factory=dict)
    zone: str | None = None

    def record(self) -> NodeRecord:
        return {"format": FORMAT, "zone": self.zone, "entries": listed([self])}


def read_record(node: str, record: Mapping[str, object]) -> Stored:
    version = record.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise Refusal(
            f"The stored coordinate of {node} has format {version}, which is newer than this release's {FORMAT}; "
            "upgrade the collection quorate.cluster"
        )
    try:
        entries = read_entries(record.get("entries"), "the ledger's coordinates")
    except InputError:
        entries = []  # they can be measured again, so a damaged one must not stop an evacuation
    zone = record.get("zone")
    return Stored({entry.segment: entry for entry in entries}, zone if isinstance(zone, str) else None)


def listed(nodes: Iterable[Stored]) -> list[EntryJson]:
    """In the shape of Consul's /v1/coordinate/nodes."""
    return [node.segments[segment].plain() for node in nodes for segment in sorted(node.segments)]
