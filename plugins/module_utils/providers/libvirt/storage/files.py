"""Disks that are files in a folder."""

from __future__ import annotations

import os
import shutil
import stat

from . import access, images
from .base import Store


class Folder(Store):
    folder: str

    def __init__(self, folder: str, shared: bool, timeout: float) -> None:
        self.folder, self._shared, self._timeout = folder, shared, timeout

    def why_no_new_disks(self) -> str | None:
        return None if access.may_write_in(self.folder) else f"neither root nor QEMU's user may write in {self.folder}"

    def new_disk(self, stem: str, kind: str) -> tuple[str, str]:
        ending = "" if "." in stem else ".img" if kind == "raw" else f".{kind}"
        return os.path.join(self.folder, stem + ending), kind

    def create(self, name: str, kind: str, capacity: int) -> None:
        (access.create_for_qemu if self._shared else access.create)(name)
        if kind == "raw":
            access.attempt(os.truncate, name, capacity)
        else:
            images.format_blank(name, kind, capacity, self._timeout)
        images.flush(name)

    def exists(self, name: str) -> bool:
        return access.exists(name)

    def capacity(self, name: str, kind: str) -> int:
        return images.measure(name, kind).capacity

    def grow(self, name: str, kind: str, capacity: int, in_use: bool) -> None:
        if not in_use:
            images.grow(name, kind, capacity, self._timeout)

    def remove(self, name: str) -> None:
        if found := access.stat(name):
            is_tpm_state = stat.S_ISDIR(found.st_mode)
            access.attempt(shutil.rmtree if is_tpm_state else os.remove, name)
