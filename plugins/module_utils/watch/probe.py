"""Whether TCP ports answer, asked so that the programs behind them never know.

A probe is half a handshake: SYN, the kernel's answer, and a reset. Nothing is accepted, so sshd forks nothing, logs
nothing and hands out no penalty, and nor does PostgreSQL. It needs Linux, and no root.
"""

from __future__ import annotations

import errno
import select
import socket
import struct
import time
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

ANSWER_SECONDS = 0.5

State = Literal["open", "closed", "silent"]

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_BATCH = 50  # answers are collected between batches, as the kernel holds its ACK back for only 200 ms


class Target(NamedTuple):
    name: str
    address: str  # in digits
    port: int

    def __str__(self) -> str:
        return f"{self.name} port {self.port}"


def probe(targets: Collection[Target], silent: Collection[Target] = ()) -> dict[Target, State]:
    """All at once. One lost packet is no silence: a target gets a second try, unless it was `silent` already."""
    attempts = _Attempts()
    try:
        attempts.send(targets)
        attempts.collect(ANSWER_SECONDS / 2)
        attempts.send([one for one in targets if one not in attempts.answers and one not in silent])
        attempts.collect(ANSWER_SECONDS / 2)
    finally:
        attempts.close()
    return {target: attempts.answers.get(target, "silent") for target in targets}


class _Attempts:
    def __init__(self) -> None:
        self.answers: dict[Target, State] = {}
        self._waiting: dict[int, tuple[socket.socket, Target]] = {}
        self._poll = select.poll()

    def send(self, targets: Iterable[Target]) -> None:
        for count, target in enumerate(targets, 1):
            try:
                attempt = socket.socket(socket.AF_INET6 if ":" in target.address else socket.AF_INET)
            except OSError:  # such as IPv6 on a machine without it
                continue
            attempt.setblocking(False)
            # On a client, this holds back the ACK that would complete the handshake.
            attempt.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 1)
            attempt.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            code = attempt.connect_ex((target.address, target.port))
            if code == errno.EINPROGRESS:
                self._waiting[attempt.fileno()] = attempt, target
                self._poll.register(attempt, select.POLLOUT)
            else:
                self._finish(attempt, target, code)
            if count % _BATCH == 0:
                self.collect(0)

    def collect(self, seconds: float) -> None:
        """The last look comes after the deadline, so a watcher that was short of CPU misses no answer."""
        deadline = time.monotonic() + seconds
        while self._waiting:
            left = max(0.0, deadline - time.monotonic())
            for descriptor, events in self._poll.poll(left * 1000):
                attempt, target = self._waiting.pop(descriptor)
                self._poll.unregister(descriptor)
                code = 0 if events == select.POLLOUT else attempt.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
                self._finish(attempt, target, code)
            if not left:
                return

    def close(self) -> None:
        for attempt, _target in self._waiting.values():
            attempt.close()

    def _finish(self, attempt: socket.socket, target: Target, code: int) -> None:
        attempt.close()
        if code in (0, errno.ECONNREFUSED):
            self.answers[target] = "closed" if code else "open"
