"""Logical volumes, through LVM's own programs: many hosts have no libvirt pool over their volume groups."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from ...host import machine

TIMEOUT = 120


class Volume(NamedTuple):
    group: str
    name: str

    @property
    def path(self) -> str:
        return f"/dev/{self.group}/{self.name}"

    def __str__(self) -> str:
        return f"{self.group}/{self.name}"


def _report(program: str, kind: str, fields: str) -> list[dict[str, str]]:
    if os.geteuid() or not os.path.exists("/dev/mapper/control") or not machine.find_program(program):
        return []
    printed = machine.run([program, "--reportformat", "json", "--units", "b", "--nosuffix", "-o", fields], TIMEOUT)
    return json.loads(printed)["report"][0][kind]


def volumes() -> dict[str, Volume]:
    """By each of their paths, active or not."""
    rows = _report("lvs", "lv", "vg_name,lv_name,lv_path,lv_dm_path")
    paths = ("lv_path", "lv_dm_path")
    return {row[path]: Volume(row["vg_name"], row["lv_name"]) for row in rows for path in paths if row[path]}


def free_bytes() -> dict[str, int]:
    return {row["vg_name"]: int(row["vg_free"]) for row in _report("vgs", "vg", "vg_name,vg_free")}


def _size(size: int) -> str:
    return f"{-(-size // 512) * 512}b"


def create(volume: Volume, size: int) -> None:
    machine.run(["lvcreate", "--yes", "--size", _size(size), "--name", volume.name, volume.group], TIMEOUT)


def extend(volume: Volume, size: int) -> None:
    machine.run(["lvextend", "--size", _size(size), str(volume)], TIMEOUT)


def remove(volume: Volume) -> None:
    machine.run(["lvremove", "--yes", str(volume)], TIMEOUT)
