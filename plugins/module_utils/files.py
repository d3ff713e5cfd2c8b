"""Locks and records on a host's disk that survive a crash or a power cut."""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .errors import QuorateError


class LockTimeout(QuorateError):
    """Another process kept the lock for the whole wait."""


@contextmanager
def locked(path: str, timeout: float) -> Iterator[int]:
    """Hold an exclusive lock. The kernel frees it when this process ends, unless a child was passed the descriptor."""
    deadline = time.monotonic() + timeout
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise LockTimeout(f"another run has held {path} for over {timeout:g} s") from None
                time.sleep(0.05)
        yield file.fileno()


def replace(path: str, content: bytes, mode: int) -> None:
    with open(os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)


def write_json(path: str, record: Any) -> None:
    """Replace the file whole or not at all. The caller holds the lock that guards it."""
    replace(path, json.dumps(record, sort_keys=True).encode(), 0o600)
    folder = os.open(os.path.dirname(path) or ".", os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def boot_id() -> str:
    """Differs after every boot. The start time of pid 1 tells the boots of a container apart too."""
    with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
        kernel = file.read().strip()
    try:
        with open("/proc/1/stat", "rb") as stat:
            started = stat.read().rpartition(b")")[2].split()[19].decode()
    except OSError:  # /proc mounted with hidepid
        return kernel
    return f"{kernel}/{started}"
