"""One host's storage: which pools it really has, and the store behind each disk."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ....errors import QuorateError
from ..connection import Connection, libvirt, listed
from ..settings import Settings
from . import access, lvm, rbd
from .background import call_within
from .base import Store
from .files import Folder
from .images import Location, is_device
from .mounts import mounts_here
from .pools import DEFAULT_FOLDER, DEVICE_POOLS, Disk, Pool, Pools, read_pool

TRANSFER_POOL_PREFIX = "quorate-dock-"


class HostStorage:
    def __init__(self, connection: Connection, settings: Settings, timeout: float) -> None:
        self._connection, self._settings, self._timeout = connection, settings, timeout
        self._faults: dict[str, str | None] = {}
        self._ceph_pools: dict[str, rbd.CephPool] = {}
        self._silent: set[str] = set()

    @cached_property
    def pools(self) -> Pools:
        # A transfer's pool is not even asked for its XML, as it may go at any moment.
        found = listed(self._connection.listAllStoragePools)
        known = [_read(pool) for pool in found if not pool.name().startswith(TRANSFER_POOL_PREFIX)]
        declared = self._settings.get("pools", {})
        for folder in (*declared.values(), *(pool.folder for pool in known if pool.active and pool.folder)):
            with suppress(OSError):
                os.stat(os.path.join(folder, "."))  # an automounter mounts it now
        return Pools(declared, known, mounts_here())

    @property
    def local_folder(self) -> str:
        return self.pools.local_folder(self._settings.get("local_pool"))

    @property
    def image_folder(self) -> str:
        return DEFAULT_FOLDER if is_device(self.local_folder) else self.local_folder

    def fault(self, pool: Pool) -> str | None:
        """Why this host does not have a shared pool, as far as it can tell by itself."""
        if pool.name not in self._faults:
            try:
                self._faults[pool.name] = self._find_fault(pool)
            except OSError as error:
                self._faults[pool.name] = f"{pool.folder}: {error.strerror}"
        return self._faults[pool.name]

    def _find_fault(self, pool: Pool) -> str | None:
        if not pool.active:
            return "libvirt's pool is not started"
        if pool.kind == "rbd":
            answer = call_within(rbd.ANSWER_SECONDS, self._ceph(pool).fault)
            return answer.result() if answer else rbd.STALLED
        if not pool.folder or self.group_of(pool.folder):
            return None
        if not self.pools.mount_of(pool.folder).mounted:
            return f"nothing is mounted at {pool.folder}"
        if pool.kind != "mount" and not access.exists(os.path.join(pool.folder, ".")):
            return f"there is no {pool.folder}"
        return None

    @property
    def available(self) -> list[Pool]:
        return [pool for pool in self.pools.shared if not self.fault(pool)]

    def group_of(self, folder: str) -> lvm.Group | None:
        return lvm.groups().get(folder.removeprefix("/dev/")) if is_device(folder) else None

    def _ceph(self, pool: Pool) -> rbd.CephPool:
        if not pool.active or pool.source is None:
            raise QuorateError(f"this host has no started libvirt pool for the Ceph pool {pool.name}; start one")
        return self._ceph_pools.setdefault(pool.name, rbd.CephPool(self._connection, pool.name, pool.source))

    def _in_folder(self, folder: str, shared: bool) -> Store | None:
        if not is_device(folder):
            return Folder(folder, shared, self._timeout)
        return lvm.VolumeGroup(os.path.basename(folder), shared, self._timeout) if self.group_of(folder) else None

    def store_of_pool(self, pool: Pool) -> Store | None:
        """None if its disks are made and grown on a storage server."""
        if pool.kind == "rbd":
            return self._ceph(pool)
        return self._in_folder(pool.folder, shared=True) if pool.folder else None

    def store_for_new_disks(self, storage: str) -> Store:
        """`storage` is a shared pool's name, or `local`."""
        if storage == "local":
            store = self._in_folder(self.local_folder, shared=False)
        else:
            pool = next((pool for pool in self.pools.shared if pool.name == storage), None)
            if fault := self.fault(pool) if pool else "start it, or name it in quorate_libvirt.pools":
                raise QuorateError(f"this host does not have the shared pool {storage}: {fault}")
            store = pool and self.store_of_pool(pool)
        obstacle = store.why_no_new_disks() if store else "it is no folder, local volume group or Ceph pool"
        if obstacle or not store:
            raise QuorateError(f"no disk can be made in pool {storage}: {obstacle}")
        return store

    def store_for_seeds(self, storage: str) -> Store:
        """A seed is too small for a logical volume."""
        store = self.store_for_new_disks(storage)
        return Folder(DEFAULT_FOLDER, False, self._timeout) if storage == "local" and not store.folder else store

    def store_of(self, name: str, pool: Pool | None = None) -> Store | None:
        """That of a disk. None for a device that is no logical volume."""
        pool = pool or self.pools.sharing(name)
        if pool and name.startswith(rbd.PREFIX):
            return self._ceph(pool)
        if not is_device(name):
            return Folder(os.path.dirname(name), bool(pool), self._timeout)
        volume = lvm.volumes().get(name)
        return volume and lvm.VolumeGroup(volume.group, bool(pool), self._timeout)

    def store_of_disk(self, disk: Disk) -> Store | None:
        """None also for a disk on a network that this host has no working pool for."""
        in_reach = disk.path or (disk.shared and not self.fault(disk.shared))
        return self.store_of(disk.name, disk.shared) if disk.name and in_reach else None

    def ask_qemu(self, pool: Pool, question: Callable[[], int]) -> int:
        """About a disk on a network; 0 for no answer. QEMU waits for ever on a silent server, and its guest with it."""
        if pool.name in self._silent or (pool.active and self.fault(pool)):
            return 0
        if answer := call_within(rbd.ANSWER_SECONDS, question):
            return answer.result()
        self._silent.add(pool.name)
        return 0

    def exists(self, name: str) -> bool:
        store = self.store_of(name)
        return store.exists(name) if store else access.exists(name)

    def remove(self, name: str) -> None:
        if store := self.store_of(name):
            store.remove(name)

    def find_image(self, image: str) -> Location | None:
        """What a path, or a name in any pool, stands for. Raises if it may be there but cannot be read."""
        shared, denial = self.available, None
        local = [pool for pool in self.pools.known.values() if pool.active and not pool.shared]
        folders = [*(pool.folder for pool in (*shared, *local) if pool.folder), self.image_folder, DEFAULT_FOLDER]
        for path in dict.fromkeys(os.path.join(folder, image) for folder in folders):
            try:
                if access.exists(path):
                    return Location(path)
            except PermissionError as error:
                denial = error
        for store in (self._ceph(pool) for pool in shared if pool.kind == "rbd" and "/" not in image):
            name = store.new_disk(image, "raw")[0]
            if not store.why_no_copies() and store.exists(name):
                return store.location(name)
        if denial:
            raise denial
        return None

    def refresh(self, names: Iterable[str]) -> None:
        """libvirt finds a volume by name only once it has listed the pool's folder again."""
        folders = set(map(os.path.dirname, names))
        for pool in self.pools.known.values():
            if pool.active and pool.folder in folders:
                with suppress(libvirt.libvirtError):  # refused while another program builds a volume there
                    self._connection.storagePoolLookupByName(pool.name).refresh()

    def activate(self, disks: Iterable[Disk]) -> None:
        for volume in self.shared_volumes(disks):
            lvm.activate(volume)

    def deactivate(self, disks: Iterable[Disk]) -> None:
        self.deactivate_paths([volume.path for volume in self.shared_volumes(disks)])

    def deactivate_paths(self, paths: Iterable[str]) -> None:
        """So that this host keeps no map of a volume that another host may change."""
        for volume in filter(None, (lvm.volumes().get(path) for path in paths)):
            with suppress(QuorateError):  # another guest has it open
                lvm.deactivate(volume)

    def shared_volumes(self, disks: Iterable[Disk]) -> list[lvm.Volume]:
        paths = [disk.path for disk in disks if disk.shared and disk.block]
        return [volume for path in paths if (volume := lvm.volumes().get(path or ""))]


def real_name(name: str) -> str:
    """The same for all names of one disk."""
    return name if name.startswith(rbd.PREFIX) else access.realpath(name)


def _read(pool: Any) -> Pool:
    found = read_pool(pool.XMLDesc(), bool(pool.isActive()))
    if found.active and found.kind in DEVICE_POOLS:
        return found._replace(devices={volume.name(): volume.path() for volume in pool.listAllVolumes()})
    return found
