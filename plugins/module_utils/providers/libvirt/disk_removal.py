"""Decides when a disk is removed.

A file is listed before it is made or let go, and afterwards the listed files that no guest uses are removed. So a
kill at any point leaks no file, and takes none from a guest.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from ...files import boot_id
from ...host import records
from .formats import RemovalRecord
from .storage.host import real_name


class RemovalList:
    def __init__(self, path: str, is_shared: Callable[[str], object]) -> None:
        self._path = path
        stored: RemovalRecord | None = records.read(path)
        record = stored or RemovalRecord(paths=[], shared=[], boot=None)
        self._is_shared = is_shared
        # A host that has rebooted may have been fenced, and a guest elsewhere may use its shared files by now.
        self.spared: list[str] = [] if record["boot"] == boot_id() else record["shared"]
        self.paths: list[str] = [path for path in record["paths"] if path not in self.spared]

    def add(self, paths: Iterable[str]) -> None:
        self.paths = sorted({*self.paths, *paths})
        shared = list(filter(self._is_shared, self.paths))
        record: RemovalRecord = {"paths": self.paths, "shared": shared, "boot": boot_id()}
        records.write(self._path, record)

    def remove_unused(self, used: Collection[str], remove: Callable[[str], None]) -> list[str]:
        """`used` are real names. Returns the listed disks that are in use."""
        kept = [path for path in self.paths if real_name(path) in used]
        for path in self.paths:
            if path not in kept:
                remove(path)
        records.remove(self._path)
        return kept
