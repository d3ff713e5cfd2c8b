"""The disks to attach, grow and detach. The root disk gets what `disk_gb` leaves, where that is surely meant."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

from ....errors import Refusal
from ....host.protocol import DiskReport, Hardware, Keys
from ....values import GIB
from ...comparison import Comparison
from ..spec import needs_for_disks, why_not_new
from .disk_pairs import Pairing, further_disks, pair, size_gb


def entries_of(hardware: Hardware) -> list[Keys]:
    entries = []
    for disk in further_disks(hardware["disks"]):
        path = next((name for name in disk["names"][:1] if name.startswith("/")), None)
        entry: Keys = {"path": path} if path else {"target": disk["target"]}
        entry = {"size_gb": size_gb(disk)} if disk["counted"] and disk["capacity"] else entry
        entries.append({**entry, "shareable": True} if disk["shareable"] else entry)
    return entries


def compare(
    found: Comparison, instance: Mapping[str, Any], earlier: Keys, hardware: Hardware, keeps_others: bool
) -> None:
    asked, before = instance.get("disk_gb"), earlier["spec"].get("disks", [])
    changes = _Changes(found, hardware, instance.get("storage", "local"))
    entries = instance.get("spec", {}).get("disks")
    if entries is None and before:
        entries = _when_left_out(before, is_lowered=bool(asked and asked < (earlier["disk_gb"] or 0)))
    is_edited = (entries or []) != before or (asked or earlier["disk_gb"]) != earlier["disk_gb"]
    is_raised = (asked or 0) > (earlier["disk_gb"] or 0) and len(entries or []) >= len(before)
    try:
        if unread := [disk["no_growth"] for disk in hardware["disks"] if not disk["capacity"] and disk["no_growth"]]:
            found.obstacles += [f"its disks cannot grow or change: {unread[0]}"] * is_edited
        else:
            pairing = None if entries is None else changes.bring_to(entries, before, keeps_others)
            if asked and not changes.meets(asked, is_listed=entries is not None):
                if not (is_edited or found.changes):
                    found.unapplied.append(f"its disks have {changes.total_gb} GiB, and disk says {asked}; correct it")
                elif asked < changes.total_gb and not found.changes:
                    return  # the planner says that a disk never shrinks
                else:
                    is_plain = is_raised and not changes.detached and _paths(entries or []) == _paths(before)
                    changes.grow_root(asked, is_plain, pairing)
    except Refusal as refusal:
        found.obstacles.append(str(refusal))
    found.disk_gb = changes.total_gb


def _when_left_out(before: list[Keys], is_lowered: bool) -> list[Keys]:
    """To delete the last entry is to delete the key. But data goes only if `disk` says so too."""
    return [] if is_lowered else [entry for entry in before if "path" not in entry]


def _paths(entries: list[Keys]) -> set[str]:
    return {entry["path"] for entry in entries if "path" in entry}


class _Changes:
    def __init__(self, found: Comparison, hardware: Hardware, storage: str) -> None:
        self._found, self._disks, self._storage = found, hardware["disks"], storage
        self._targets = set(hardware["targets"])
        self._counted = {disk["target"]: disk["capacity"] for disk in self._disks if disk["counted"]}
        self.detached: set[str] = set()

    @property
    def total_gb(self) -> int:
        return -(-sum(self._counted.values()) // GIB)

    def bring_to(self, entries: list[Keys], before: list[Keys], keeps_others: bool) -> Pairing:
        pairing = pair(entries, before, self._disks)
        for disk in pairing.unlisted:
            if disk["made"] or not keeps_others:
                self._detach(disk)
        for entry, disk in pairing.pairs:
            self._keep(entry, disk)
        for entry in pairing.new:
            self._attach(entry, reserved=[one["target"] for one in pairing.new if "target" in one])
            if "size_gb" in entry and entries == before:
                self._found.to_confirm.append(
                    f"it lacks its disk of {entry['size_gb']} GiB, and a new one would be empty"
                )
        return pairing

    def _detach(self, disk: DiskReport) -> None:
        target, name = disk["target"], "".join(f" ({name})" for name in disk["names"][:1])
        is_deleted = disk["made"] and not (disk["shareable"] and disk["storage"] != "local")
        words = f"detach and delete {target}" if is_deleted else f"detach {target}"
        self._found.changes.append({"op": "detach_disk", "device": target, "words": words})
        fate = "deleted with its data" if is_deleted else "detached"
        self._found.to_confirm.append(f"spec.disks lacks its disk {target}{name}, so that would be {fate}")
        self._counted.pop(target, None)
        self.detached.add(target)

    def _keep(self, entry: Keys, disk: DiskReport) -> None:
        target, asked = disk["target"], entry.get("size_gb", size_gb(disk))
        for key, has in (("format", disk["format"]), ("shareable", disk["shareable"]), ("target", target)):
            if has is not None and entry.get(key, has) != has:
                self._found.unapplied.append(
                    f"its disk {target} has {key}: {str(has).lower()}, which it keeps for life"
                )
        if "size_gb" in entry and not disk["counted"]:
            raise Refusal(f"its disk {target} does not count in disk, and is grown by hand; list it with no size")
        if asked < size_gb(disk):
            raise Refusal(
                f"its disk {target} has {size_gb(disk)} GiB, and never shrinks; write that size in spec.disks"
            )
        if asked > size_gb(disk):
            self._grow(disk, asked * GIB, f"disk {target}")

    def _grow(self, disk: DiskReport, capacity: int, called: str) -> None:
        if disk["no_growth"]:
            raise Refusal(f"its {called} cannot grow: {disk['no_growth']}")
        target = disk["target"]
        words = f"grow the {called} from {size_gb(disk)} to {-(-capacity // GIB)} GiB"
        self._found.changes.append({"op": "grow_disk", "device": target, "words": words, "capacity": capacity})
        self._counted[target] = capacity

    def _attach(self, entry: Keys, reserved: list[str]) -> None:
        if reason := why_not_new(entry):
            raise Refusal(f"in spec.disks, {reason}")
        target = entry.get("target") or self._next_target(reserved)
        if target in self._targets - self.detached:
            raise Refusal(f"its drive {target} is taken; give the new disk in spec.disks another target, or none")
        if "vd" <= target < (root := "".join(disk["target"] for disk in self._disks[:1])) < "ve":
            raise Refusal(f"a disk {target} would come before its root disk {root}; give it a later target, or none")
        self._targets.add(target)
        words = f"attach {entry.get('path') or 'a new disk of {size_gb} GiB'.format(**entry)} as {target}"
        spec = {**entry, "target": target}
        self._found.changes.append({"op": "attach_disk", "device": target, "words": words, "spec": spec})
        self._found.needs += [f"path:{entry['path']}"] if "path" in entry else needs_for_disks(self._storage, False)
        if "size_gb" in entry:
            self._counted[target] = entry["size_gb"] * GIB

    def _next_target(self, reserved: list[str]) -> str:
        """After the last, so that the disks which the guest has keep their order."""
        names, taken = [f"vd{letter}" for letter in string.ascii_lowercase], self._targets.union(reserved)
        last = max((number for number, name in enumerate(names) if name in self._targets), default=-1)
        for name in (*names[last + 1 :], *names[1:]):
            if name not in taken:
                return name
        raise Refusal("it has 26 virtio disks, and takes no more; give it fewer")

    def meets(self, asked: int, is_listed: bool) -> bool:
        """A user adds up the sizes of a list, each of which may be rounded up."""
        most = sum(-(-capacity // GIB) for capacity in self._counted.values()) if is_listed else self.total_gb
        return self.total_gb <= asked <= most

    def grow_root(self, asked: int, is_plain: bool, pairing: Pairing | None) -> None:
        """A `plain` edit raises `disk`, removes no disk, and leaves those that are given by a path as they were."""
        total = self.total_gb
        if asked < total or not is_plain:
            raise Refusal(
                f"disk counts its root disk and each size in spec.disks, which makes {total} GiB and not {asked};"
                f" write disk: {total}GiB" + (", and grow the root disk in a later run" if asked > total else "")
            )
        if not self._disks:
            raise Refusal("its root disk cannot grow: it has no disk")
        root = self._disks[0]
        is_listed = pairing and any(disk is root and "size_gb" in entry for entry, disk in pairing.pairs)
        if is_listed or not root["counted"]:
            counted = ", ".join(self._counted)
            raise Refusal(
                f"disk does not say which of its disks ({counted}) is to grow; raise that one in spec.disks too"
            )
        others = [capacity for target, capacity in self._counted.items() if target != root["target"]]
        taken = sum(others) if pairing is None else sum(-(-capacity // GIB) for capacity in others) * GIB
        self._grow(root, asked * GIB - taken, f"root disk {root['target']}")
        if pairing is None and len(self._disks) > 1:
            further = ", ".join(disk["target"] for disk in self._disks[1:])
            self._found.to_confirm.append(
                f"its root disk {root['target']} would grow, and not {further}. To grow another, list the further"
                " disks in spec.disks"
            )
