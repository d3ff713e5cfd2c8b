"""What a guest's disks need of another host, what must be copied there, and what holds the guest back."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal

from ...host.protocol import FileToCopy
from . import requirements
from .definition import Definition, attribute
from .portable import portable_path
from .storage import images
from .storage.lvm import Volume
from .storage.pools import Disk, Pools

StateKind = Literal["nvram", "tpm"]


def shared_group_need(group: str, uuid: str) -> str:
    """Two hosts may each have a volume group of one name."""
    return f"volume_group:{group} with UUID {uuid}"


class Mobility:
    """`volumes` are the host's logical volumes by path."""

    def __init__(self, definition: Definition, pools: Pools, volumes: Mapping[str, Volume]) -> None:
        self.definition, self._pools, self._volumes = definition, pools, volumes
        self.disks = pools.disks(definition)
        seed = definition.metadata.get("seed")
        self.local = [disk for disk in self.disks if not disk.shared and (disk.writable or disk.name == seed)]
        self._devices = [disk for disk in self.disks if disk.shared and disk.block and disk.path]
        self._shared_volumes = [volumes[disk.path] for disk in self._devices if disk.path and disk.path in volumes]

    @cached_property
    def shared_files(self) -> list[str]:
        """Its shared disks that have a path, and their backing files."""
        paths = [(disk.path, disk.format) for disk in self.disks if disk.shared and disk.path]
        return [one for path, kind in paths for one in (path, *images.backing_chain(path, kind))]

    @cached_property
    def unshared(self) -> str | None:
        """Why no other host can use a disk of it that lies in a shared pool."""
        for path in self.shared_files:
            if not self._pools.sharing(path):  # another host's file of that name may hold other data
                return f"a shared disk of it has the local backing file {path}"
        for disk in self._devices:
            if not portable_path(disk, self._volumes):
                return (
                    f"its disk {disk.path} has no WWID in /dev/disk/by-id, and on another host that name can be"
                    " another disk"
                )
        for volume in self._shared_volumes:
            if volume.is_thin:
                return f"its disk {volume.path} is a thin volume, and two hosts that use one thin pool damage it"
        return None

    @property
    def storage(self) -> str:
        writable = [disk.shared for disk in self.disks if disk.writable] or [disk.shared for disk in self.disks]
        return writable[0].name if writable and writable[0] and not (self.local or self.unshared) else "local"

    def needs(self, host_arch: str) -> list[str]:
        return sorted({*requirements.needs(self.definition, host_arch), *self._disk_needs()})

    def _disk_needs(self) -> Iterator[str]:
        for disk in (disk for disk in self.disks if not disk.is_optional):
            if pool := self._pools.known.get(attribute(disk.element, "source", "pool")):
                yield pool.offer
            if disk.shared and disk.shared.active:
                yield disk.shared.offer
            if disk.path and (need := self._need_of(disk, disk.path)):
                yield need

    def _need_of(self, disk: Disk, path: str) -> str | None:
        volume = self._volumes.get(path)
        if disk in self.local:
            return f"volume_group:{volume.group}" if volume else f"path:{os.path.dirname(path)}"
        if disk not in self._devices:
            return None if disk.shared else f"path:{path}"
        if volume:
            return shared_group_need(volume.group, volume.group_uuid)
        return f"path:{portable_path(disk, self._volumes) or path}"

    def immovable(self) -> str | None:
        reasons = [requirements.host_hardware(self.definition), self.unshared, *map(self._uncopyable, self.local)]
        if self.definition.devices("disk/mirror"):
            reasons.append("a copy or merge of a disk of it is under way")
        return next(filter(None, reasons), None)

    def _uncopyable(self, disk: Disk) -> str | None:
        if not disk.path or (disk.block and disk.path not in self._volumes):
            return f"its disk {disk.target} is no file and no logical volume, and lies in no shared pool"
        if disk.format not in ("raw", "qcow2") or disk.element.find(".//encryption") is not None:
            return f"its local disk {disk.path} is encrypted, or neither raw nor qcow2"
        try:
            image = images.measure(disk.path, disk.format)
        except OSError as error:
            return f"its disk {disk.path} cannot be read: {error.strerror}"
        if image.external_data or (image.backing and disk.block):
            return f"its local disk {disk.path} keeps its data in another file"
        return None

    def cold_only(self) -> str | None:
        for volume in self._shared_volumes:
            if volume.exclusive or not volume.is_plain:
                return f"only one host at a time may have its volume {volume.path} active"
        if self.definition.devices("hostdev"):
            return "a USB device of its host is passed through to it"
        return requirements.why_not_live(self.definition)

    def disks_to_copy(self) -> list[FileToCopy]:
        """The files of a movable guest that no other host reaches."""
        found = [self._file_to_copy(disk, disk.path) for disk in self.local if disk.path]
        return found + [{"kind": kind, "path": path} for kind, path in self.local_state.items()]

    @property
    def local_state(self) -> dict[StateKind, str]:
        """The paths of its UEFI variables (`nvram`) and its TPM's state (`tpm`), where only this host has them."""
        state: dict[StateKind, str | None] = {"nvram": self.definition.nvram, "tpm": self.definition.tpm_state}
        return {kind: path for kind, path in state.items() if path and not self._pools.sharing(path)}

    def _file_to_copy(self, disk: Disk, path: str) -> FileToCopy:
        image, volume = images.measure(path, disk.format), self._volumes.get(path)
        space = image.length if volume else allocated(path, disk.format, image.capacity)
        return {
            "kind": "disk" if disk.writable else "seed",
            "path": path,
            "target": disk.target,
            "format": disk.format,
            "capacity": image.capacity,
            "space": space,
            "live_space": max(space, image.capacity) if inflates(disk) else space,
            "volume": [volume.group, volume.name] if volume else None,
        }


def inflates(disk: Disk) -> bool:
    """Unless the guest may discard, QEMU is free to fill the holes of a raw file as it mirrors them."""
    return disk.writable and disk.format == "raw" and attribute(disk.element, "driver", "discard") != "unmap"


def allocated(path: str, kind: str, capacity: int) -> int:
    """An overlay arrives with the data of its backing files."""
    files = [path, *filter(os.path.isfile, images.backing_chain(path, kind))]
    own, *bases = (os.stat(file).st_blocks * 512 for file in files)
    return max(own, min(own + sum(bases), capacity))


def space_needed(disks_to_copy: list[FileToCopy], live: bool) -> dict[str, int]:
    """In bytes, for each folder or /dev/GROUP of the target."""
    needed: dict[str, int] = {}
    for disk in (item for item in disks_to_copy if "format" in item):
        folder = f"/dev/{disk['volume'][0]}" if disk["volume"] else os.path.dirname(disk["path"])
        needed[folder] = needed.get(folder, 0) + (disk.get("live_space", disk["space"]) if live else disk["space"])
    return needed
