"""Where a host's disks lie, and which of those places other hosts reach too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ....errors import QuorateError
from ..definition import Definition, attribute
from . import access, rbd
from .devices import BY_ID
from .images import is_device
from .mounts import Mount, lies_in

DEFAULT_FOLDER = "/var/lib/libvirt/images"

DEVICE_POOLS = ("iscsi", "scsi", "mpath")  # they all claim /dev/disk/by-path, so a folder tells nothing
_FOLDER_POOLS = ("dir", "fs", "netfs", "vstorage", "logical")
_SHARED_POOLS = (*DEVICE_POOLS, "netfs", "vstorage", "iscsi-direct", "rbd", "gluster")


class Pool(NamedTuple):
    name: str
    kind: str  # libvirt's type; or `declared` in quorate_libvirt.pools, or a `mount` or `network` that nobody named
    folder: str | None
    shared: bool
    active: bool = True
    source: Element | None = None
    devices: Mapping[str, str] = {}  # the path of each volume, if they are block devices

    @property
    def offer(self) -> str:
        return f"pool:{self.name} at {self.folder}" if self.folder else f"pool:{self.name}"

    @property
    def served(self) -> str:
        """The server's name for it, as `rbd:vms`."""
        return f"{self.kind}:{'' if self.source is None else self.source.findtext('name', '')}"


class Disk(NamedTuple):
    target: str
    path: str | None  # none on a network
    name: str | None  # as a Store names it
    format: str
    block: bool
    writable: bool
    shared: Pool | None
    element: Element

    @property
    def is_removable(self) -> bool:
        return self.element.get("device") in ("cdrom", "floppy")

    @property
    def is_shareable(self) -> bool:
        return self.element.find("shareable") is not None

    @property
    def is_optional(self) -> bool:
        """libvirt starts or moves the guest with the drive empty, where the medium is missing."""
        return self.is_removable and attribute(self.element, "source", "startupPolicy") == "optional"


def read_pool(text: str, active: bool) -> Pool:
    root = ElementTree.fromstring(text)
    kind = root.attrib["type"]
    folder = os.path.normpath(root.findtext("target/path", "")) if kind in _FOLDER_POOLS else None
    # A plain SCSI adapter may be the host's own, whose disks have the same names on every host of its make.
    shared = kind in _SHARED_POOLS and (kind != "scsi" or attribute(root, "source/adapter", "type") == "fc_host")
    return Pool(root.findtext("name", ""), kind, folder, shared, active, root.find("source"))


class Pools:
    def __init__(self, declared: Mapping[str, str], known: Iterable[Pool], mounts: Mapping[str, Mount]) -> None:
        self._mounts, known = dict(mounts), list(known)
        for pool in known:
            # libvirt does not notice when someone unmounts its pool.
            if pool.kind == "netfs" and pool.folder and self.mount_of(pool.folder).is_local:
                self._mounts[access.realpath(pool.folder)] = Mount(pool.name, "nfs", mounted=False)
        self.known = {
            pool.name: pool._replace(shared=pool.shared or bool(pool.folder and self.mount_of(pool.folder).shared_name))
            for pool in known
        }
        # Of the pools that hold a path, the first gives it its name.
        self.shared = [
            *_deepest_first(Pool(name, "declared", folder, True) for name, folder in declared.items()),
            *_deepest_first(pool for pool in self.known.values() if pool.shared and pool.name not in declared),
        ]
        # Other mounts are never touched, as a dead server behind one would hang every look at the host.
        self._real = {pool.folder: access.realpath(pool.folder) for pool in self.shared if pool.folder}
        others = {point: mount.shared_name for point, mount in mounts.items() if point not in self._real.values()}
        self.shared += _deepest_first(Pool(name, "mount", point, True) for point, name in others.items() if name)

    def _mount_point(self, real: str) -> str:
        return max((point for point in self._mounts if lies_in(real, point)), key=len, default="/")

    def mount_of(self, path: str) -> Mount:
        point = path if path in self._mounts else self._mount_point(access.realpath(path))
        return self._mounts.get(point, Mount("", "rootfs"))

    def sharing(self, path: str) -> Pool | None:
        """A link or a local mount inside a shared folder leads out of it."""
        if path.startswith(rbd.PREFIX):
            return self._serving(path.partition("/")[0], set())
        real = access.realpath(path)
        point, mount = self._mount_point(real), self.mount_of(real)
        if not mount.mounted and os.path.isfile(real):  # it was made in the bare mount point
            return None
        for pool in self.shared:
            folder = self._real.get(pool.folder or "", pool.folder)
            if is_device(path) and _holds_device(pool, path, real):
                return pool
            if folder and lies_in(real, folder) and (mount.shared_name or lies_in(folder, point)):
                return pool
        return None

    def _serving(self, served: str, servers: set[str | None]) -> Pool:
        """Two Ceph clusters may each have a pool of one name."""
        pools = [pool for pool in self.shared if pool.served == served]
        same_servers = [pool for pool in pools if pool.source is not None and _servers(pool.source) & servers]
        unnamed = Pool(re.sub(r"[^\w.]+", "-", served).strip("-"), "network", None, True, active=False)
        return next(iter([*same_servers, *pools]), unnamed)

    def disks(self, definition: Definition) -> list[Disk]:
        """Those with a medium."""
        return [self._disk(disk) for disk in definition.devices("disk[source]") if _has_medium(disk)]

    def _disk(self, element: Element) -> Disk:
        source = element.findall("source")[0]
        path, name, shared = source.get("file") or source.get("dev") or source.get("dir"), None, None
        if pool := self.known.get(source.get("pool", "")):
            volume = source.attrib["volume"]
            path = os.path.join(pool.folder, volume) if pool.folder else pool.devices.get(volume)
            path = None if source.get("mode") == "direct" else path  # QEMU itself speaks iSCSI
            name = f"{pool.served}/{volume}" if pool.kind == "rbd" else None
            shared = pool if pool.shared else None
        elif protocol := source.get("protocol"):
            name = rbd.PREFIX + source.get("name", "") if protocol == "rbd" else None
            shared = self._serving(f"{protocol}:{source.get('name', '').partition('/')[0]}", _servers(source))
        return Disk(
            target=attribute(element, "target", "dev"),
            path=path,
            name=path or name,
            format=attribute(element, "driver", "type") or "raw",
            block=element.get("type") == "block" or bool(path and is_device(path)),
            writable=element.find("readonly") is None and element.get("device") != "cdrom",
            shared=self.sharing(path) if path else shared,
            element=element,
        )

    def local_folder(self, pool_name: str | None) -> str:
        """Where new local disks go: a folder, or /dev/GROUP for logical volumes."""
        pool = self.known.get(pool_name or "default")
        if pool and pool.folder and not self.sharing(pool.folder):
            return pool.folder
        if pool_name:
            raise QuorateError(f"quorate_libvirt.local_pool: {pool_name} is no local folder or LVM pool of this host")
        return DEFAULT_FOLDER


def _holds_device(pool: Pool, path: str, real: str) -> bool:
    if not pool.folder or not is_device(pool.folder):
        return real in map(os.path.realpath, pool.devices.values())
    mapper_name = os.path.basename(pool.folder).replace("-", "--")  # if the folder is a volume group's
    if lies_in(path, pool.folder) or re.match(f"/dev/mapper/{re.escape(mapper_name)}-[^-]", path):
        return True
    # A move has replaced its name in the folder with its WWID.
    by_wwid = lies_in(path, BY_ID) and os.path.isdir(pool.folder)
    return by_wwid and real in map(os.path.realpath, os.scandir(pool.folder))


def _servers(source: Element) -> set[str | None]:
    return {host.get("name") for host in source.findall("host")}


def _deepest_first(pools: Iterable[Pool]) -> list[Pool]:
    return sorted(pools, key=lambda pool: (-len(pool.folder or ""), pool.name))


def _has_medium(disk: Element) -> bool:
    return bool(disk.findall("source")[0].attrib.keys() - {"index", "startupPolicy"})
