"""What a host tells the controller of its pools. Some faults show only when hosts are compared."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from ....host.protocol import PoolReport
from ..spec import copies_need, new_disks_need
from . import access
from .host import HostStorage
from .images import is_device
from .pools import Pool


def pool_reports(storage: HostStorage, shared_files: Iterable[str]) -> dict[str, PoolReport]:
    """`shared_files` are those that this host's guests use."""
    reports = {}
    for pool in storage.pools.known.values():
        if pool.folder and not pool.shared:
            reports[pool.name] = _blank(pool, f"{pool.folder} lies on a disk of its own")
    for pool in storage.pools.shared:
        fault = storage.fault(pool)
        reports[pool.name] = _blank(pool, fault) if fault else _report(storage, pool)
    for path in shared_files:
        with suppress(OSError):
            if (holder := storage.pools.sharing(path)) and not is_device(path):
                report = reports[holder.name]
                if holder.kind == "mount":  # as `_report` does for a pool with a name
                    access.attempt(os.statvfs, path)
                report["clock"] = max(report["clock"], access.attempt(os.stat, path).st_ctime_ns)
    return reports


def _blank(pool: Pool, fault: str | None) -> PoolReport:
    return {
        "folder": pool.folder,
        "fault": fault,
        "declared": pool.kind == "declared",
        "identity": None,
        "inode": None,
        "empty": False,
        "clock": 0,
        "offers": [],
    }


def _report(storage: HostStorage, pool: Pool) -> PoolReport:
    report, store = _blank(pool, None), storage.store_of_pool(pool)
    report["offers"] = [pool.offer]
    if store and (pool.kind == "mount" or not store.why_no_new_disks()):
        report["offers"] += [new_disks_need(pool.name), *[copies_need(pool.name)] * (not store.why_no_copies())]
    if not pool.folder or pool.kind == "mount":
        return report
    if group := storage.group_of(pool.folder):
        report["identity"], report["empty"] = group.uuid, not group.volumes
    elif not is_device(pool.folder):
        usage = access.attempt(os.statvfs, pool.folder)  # no cache answers this, so a server that hangs shows
        with suppress(PermissionError):  # an NFS client now forgets which files it has found missing there
            access.attempt(access.open_and_close, pool.folder, os.O_RDONLY)
        found = access.attempt(os.stat, pool.folder)
        report["inode"], report["clock"] = found.st_ino, found.st_ctime_ns
        report["free"] = usage.f_bavail * usage.f_frsize
        if storage.pools.mount_of(pool.folder).is_local:
            report["identity"] = f"{usage.f_fsid:x}/{found.st_ino}"
            report["empty"] = not access.attempt(os.listdir, pool.folder)
    return report
