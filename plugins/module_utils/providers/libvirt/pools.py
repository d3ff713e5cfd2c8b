"""Where a host's disks lie, and which of those places other hosts reach too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from .definition import Definition, attribute
from .images import is_device

DEFAULT_FOLDER = "/var/lib/libvirt/images"
DOCK_PREFIX = "quorate-dock-"

DEVICE_POOLS = ("iscsi", "scsi", "mpath")  # they all claim /dev/disk/by-path, so a folder tells nothing
_FOLDER_POOLS = ("dir", "fs", "netfs", "vstorage", "logical")
_SHARED_POOLS = (*DEVICE_POOLS, "netfs", "vstorage", "iscsi-direct", "rbd", "gluster")
_SHARED_FILE_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "ceph", "fuse.ceph-fuse", "fuse.glusterfs"),
    *("gfs2", "ocfs2", "gpfs", "lustre", "beegfs"),
)


class Pool(NamedTuple):
    name: str
    folder: str | None
    shared: bool
    active: bool = True
    source: str = ""  # the server's name for it, as `rbd:vms`
    devices: tuple[str, ...] = ()

    @property
    def offer(self) -> str:
        return f"pool:{self.name} at {self.folder}" if self.folder else f"pool:{self.name}"


class Disk(NamedTuple):
    target: str
    path: str | None  # none on a network
    format: str
    block: bool
    writable: bool
    shared: Pool | None
    element: Element


def _lies_in(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def read_mounts(table: str) -> dict[str, str | None]:
    """Each mount point of /proc/mounts, and the name of its source if that is a network file system."""
    mounts = {}
    for line in table.splitlines():
        source, point, kind = (re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), f) for f in line.split()[:3])
        mounts[point] = re.sub(r"[^\w.]+", "-", source).strip("-")[:200] if kind in _SHARED_FILE_SYSTEMS else None
    return mounts


def read_pool(text: str, active: bool) -> Pool:
    root = ElementTree.fromstring(text)
    kind = root.get("type")
    folder = os.path.normpath(root.findtext("target/path", "")) if kind in _FOLDER_POOLS else None
    source = f"{kind}:{root.findtext('source/name', '')}"
    # A plain SCSI adapter may be the host's own, whose disks have the same names on every host of its make.
    shared = kind in _SHARED_POOLS and (kind != "scsi" or attribute(root, "source/adapter", "type") == "fc_host")
    return Pool(root.findtext("name", ""), folder, shared, active, source)


class Pools:
    def __init__(self, declared: Mapping[str, str], known: Iterable[Pool], mounts: Mapping[str, str | None]) -> None:
        self._mounts = mounts
        self.known = {
            pool.name: pool._replace(shared=pool.shared or self._is_on_a_server(pool.folder)) for pool in known
        }
        # Of the pools that hold a path, the first gives it its name.
        self.shared = [
            *_deepest_first(Pool(name, folder, True, os.path.isdir(folder)) for name, folder in declared.items()),
            *_deepest_first(pool for pool in self.known.values() if pool.shared and pool.name not in declared),
        ]
        # Other mounts are never touched, as a dead server behind one would hang every look at the host.
        self._real = {pool.folder: os.path.realpath(pool.folder) for pool in self.shared if pool.folder}
        named = set(self._real.values())
        self.shared += _deepest_first(Pool(n, point, True) for point, n in mounts.items() if n and point not in named)

    def _mount_point(self, real: str) -> str:
        return max((point for point in self._mounts if _lies_in(real, point)), key=len, default="/")

    def _is_on_a_server(self, folder: str | None) -> bool:
        return bool(folder and self._mounts.get(self._mount_point(os.path.realpath(folder))))

    def sharing(self, path: str) -> Pool | None:
        """A link or a local mount inside a shared folder leads out of it."""
        real = os.path.realpath(path)
        point = self._mount_point(real)
        for pool in self.shared:
            folder = self._real.get(pool.folder or "", pool.folder)
            if real in pool.devices:
                return pool
            if pool.folder and is_device(pool.folder) and _lies_in(path, pool.folder):  # all links
                return pool
            if folder and _lies_in(real, folder) and (self._mounts.get(point) or _lies_in(folder, point)):
                return pool
        return None

    def disks(self, definition: Definition) -> list[Disk]:
        """Those with a medium."""
        return [self._disk(disk) for disk in definition.devices("disk[source]") if _has_medium(disk)]

    def _disk(self, element: Element) -> Disk:
        source = element.findall("source")[0].attrib
        path, shared = source.get("file") or source.get("dev") or source.get("dir"), None
        if "pool" in source:
            pool = self.known.get(source["pool"])
            path = os.path.join(pool.folder, source["volume"]) if pool and pool.folder else None
            shared = pool if pool and pool.shared and not path else None
        elif "protocol" in source:
            served = f"{source['protocol']}:{source.get('name', '').partition('/')[0]}"
            unnamed = Pool(re.sub(r"[^\w.]+", "-", served).strip("-"), None, True, active=False)
            shared = next((pool for pool in self.shared if pool.source == served), unnamed)
        return Disk(
            target=attribute(element, "target", "dev"),
            path=path,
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

    def shared_folder(self, name: str) -> str:
        pool = next((pool for pool in self.shared if pool.name == name and pool.active), None)
        if not pool:
            raise QuorateError(f"this host has no shared pool {name}; start it, or name it in quorate_libvirt.pools")
        if not pool.folder or is_device(pool.folder):
            raise QuorateError(f"pool {name} is not a folder, so no disk can be made in it; use a create hook")
        return pool.folder

    def find(self, image: str) -> str | None:
        """The file that a path, or a name in any pool, stands for."""
        folders = [pool.folder for pool in (*self.shared, *self.known.values()) if pool.folder and pool.active]
        return next(filter(os.path.exists, (os.path.join(f, image) for f in (*folders, DEFAULT_FOLDER))), None)


def _deepest_first(pools: Iterable[Pool]) -> list[Pool]:
    return sorted(pools, key=lambda pool: (-len(pool.folder or ""), pool.name))


def _has_medium(disk: Element) -> bool:
    return bool(disk.findall("source")[0].attrib.keys() - {"index", "startupPolicy"})
