"""Reaches files as root or, where a file server squashes root, as QEMU's user.

`os.path.exists` and its kin answer "no" when they are denied. The functions here raise instead.
"""

from __future__ import annotations

import ctypes
import errno
import os
import pwd
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ....errors import QuorateError

_Result = TypeVar("_Result")


class Account(NamedTuple):
    name: str
    uid: int
    gid: int


_qemu: Account | None = None  # none if it is this process's own user, or this process cannot become it


def set_qemu_user(uid: int, gid: int) -> None:
    global _qemu
    if uid and not os.geteuid():
        _qemu = Account(str(uid), uid, gid)
        with suppress(KeyError):  # libvirt takes a number that has no name
            _qemu = Account(pwd.getpwuid(uid).pw_name, uid, gid)
            os.setgroups(list({*os.getgroups(), *os.getgrouplist(_qemu.name, gid)}))


@contextmanager
def _acting_as(account: Account) -> Iterator[None]:
    """Unlike seteuid, setfsuid changes only this thread, and moves run side by side in threads."""
    libc = ctypes.CDLL(None)
    gid, uid = libc.setfsgid(account.gid), libc.setfsuid(account.uid)
    try:
        yield
    finally:
        libc.setfsuid(uid)
        libc.setfsgid(gid)


def attempt(function: Callable[..., _Result], path: str, *arguments: Any) -> _Result:
    """Call `function(path, ...)` as root, and if that is denied, as QEMU's user."""
    try:
        return function(path, *arguments)
    except PermissionError:
        if not _qemu:
            raise
    try:
        with _acting_as(_qemu):
            return function(path, *arguments)
    except PermissionError:
        raise PermissionError(errno.EACCES, f"Permission denied, to root and to {_qemu.name}", path) from None


def as_qemu(function: Callable[..., _Result], path: str, *arguments: Any) -> _Result:
    with _acting_as(_qemu) if _qemu else nullcontext():
        return function(path, *arguments)


def stat(path: str) -> os.stat_result | None:
    """None if there is no such file."""
    try:
        return attempt(os.stat, path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def exists(path: str) -> bool:
    return stat(path) is not None


def realpath(path: str) -> str:
    def resolve(name: str) -> str:
        os.stat(name)  # os.path.realpath would take a link that it may not read for a plain file
        return os.path.realpath(name)

    try:
        return attempt(resolve, path)
    except OSError:
        return os.path.realpath(path)


def open_and_close(path: str, flags: int) -> None:
    os.close(os.open(path, flags, 0o600))


@cache
def may_write_in(folder: str) -> bool:
    if os.access(folder, os.W_OK | os.X_OK):
        return True
    # access(2) asks about the real user, which only another process can change.
    test = ["test", "-w", folder]
    return bool(_qemu and not subprocess.run(test, user=_qemu.uid, group=_qemu.gid, check=False).returncode)


def create(path: str) -> None:
    """A new file that only its owner reads."""
    open_and_close(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL)


def create_for_qemu(path: str) -> None:
    """libvirt gives a guest's files to QEMU's user at each start, but a server that squashes root lets it give none."""
    if not _qemu:
        create(path)
        return
    with suppress(PermissionError), _acting_as(_qemu):
        create(path)
        return
    try:
        create(path)
        os.chown(path, _qemu.uid, _qemu.gid)
    except PermissionError:
        folder = os.path.dirname(path)
        raise QuorateError(
            f"permission to make a disk for {_qemu.name} in {folder} is denied; on the file server, give that folder"
            f" to QEMU's user (chown {_qemu.uid}:{_qemu.gid})"
        ) from None


def command_prefix(files: dict[str, int]) -> list[str]:
    """What to put before a program that opens these files with these flags."""
    try:
        for path, flags in files.items():
            open_and_close(path, flags)
    except PermissionError:
        if _qemu:
            # File servers see QEMU's user. The capability keeps root's local files, such as a base image, in reach.
            user = [f"--reuid={_qemu.uid}", f"--regid={_qemu.gid}", "--keep-groups"]
            return ["setpriv", *user, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return []
