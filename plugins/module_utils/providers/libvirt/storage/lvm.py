"""Logical volumes, through LVM's own programs: many hosts have no libvirt pool over their volume groups."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import NamedTuple

from ....errors import QuorateError
from ....host import machine
from . import images
from .base import Store

TIMEOUT = 120


class Volume(NamedTuple):
    group: str
    name: str
    group_uuid: str = ""
    size: int = 0
    layout: str = "linear"
    active: bool = True
    lockd: bool = False  # lvmlockd decides which hosts may activate it
    exclusive: bool = False

    @property
    def path(self) -> str:
        return f"/dev/{self.group}/{self.name}"

    @property
    def is_thin(self) -> bool:
        return "thin" in self.layout

    @property
    def is_plain(self) -> bool:
        """No state of it lives in a host's memory, so two hosts may have it active at once."""
        return self.layout in ("linear", "striped")

    def __str__(self) -> str:
        return f"{self.group}/{self.name}"


class Group(NamedTuple):
    uuid: str
    free: int
    volumes: int


@cache
def _report(program: str, kind: str, fields: str) -> list[dict[str, str]]:
    if os.geteuid() or not os.path.exists("/dev/mapper/control") or not machine.find_program(program):
        return []
    options = ["--reportformat", "json", "--units", "b", "--nosuffix", "--binary"]
    return json.loads(machine.run([program, *options, "-o", fields], TIMEOUT))["report"][0][kind]


def _change(*command: str) -> None:
    try:
        machine.run(command, TIMEOUT)
    finally:
        _report.cache_clear()


def volumes() -> dict[str, Volume]:
    """By each of their paths, active or not."""
    fields = "vg_name,lv_name,vg_uuid,lv_size,lv_layout,lv_role,lv_active_locally,vg_lock_type,lv_active_exclusively"
    rows = _report("lvs", "lv", f"{fields},lv_path,lv_dm_path")
    return {row[path]: _volume(row) for row in rows for path in ("lv_path", "lv_dm_path") if row[path]}


def _volume(row: dict[str, str]) -> Volume:
    lockd = row["vg_lock_type"] not in ("", "none")
    return Volume(
        group=row["vg_name"],
        name=row["lv_name"],
        group_uuid=row["vg_uuid"],
        size=int(row["lv_size"]),
        layout="snapshot" if "thick" in row["lv_role"] else row["lv_layout"],
        active=row["lv_active_locally"] == "1",
        lockd=lockd,
        exclusive=lockd and row["lv_active_exclusively"] == "1",
    )


def groups() -> dict[str, Group]:
    rows = _report("vgs", "vg", "vg_name,vg_uuid,vg_free,lv_count")
    return {row["vg_name"]: Group(row["vg_uuid"], int(row["vg_free"]), int(row["lv_count"])) for row in rows}


def activate(volume: Volume) -> None:
    """One that is active already is read again, as another host may have changed it."""
    mode = "sy" if volume.lockd and volume.is_plain else "y"
    change = ["--refresh"] if volume.active else ["--activate", mode, "--ignoreactivationskip"]
    _change("lvchange", *change, str(volume))
    if not os.path.exists(volume.path):
        raise QuorateError(f"LVM does not activate {volume} on this host; allow it in volume_list of lvm.conf")


def deactivate(volume: Volume) -> None:
    _change("lvchange", "--activate", "n", str(volume))


def _size(size: int) -> str:
    return f"{-(-size // 512) * 512}b"


class VolumeGroup(Store):
    def __init__(self, group: str, shared: bool, timeout: float) -> None:
        self._group, self._shared, self._timeout = group, shared, timeout

    def why_no_new_disks(self) -> str | None:
        if self._shared:
            return f"the volume group {self._group} is shared, and two hosts that change it at once would damage it"
        return None

    why_no_growth = why_no_new_disks

    def new_disk(self, stem: str, kind: str) -> tuple[str, str]:
        return Volume(self._group, stem).path, "raw"

    def create(self, name: str, kind: str, capacity: int) -> None:
        _change("lvcreate", "--yes", "--size", _size(capacity), "--name", os.path.basename(name), self._group)
        self._zero(name, 0)

    def _zero(self, name: str, offset: int) -> None:
        """LVM hands out extents with the data of the volume that had them before."""
        try:
            machine.run(["blkdiscard", "--zeroout", "--offset", str(offset), name], self._timeout)
        except QuorateError as error:
            raise QuorateError(f"{name} may show an older volume's data from byte {offset} on: {error}") from None

    def exists(self, name: str) -> bool:
        return name in volumes()

    def capacity(self, name: str, kind: str) -> int:
        if not os.path.exists(name) and kind == "raw" and (inactive := volumes().get(name)):
            return inactive.size
        return images.measure(name, kind).capacity

    def grow(self, name: str, kind: str, capacity: int, in_use: bool) -> None:
        volume = volumes()[name]
        if volume.size < capacity:
            _change("lvextend", "--size", _size(capacity), str(volume))
            if not volume.is_thin:  # that reads as zeros already, and zeroing would fill its pool
                self._zero(name, volume.size)
        if not in_use:
            images.grow(name, kind, capacity, self._timeout)

    def remove(self, name: str) -> None:
        if volume := volumes().get(name):
            _change("lvremove", "--yes", str(volume))
