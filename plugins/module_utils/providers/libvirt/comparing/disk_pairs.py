"""Pairs the entries of `spec.disks` with a guest's disks: by path or target, and then by size. It never guesses."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ....errors import Refusal
from ....host.protocol import DiskReport, Keys
from ....values import GIB

_NAME_OF_A_FURTHER_DISK = re.compile(r"-[0-9a-f]{8}-\d\d?(\.\w+)?$")

Pairs = list[tuple[Keys, DiskReport]]


class Pairing(NamedTuple):
    pairs: Pairs
    new: list[Keys]
    unlisted: list[DiskReport]


def size_gb(disk: DiskReport) -> int:
    return -(-disk["capacity"] // GIB)


def further_disks(disks: list[DiskReport]) -> list[DiskReport]:
    """A guest that was made with no image and no `disk` has only those."""
    has_no_root = disks and disks[0]["made"] and any(map(_NAME_OF_A_FURTHER_DISK.search, disks[0]["names"]))
    return disks if has_no_root else disks[1:]


def pair(entries: list[Keys], earlier: list[Keys], disks: list[DiskReport]) -> Pairing:
    """`earlier` are the recorded entries."""
    pairs: Pairs = []
    new, sized = [], []
    for entry in entries:
        if not entry.keys() & {"path", "target"}:
            sized.append(entry)
        elif disk := _named(entry, disks):
            if any(disk is paired for _entry, paired in pairs):
                raise Refusal(f"two entries of spec.disks stand for its disk {disk['target']}; keep one")
            pairs.append((entry, disk))
        else:
            new.append(entry)
    free = [disk for disk in further_disks(disks) if all(disk is not paired for _entry, paired in pairs)]
    by_size = _by_size(sized, _in_order_of(earlier, [disk for disk in free if disk["counted"]]))
    new = [entry for entry in entries if any(entry is one for one in (*new, *by_size.new))]
    return Pairing(pairs + by_size.pairs, new, by_size.unlisted + [disk for disk in free if not disk["counted"]])


def _named(entry: Keys, disks: list[DiskReport]) -> DiskReport | None:
    at_target = next((disk for disk in disks if disk["target"] == entry.get("target")), None)
    if "path" not in entry:
        return at_target
    return next((disk for disk in disks if entry["path"] in disk["names"]), None)


def _in_order_of(entries: list[Keys], disks: list[DiskReport]) -> list[DiskReport]:
    pairs, _new, others = _of_equal_size([entry for entry in entries if "size_gb" in entry], disks)
    return [disk for _entry, disk in pairs] + others


def _of_equal_size(entries: list[Keys], disks: list[DiskReport]) -> Pairing:
    found = Pairing([], [], list(disks))
    for entry in entries:
        if disk := next((disk for disk in found.unlisted if size_gb(disk) == entry["size_gb"]), None):
            found.pairs.append((entry, disk))
            found.unlisted.remove(disk)
        else:
            found.new.append(entry)
    return found


def _by_size(entries: list[Keys], disks: list[DiskReport]) -> Pairing:
    equal = _of_equal_size(entries, disks)
    sizes, in_order = Counter(map(size_gb, disks)), list(zip(entries, disks))
    is_clear = all(sizes[size_gb(disk)] == 1 for disk in equal.unlisted)
    if not equal.unlisted or (not equal.new and (is_clear or not equal.pairs)):
        return equal
    # Sizes were edited in place, and reading them in order changes no more disks than must change.
    changed = [disk for entry, disk in in_order if entry["size_gb"] != size_gb(disk)]
    if len(entries) == len(disks) and len(changed) == len(equal.unlisted):
        return Pairing(in_order, [], [])
    may_be_in_order = len(entries) == len(disks) and all(entry["size_gb"] >= size_gb(disk) for entry, disk in in_order)
    if len(equal.new) == len(equal.unlisted) == 1 and is_clear and not may_be_in_order:
        return Pairing([*equal.pairs, (equal.new[0], equal.unlisted[0])], [], [])
    has = ", ".join(f"{disk['target']} of {size_gb(disk)} GiB" for disk in disks)
    raise Refusal(
        f"spec.disks does not say which of its disks ({has}) each size stands for; name those that stay, as in"
        f" {{target: {disks[0]['target']}, size: {size_gb(disks[0])}GiB}}"
    )
