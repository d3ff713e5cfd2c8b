"""What a guest needs of another host, what must be copied there, and what holds it back."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from . import images
from .definition import Definition, attribute
from .lvm import Volume
from .pools import Disk, Pools

_PINNING = {
    "hostdev": "a device of its host is passed through to it",
    "interface[@type='hostdev']": "a network card of its host is passed through to it",
    "tpm/backend[@type='passthrough']": "it uses its host's own TPM",
    "memory[@model='nvdimm']": "it uses its host's persistent memory",
}
_NOT_LIVE = {
    "devices/filesystem": "it mounts a folder of its host",
    "devices/shmem": "it shares memory with its host",
    "cpu[@migratable='off']": "its CPU is set as not migratable",
    "launchSecurity": "its memory is encrypted",
}


class Mobility:
    """`volumes` are the host's logical volumes by path."""

    def __init__(self, definition: Definition, pools: Pools, volumes: Mapping[str, Volume]) -> None:
        self._definition, self._pools, self._volumes = definition, pools, volumes
        self.disks = pools.disks(definition)
        seed = definition.note.get("seed")
        self.local = [disk for disk in self.disks if not disk.shared and (disk.writable or disk.path == seed)]

    @cached_property
    def local_bases(self) -> list[str]:
        """The local backing files of shared disks. Another host's file of that name may hold other data."""
        chains = (images.backing_chain(disk.path, disk.format) for disk in self.disks if disk.shared and disk.path)
        return [base for chain in chains for base in chain if not self._pools.sharing(base)]

    @property
    def storage(self) -> str:
        writable = [disk.shared for disk in self.disks if disk.writable] or [disk.shared for disk in self.disks]
        return writable[0].name if writable and writable[0] and not (self.local or self.local_bases) else "local"

    def needs(self, host_arch: str) -> list[str]:
        root = self._definition.root
        found = {f"hypervisor:{root.get('type')}", *self._device_needs(), *self._disk_needs()}
        if attribute(root, "os/type", "arch") == host_arch:
            found.add(f"machine:{attribute(root, 'os/type', 'machine')}")
        if self._definition.nvram:
            found.add("firmware:uefi")
        files = ("devices/emulator", "os/loader", "os/kernel", "os/initrd", "os/dtb")
        return sorted(found | {f"path:{path}" for path in map(root.findtext, files) if path})

    def _device_needs(self) -> Iterator[str]:
        for nic in self._definition.devices("interface"):
            # A running guest on a libvirt network shows that network's bridge too.
            for kind, key in (("network", "network"), ("bridge", "bridge"), ("interface", "dev")):
                if name := attribute(nic, "source", key):
                    yield f"{kind}:{name}"
                    break
        if self._definition.tpm_folder:
            yield "program:swtpm"
        yield from (f"path:{source.get('dir')}" for source in self._definition.devices("filesystem/source[@dir]"))
        yield from (f"secret:{secret.get('uuid')}" for secret in self._definition.devices("/secret[@uuid]"))
        yield from (f"secret:{key.get('secret')}" for key in self._definition.devices("tpm/backend/encryption"))

    def _disk_needs(self) -> Iterator[str]:
        for disk in self.disks:
            if pool := self._pools.known.get(attribute(disk.element, "source", "pool")):
                yield pool.offer
            if disk.shared and disk.shared.active:
                yield disk.shared.offer
            if disk.shared or not disk.path:
                continue
            if disk not in self.local:
                yield f"path:{disk.path}"
            elif disk.path in self._volumes:
                yield f"volume_group:{self._volumes[disk.path].group}"
            else:
                yield f"path:{os.path.dirname(disk.path)}"

    def immovable(self) -> str | None:
        reasons = [reason for path, reason in _PINNING.items() if self._definition.devices(path)]
        reasons += [f"a shared disk of it has the local backing file {base}" for base in self.local_bases]
        return next(filter(None, [*reasons, *map(self._uncopyable, self.local)]), None)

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
        root = self._definition.root
        if root.find("cpu/feature[@name='invtsc'][@policy='require']") is not None and not attribute(
            root, "clock/timer[@name='tsc']", "frequency"
        ):
            return "its CPU has invtsc and no fixed TSC frequency"
        return next((reason for path, reason in _NOT_LIVE.items() if root.find(path) is not None), None)

    def cargo(self) -> list[dict[str, Any]]:
        """The files of a movable guest that no other host reaches."""
        found = [self._load(disk, disk.path) for disk in self.local if disk.path]
        state = (("nvram", self._definition.nvram), ("tpm", self._definition.tpm_folder))
        return found + [{"kind": kind, "path": path} for kind, path in state if path and not self._pools.sharing(path)]

    def _load(self, disk: Disk, path: str) -> dict[str, Any]:
        image, volume = images.measure(path, disk.format), self._volumes.get(path)
        return {
            "kind": "disk" if disk.writable else "seed",
            "path": path,
            "target": disk.target,
            "format": disk.format,
            "capacity": image.capacity,
            "space": image.length if volume else os.stat(path).st_blocks * 512,
            "volume": list(volume) if volume else None,
        }
