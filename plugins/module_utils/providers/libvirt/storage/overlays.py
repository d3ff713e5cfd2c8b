"""Finds signs that a dead host's guest last wrote to other files than its kept definition names.

A backup tool puts a running guest on an overlay, and later merges that back. If the host dies in between, a start from
the wrong file loses the newer data and damages the other file for good.
"""

from __future__ import annotations

import os
import shlex
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress

from . import access, images, locks, rbd
from .host import HostStorage, real_name
from .pools import Disk


class OverlaySearch:
    """`clocks` holds for each pool a time, by its server's clock, at which the kept definition was still true."""

    def __init__(self, storage: HostStorage, clocks: Mapping[str, int]) -> None:
        self._storage, self._clocks = storage, clocks

    def why_outdated(self, disks: list[Disk]) -> str | None:
        written = [disk for disk in disks if disk.writable and disk.name]
        try:
            return next(filter(None, (*map(self._merged_back, written), self._overlaid(written))), None)
        except PermissionError as error:
            return f"{error.filename} has changed since the last job, and cannot be searched for an overlay: {error}"

    def _clock(self, path: str) -> int:
        pool = self._storage.pools.sharing(path)
        return self._clocks.get(pool.name, 0) if pool else 0

    def _merged_back(self, disk: Disk) -> str | None:
        if not disk.path or disk.block:
            return None
        own = _written_at(disk.path)
        for base in images.backing_chain(disk.path, disk.format):
            found = None if images.is_device(base) else access.stat(base)
            if found and found.st_mtime_ns > max(own, self._clock(base)):
                return (
                    f"{base}, the backing file of its disk {disk.path}, was written later than that disk, as after a"
                    " backup's merge. If the guest had gone back to that file, replace the disk with an empty overlay"
                )
        return None

    def _overlaid(self, disks: list[Disk]) -> str | None:
        own = {os.path.dirname(disk.path) for disk in disks if disk.path and not disk.block}
        pools = {pool.folder for pool in self._storage.available if pool.folder and pool.kind != "mount"}
        folders = sorted(one for one in own | pools if not images.is_device(one))
        paths = [path for folder in folders for path in self._written_since(folder, must_list=folder in own)]
        overlays = {path: backing for path in paths if (backing := _backing_of(path))}
        for disk in disks:
            if stack := _newest_stack(disk, overlays):
                return (
                    f"{stack[0]} is an overlay on its disk {disk.name}, and was written after the last job, as by a"
                    f" backup. {_advice(disk, stack)}"
                )
        return None

    def _written_since(self, folder: str, must_list: bool, depth: int = 1) -> Iterator[str]:
        clock = self._clock(folder)
        try:
            names = access.attempt(os.listdir, folder)
        except PermissionError:
            if must_list and access.attempt(os.stat, folder).st_mtime_ns > clock:
                raise
            return
        for path in (os.path.join(folder, name) for name in sorted(names)):
            found = None
            with suppress(PermissionError):  # no guest has run on what QEMU's user cannot reach
                found = access.stat(path)
            if found and stat.S_ISREG(found.st_mode) and found.st_mtime_ns >= clock:
                yield path
            elif found and stat.S_ISDIR(found.st_mode) and depth:
                yield from self._written_since(path, False, depth - 1)


def _backing_of(path: str) -> str | None:
    with suppress(PermissionError, FileNotFoundError):
        return locks.unless_delegated(lambda name: images.measure(name, None), path).backing
    return None


def _written_at(path: str) -> int:
    return access.attempt(os.stat, path).st_mtime_ns


def _newest_stack(disk: Disk, overlays: Mapping[str, str]) -> list[str]:
    """The overlay on the disk that was written last, then those under it. `overlays` has each one's backing file."""
    backing_of = {real_name(path): backing for path, backing in overlays.items()}
    for top in sorted(overlays, key=_written_at, reverse=True):
        stack, backing = [top], overlays[top]
        while not _names(backing, disk) and real_name(backing) in backing_of and len(stack) < len(overlays):
            stack.append(os.path.normpath(backing))
            backing = backing_of[real_name(backing)]
        if _names(backing, disk):
            return stack
    return []


def _advice(disk: Disk, stack: list[str]) -> str:
    """A second merge of an overlay would put old blocks over newer ones."""
    commands = " && ".join(f"qemu-img commit {shlex.quote(path)}" for path in stack)
    merge = f"merge it ({commands}) and remove {' and '.join(stack) if len(stack) > 1 else 'it'}"
    if disk.path and not disk.block and _written_at(disk.path) > _written_at(stack[0]):
        return (
            "The disk was written later still, so a merge had begun. If the backup's log shows that it ended, only"
            f" remove the overlay, as another merge would damage the disk; otherwise {merge}"
        )
    return f"If the guest ran on it, {merge}"


def _names(backing: str, disk: Disk) -> bool:
    name = disk.name or ""
    if name.startswith(rbd.PREFIX):  # QEMU writes it in this form, or as JSON
        return f"{name}:" in f"{backing}:" or ('"rbd"' in backing and f'"{name.partition("/")[2]}"' in backing)
    return real_name(backing) == real_name(name)
