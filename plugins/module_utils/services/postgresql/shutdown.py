"""Ends a server: fast, then immediate, then by a kill, until none of its processes is left."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from ...errors import QuorateError
from .. import units
from ..base import wait_for

FAST_SECONDS = 10
FORCE_SECONDS = 5

_PROGRAMS = ("postgres", "postmaster")


def stop(data_dir: str, postmaster: int | None, unit: str | None, timeout: float) -> str | None:
    """Returns the force that it took, if any. Only a fast shutdown sends the standbys all of the log."""
    patience = min(FAST_SECONDS, timeout)
    deadline = time.monotonic() + patience
    if unit:
        with suppress(QuorateError):  # systemd's job goes on, and keeps it from restarting what is killed below
            units.systemctl("stop", unit, timeout=patience)
    force = None
    if not _ends_on(signal.SIGINT, data_dir, postmaster, deadline - time.monotonic()):
        force = f"by an immediate shutdown, as a fast one had not ended after {patience:g} s"
        if not _ends_on(signal.SIGQUIT, data_dir, postmaster, FORCE_SECONDS):
            force = "by a kill, as neither a fast nor an immediate shutdown ended it"
            _kill(data_dir)
    if unit:
        units.systemctl("stop", unit, timeout=timeout).check()
    return force


def processes(data_dir: str) -> list[int]:
    """Backends too, since they outlive a postmaster that is killed. Each of them works in the data folder."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/comm", encoding="utf-8", errors="replace") as program:
            if program.read().strip() in _PROGRAMS and os.path.samefile(f"/proc/{pid}/cwd", data_dir):
                found.append(int(pid))
    return found


def _ends_on(number: int, data_dir: str, postmaster: int | None, seconds: float) -> bool:
    for pid in processes(data_dir):
        if postmaster in (pid, None):  # a postmaster tells its children itself
            _send(pid, number)
    return wait_for(lambda: not processes(data_dir), seconds)


def _kill(data_dir: str) -> None:
    def are_gone() -> bool:
        left = processes(data_dir)
        for pid in left:
            _send(pid, signal.SIGKILL)
        return not left

    if not wait_for(are_gone, FORCE_SECONDS):
        left = ", ".join(map(str, processes(data_dir)))
        raise QuorateError(f"PostgreSQL's processes {left} outlast a kill, as they do on a disk that hangs")


def _send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)
