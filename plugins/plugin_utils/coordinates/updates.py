"""Consul's rules for updates: which are refused, which count, and how many one call writes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils.errors import InputError
from ..fleet.coordinate_entries import DIMENSIONS, Entry, read_entries
from .records import Stored
from .zones import DEFAULT_AREA

BATCH_SIZE = 128
MAX_BATCHES = 5


@dataclass(frozen=True)
class Update:
    node: str
    segment: str | None  # None, in a removal: every segment
    entry: Entry | None  # None removes
    zone: str | None = None

    @classmethod
    def of(cls, entry: Entry, node: str, zone: str | None) -> Update:
        """`node` is the entry's name as the inventory spells it. Without a zone, its datacenter serves as one."""
        segment = "" if entry.datacenter and entry.segment == DEFAULT_AREA else entry.segment
        return cls(node, segment, replace(entry, node=node, segment=segment, datacenter=None), zone or entry.datacenter)

    def applied_to(self, stored: Stored) -> Stored:
        if self.entry:
            return Stored({**stored.segments, self.entry.segment: self.entry}, self.zone)
        kept = {name: entry for name, entry in stored.segments.items() if self.segment not in (None, name)}
        return Stored(kept, stored.zone)


def read_updates(data: Any, path: str) -> list[Entry]:
    entries = read_entries(data, path)
    for entry in entries:
        here = f"{path}[{entry.node}].Coord"
        if entry.coordinate is None:
            raise InputError(here, "invalid coordinate: it is empty; give one, or remove the node with state: absent")
        if len(entry.coordinate.vec) != DIMENSIONS:
            raise InputError(
                f"{here}.Vec",
                f"incompatible coordinate: it has {len(entry.coordinate.vec)} dimensions; write {DIMENSIONS} numbers",
            )
    return entries


def due(updates: Iterable[Update], stored: Mapping[str, Stored]) -> list[Update]:
    """The latest update for each node and segment, unless it is stored already. So calling again makes progress."""
    latest = {(update.node, update.segment): update for update in updates}
    return [
        update for update in latest.values() if update.applied_to(before := stored.get(update.node, Stored())) != before
    ]


def cut(updates: Sequence[Update], batch_size: int, max_batches: int) -> tuple[list[Sequence[Update]], list[Update]]:
    """The batches to write, and the updates to discard."""
    room = min(len(updates), batch_size * max_batches)
    return [updates[start : start + batch_size] for start in range(0, room, batch_size)], list(updates[room:])


def applied(batch: Iterable[Update], stored: Mapping[str, Stored]) -> dict[str, Stored]:
    """The nodes that a batch touches, as it leaves them."""
    after: dict[str, Stored] = {}
    for update in batch:
        after[update.node] = update.applied_to(after.get(update.node) or stored.get(update.node, Stored()))
    return after


def replacing(
    hosts: Iterable[str], entries: Iterable[Entry], stored: Mapping[str, Stored], zones: Mapping[str, str | None]
) -> list[Update]:
    """Updates that leave the hosts with these entries and no other: points of two fits do not compare."""
    fitted = {entry.node: entry for entry in entries}
    updates = []
    for host in hosts:
        wanted = {fitted[host].segment: fitted[host]} if host in fitted else {}
        segments = sorted({*stored.get(host, Stored()).segments, *wanted})
        updates += [Update(host, segment, wanted.get(segment), zones.get(host)) for segment in segments]
    return updates
