"""The only code that removes a disk.

A file is listed as scrap before it is made or let go, and a sweep removes the listed files that no guest uses. So a
kill at any point leaks no file, and takes none from a guest.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterable

from ...files import boot_id
from ...host import records
from . import lvm
from .images import is_device


class Scrap:
    def __init__(self, path: str, is_shared: Callable[[str], object]) -> None:
        self._path = path
        record = records.read(path) or {"paths": [], "shared": [], "boot": None}
        self._is_shared = is_shared
        # A host that has rebooted may have been fenced, and a guest elsewhere may use its shared files by now.
        self._spared = [] if record["boot"] == boot_id() else record["shared"]
        self.paths: list[str] = [path for path in record["paths"] if path not in self._spared]

    def add(self, paths: Iterable[str]) -> None:
        self.paths = sorted({*self.paths, *paths})
        shared = list(filter(self._is_shared, self.paths))
        records.write(self._path, {"paths": self.paths, "shared": shared, "boot": boot_id()})

    def sweep(self, used: Collection[str]) -> list[str]:
        """`used` are real paths. Returns the listed files that stay."""
        kept = [path for path in self.paths if os.path.realpath(path) in used]
        for path in self.paths:
            if path not in kept:
                _remove(path)
        records.remove(self._path)
        return kept + list(filter(os.path.exists, self._spared))


def _remove(path: str) -> None:
    if is_device(path) and (volume := lvm.volumes().get(path)):
        lvm.remove(volume)
    elif os.path.isfile(path):
        os.remove(path)
    elif os.path.isdir(path):  # a TPM's state
        shutil.rmtree(path)
