"""Packs and copies a guest's small files: its UEFI variables and its TPM's state."""

from __future__ import annotations

import base64
import os
import shutil
import stat
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .storage import images

_FOLDER_MODE = 0o711  # swtpm runs as a user of its own, who must get through


def _with_contents(paths: Iterable[str]) -> list[Path]:
    return [one for path in map(Path, paths) if path.exists() for one in (path, *sorted(path.rglob("*")))]


def pack(paths: Iterable[str]) -> dict[str, str]:
    """The contents of files, and of the files in folders."""
    files = filter(Path.is_file, _with_contents(paths))
    return {str(file): base64.b64encode(zlib.compress(file.read_bytes())).decode() for file in files}


def owners(paths: Iterable[str]) -> dict[str, tuple[str, str, int]]:
    """By name, as a system user's number differs from host to host. libvirt sets them only in its own folders."""
    found = {}
    for path in _with_contents(paths):
        with suppress(KeyError):
            found[str(path)] = path.owner(), path.group(), stat.S_IMODE(path.stat().st_mode)
    return found


def keep_aside(paths: Iterable[str], folder: str) -> None:
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for path in paths:
        copy = os.path.join(folder, os.path.basename(path))
        if os.path.isdir(path):
            shutil.copytree(path, copy, dirs_exist_ok=True)
        else:
            shutil.copy2(path, copy)


def in_words(kinds: Iterable[str]) -> str:
    return " and ".join({"nvram": "UEFI variables", "tpm": "TPM state"}[kind] for kind in kinds)


def unpack(packed: Mapping[str, str], owned: Mapping[str, tuple[str, str, int]]) -> None:
    for path, contents in packed.items():
        for folder in [folder for folder in reversed(Path(path).parents) if not folder.exists()]:
            folder.mkdir()
            folder.chmod(_FOLDER_MODE)  # whatever the umask
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(zlib.decompress(base64.b64decode(contents)))
        images.flush(path)
    for path, (user, group, mode) in owned.items():
        with suppress(LookupError, FileNotFoundError):  # this host lacks the user, or the folder was empty
            shutil.chown(path, user, group)
            os.chmod(path, mode)
