"""A process that listens where QEMU would for a migration, and tells each caller the id of the run.

A closed port and a firewall that rejects look the same from outside, so only a listener proves the way.
"""

from __future__ import annotations

import errno
import hashlib
import os
import select
import socket
import time
from collections.abc import Iterable
from contextlib import suppress

from ..errors import QuorateError

ANY_RUN = "any"
_WORD_BYTES = 64
_CALL_SECONDS = 5


def _control_address(host: str) -> str:
    """An abstract socket, which goes with its process."""
    return f"\0quorate-verify-{hashlib.sha256(host.encode()).hexdigest()[:16]}"


def start(host: str, run: str, ports: Iterable[int], lifetime: float) -> int:
    """On the first of the ports that is free, which it returns. It ends by itself after `lifetime` seconds."""
    stop(host, ANY_RUN)
    with socket.socket(socket.AF_UNIX) as control, _bound(ports) as server:
        control.bind(_control_address(host))
        control.listen()
        if not os.fork():
            try:
                _detach(keep={control.fileno(), server.fileno()})
                _serve(server, control, run, time.monotonic() + lifetime)
            finally:
                os._exit(0)
        return server.getsockname()[1]


def _bound(ports: Iterable[int]) -> socket.socket:
    both = socket.has_dualstack_ipv6()
    for port in ports:
        try:
            return socket.create_server(
                ("", port), family=socket.AF_INET6 if both else socket.AF_INET, dualstack_ipv6=both
            )
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise QuorateError("no port for a migration is free")


def _detach(keep: set[int]) -> None:
    """Ansible waits until the module's output is closed."""
    os.setsid()
    os.chdir("/")
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - keep:
        with suppress(OSError):
            os.close(descriptor)


def _serve(server: socket.socket, control: socket.socket, run: str, end: float) -> None:
    while ready := select.select([control, server], [], [], max(0, end - time.monotonic()))[0]:
        with suppress(OSError), ready[0].accept()[0] as caller:
            caller.settimeout(_CALL_SECONDS)
            is_to_end = ready[0] is control and caller.recv(_WORD_BYTES).decode(errors="replace") in (run, ANY_RUN)
            if is_to_end:  # before the answer, after which the next listener takes both addresses
                server.close()
                control.close()
            caller.sendall(run.encode())
        if control.fileno() < 0 or time.monotonic() > end:
            return


def stop(host: str, run: str) -> bool:
    """Whether that run's listener was still there. Another run's is left alone."""
    with suppress(ConnectionError), socket.socket(socket.AF_UNIX) as control:
        control.connect(_control_address(host))
        control.sendall(run.encode())
        return control.recv(_WORD_BYTES) == run.encode()
    return False


def call(address: str, port: int, run: str, seconds: float) -> None:
    try:
        with socket.create_connection((address, port), seconds) as connection:
            answer = connection.recv(_WORD_BYTES)
    except OSError as error:
        raise QuorateError(f"{address} port {port}: {error.strerror or error}") from None
    if answer != run.encode():
        raise QuorateError(f"{address} port {port}: another machine or program answers there")
