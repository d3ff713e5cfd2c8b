"""Gives the connections that QEMU opens for a migration a timeout, for which libvirt has no setting.

If the target dies while a disk is mirrored, QEMU waits for its answer with the guest frozen, until TCP gives up after
a quarter of an hour. Where the kernel (before 5.6) or a security policy does not allow this, QEMU is left as it is.
"""

from __future__ import annotations

import ctypes
import os
import socket
from contextlib import suppress

from ...errors import present

SILENCE_SECONDS = 20  # less than the 30 after which libvirt tells QEMU to close them
_PIDFD_GETFD = 438  # the same on every architecture that KVM runs on


def qemu_pid(name: str) -> int | None:
    with suppress(OSError, ValueError), open(f"/run/libvirt/qemu/{name}.pid", "rb") as file:
        return int(file.read())
    return None


class MigrationSockets:
    """Of one process. The sockets that it has at first are the guest's own, and are left alone."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self._known = set(self._sockets())

    def _sockets(self) -> dict[str, int]:
        found = {}
        with suppress(OSError):  # the process has ended
            for entry in os.scandir(f"/proc/{self._pid}/fd"):
                with suppress(FileNotFoundError):
                    found[os.readlink(entry)] = int(entry.name)
        return {name: number for name, number in found.items() if name.startswith("socket:")}

    def limit_new(self) -> None:
        for name, number in self._sockets().items():
            if name not in self._known:
                self._known.add(name)
                with suppress(OSError, AttributeError):  # some builds of Python lack pidfd_open
                    self._limit(number)

    def _limit(self, number: int) -> None:
        libc, process = ctypes.CDLL(None), os.pidfd_open(present(self._pid))
        copy = libc.syscall(_PIDFD_GETFD, process, number, 0)
        os.close(process)
        if copy >= 0:
            with socket.socket(fileno=copy) as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, SILENCE_SECONDS * 1000)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 5)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 5)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
