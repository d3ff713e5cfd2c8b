"""Shows that hosts mean the same storage by a pool's name: one has samples in it, and others look for them."""

from __future__ import annotations

import errno
import hashlib
import os
from pathlib import Path

from ..errors import QuorateError
from ..providers.libvirt.connection import libvirt, unless_gone
from ..providers.libvirt.context import HostContext, stored
from ..providers.libvirt.storage import access, images, lvm, rbd
from ..providers.libvirt.storage.devices import portable_name
from ..providers.libvirt.storage.pools import DEVICE_POOLS, Pool
from ..values import MIB
from .context import context_of
from .protocol import Outcome, Sample, Trial

PREFIX = ".quorate-verify-"


class _Denied(QuorateError):
    """The sample is there, and QEMU could not use it."""


class _Files:
    def __init__(self, context: HostContext, folder: str) -> None:
        self._folder, self._qemu = folder, context.capabilities.qemu_user[0]

    def names(self) -> list[str]:
        return access.attempt(os.listdir, self._folder)

    def write(self, sample: Sample) -> None:
        """With the owner and the mode of a new disk."""
        path = os.path.join(self._folder, sample["name"])
        access.create_for_qemu(path)
        access.attempt(lambda name: Path(name).write_text(sample["content"], "ascii"), path)

    def read(self, sample: Sample) -> None:
        path = os.path.join(self._folder, sample["name"])
        if not (found := access.stat(path)):
            raise QuorateError(f"the file is not in {self._folder}")
        if os.geteuid() not in (0, self._qemu):
            raise _Denied(f"only root can try it as QEMU's user, and Ansible is uid {os.geteuid()} there")
        try:
            with open(access.as_qemu(os.open, path, os.O_RDWR), "rb") as file:
                content = file.read(len(sample["content"]) + 1)
        except OSError as error:
            owner = f", and the file belongs to uid {found.st_uid}" * (found.st_uid != self._qemu)
            raise _Denied(f"{self._folder}: {error.strerror} for QEMU's uid {self._qemu}{owner}") from None
        if content != sample["content"].encode():
            raise QuorateError(f"the file in {self._folder} does not hold what was written")

    def remove(self, name: str) -> bool:
        try:
            access.attempt(os.remove, os.path.join(self._folder, name))
        except FileNotFoundError:
            return False
        return True


class _Images:
    """libvirt's list of them is read anew only where it must be, as that opens every image of the pool."""

    def __init__(self, context: HostContext, pool: Pool, store: rbd.CephPool) -> None:
        self._store, self._seconds = store, context.timeout
        self._pool = context.connection.storagePoolLookupByName(pool.name)

    def _named(self, name: str) -> str:
        return self._store.new_disk(name, "raw")[0]

    def names(self) -> list[str]:
        return self._pool.listVolumes()

    def write(self, sample: Sample) -> None:
        self._store.create(self._named(sample["name"]), "raw", MIB)

    def read(self, sample: Sample) -> None:
        """With QEMU's own driver; where the key is libvirt's secret alone, through libvirt."""
        name = self._named(sample["name"])
        if not self._store.why_no_copies():
            images.inspect(self._store.location(name), self._seconds)
        elif not self._store.exists(name):
            raise QuorateError("Ceph has no such image")

    def remove(self, name: str) -> bool:
        if name not in self.names() or not self._store.exists(self._named(name)):
            return False
        self._store.remove(self._named(name))
        return True


def _pool_of(context: HostContext, trial: Trial) -> Pool:
    for pool in context.pools.shared:
        if pool.name == trial["pool"]:
            return pool
    raise QuorateError("the host no longer has that pool")


def _writable(context: HostContext, pool: Pool) -> _Files | _Images | None:
    """Nothing is written to block devices: two hosts that change a volume group at once would damage it."""
    store = context.storage.store_of_pool(pool)
    if isinstance(store, rbd.CephPool):
        return _Images(context, pool, store)
    return _Files(context, store.folder) if store and store.folder else None


def _own_sample(trial: Trial) -> Sample:
    host = hashlib.sha256(f"{trial['host']} {trial['pool']}".encode()).hexdigest()[:12]  # two pools may be one folder
    return {"name": f"{PREFIX}{trial['run']}-{host}", "content": f"{trial['run']} {host}\n"}


def write_sample(trial: Trial) -> Outcome:
    """In the `pool`, from which it first removes the samples of earlier runs."""
    context = context_of(trial)
    pool = _pool_of(context, trial)
    if place := _writable(context, pool):
        return _write(place, trial)
    if not (pool.folder or pool.kind in DEVICE_POOLS):
        return {"fault": f"there is no trial for a pool of the type {pool.kind}", "part": "kind"}
    return {"samples": [{"name": name, "content": _device(name)} for name in _devices_in_use(context, pool)]}


def _write(place: _Files | _Images, trial: Trial) -> Outcome:
    try:
        _remove(place, [name for name in place.names() if name.startswith(PREFIX) and trial["run"] not in name])
        place.write(sample := _own_sample(trial))
    except OSError as error:
        if error.errno != errno.EROFS:
            raise
        return {"fault": "its file system is read-only", "part": "read_only"}
    return {"samples": [sample], "written": True}


def _devices_in_use(context: HostContext, pool: Pool) -> list[str]:
    names = {pool.folder} if pool.folder and context.storage.group_of(pool.folder) else set()
    for domain in context.connection.listAllDomains():
        with unless_gone():
            disks = context.pools.disks(stored(domain))
            paths = [disk.path for disk in disks if disk.path and disk.shared and disk.shared.name == pool.name]
            names.update(path if path in lvm.volumes() else portable_name(path) or path for path in paths)
    return sorted(names)


def _device(name: str) -> str:
    """What must be alike on each host. A logical volume need not be active."""
    if group := lvm.groups().get(name.removeprefix("/dev/")):
        return f"the volume group {group.uuid}"
    if volume := lvm.volumes().get(name):
        return f"{volume.size} bytes in the volume group {volume.group_uuid}"
    with open(name, "rb") as device:
        device.read(1)
        return f"{device.seek(0, os.SEEK_END)} bytes"


def read_samples(trial: Trial) -> Outcome:
    """Other hosts' `samples` in the `pool`."""
    context = context_of(trial)
    place = _writable(context, _pool_of(context, trial))
    try:
        for sample in trial["samples"]:
            if place:
                place.read(sample)
            elif (found := _device(sample["name"])) != sample["content"]:
                raise QuorateError(f"{sample['name']} is {found}, and not {sample['content']}")
    except (_Denied, PermissionError) as error:
        return {"fault": str(error), "part": "access"}
    return {}


def remove_sample(trial: Trial) -> Outcome:
    """Its own, from the `pool`."""
    context = context_of(trial)
    place = _writable(context, _pool_of(context, trial))
    intact = bool(place and place.remove(_own_sample(trial)["name"]))
    return {
        "intact": intact,
        "listed": isinstance(place, _Images) and any(trial["run"] in one for one in place.names()),
    }


def sweep(trial: Trial) -> Outcome:
    """Remove what is left of this run in the `pool`, or in libvirt's list of it, which `relist` reads anew."""
    context = context_of(trial)
    pool = _pool_of(context, trial)
    if trial["relist"] and pool.kind == "rbd":
        context.connection.storagePoolLookupByName(pool.name).refresh()
    if place := _writable(context, pool):
        _remove(place, [name for name in place.names() if name.startswith(PREFIX + trial["run"])])
    return {}


def _remove(place: _Files | _Images, names: list[str]) -> None:
    for name in names:
        try:
            place.remove(name)
        except (OSError, libvirt.libvirtError):  # another host may have been removing it too
            place.remove(name)
