"""Round trips to peers, timed by TCP handshakes, which need neither root nor an agent."""

from __future__ import annotations

import re
import socket
import struct
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from . import values
from .errors import InputError

DEFAULT_PORT = 22
DEFAULT_PEERS = 16
DEFAULT_COUNT = 3
DEFAULT_DEADLINE = 5
MAX_PEERS = 512  # each takes a thread and a socket
MAX_COUNT = 100
MAX_DEADLINE = 600
HANDSHAKE_SECONDS = 2

_WITH_PORT = re.compile(r"(?:\[([^]]+)\]|([^:]+)):([^:]*)")
_TCPI_RTT = struct.Struct("68xI")  # microseconds, in Linux's struct tcp_info


@dataclass(frozen=True)
class Peer:
    name: str
    address: str | None = None
    port: int | None = None
    accept_refusal: bool = False


def read_port(value: Any, path: str) -> int:
    return int(_at_most(values.whole(value, path, least=1), 65535, path))


def read_peer_count(value: Any, path: str) -> int:
    return int(_at_most(values.whole(value, path, least=2), MAX_PEERS, path))


def read_count(value: Any, path: str) -> int:
    return int(_at_most(values.whole(value, path, least=1), MAX_COUNT, path))


def read_deadline(value: Any, path: str) -> float:
    return _at_most(values.number(value, path, least=0.01), MAX_DEADLINE, path)


def _at_most(number: float, most: int, path: str) -> float:
    if number > most:
        raise InputError(path, f"{number:g} is too large; write at most {most}")
    return number


def read_peers(value: Any, path: str) -> list[Peer]:
    entries = [value] if isinstance(value, Mapping) else values.entries(value, path)
    if len(entries) > MAX_PEERS:
        raise InputError(path, f"{len(entries)} peers are more than {MAX_PEERS}; a fit needs only some 16 a host")
    return list(dict.fromkeys(_read_peer(entry, f"{path}[{index}]") for index, entry in enumerate(entries)))


def _read_peer(entry: Any, path: str) -> Peer:
    if not isinstance(entry, Mapping):
        name = values.name(entry, path)
        match = _WITH_PORT.fullmatch(name)
        return Peer(name, match[1] or match[2], read_port(match[3], path)) if match else Peer(name)
    given = values.keys(entry, path, ("name", "address", "port", "accept_refusal"))
    if "name" not in given and "address" not in given:
        raise InputError(path, "has neither a name nor an address; give one")
    return Peer(
        values.name(given.get("name", given.get("address")), f"{path}.name"),
        values.name(given["address"], f"{path}.address") if "address" in given else None,
        read_port(given["port"], f"{path}.port") if "port" in given else None,
        values.flag(given.get("accept_refusal", False), f"{path}.accept_refusal"),
    )


class _Measurement(TypedDict):
    source: str
    target: str
    rtt_ms: float | None


class Measurement(_Measurement, total=False):
    error: str  # why there is no round trip


def measure(source: str, peers: Sequence[Peer], port: int, count: int, seconds: float) -> list[Measurement]:
    """A sample for each peer, with the shortest of `count` round trips. All are probed at once."""
    deadline = time.monotonic() + seconds
    probes = [_Probe(peer, peer.port or port, count, deadline) for peer in peers]
    for probe in probes:
        probe.start()
    for probe in probes:
        probe.join(max(0, deadline - time.monotonic()))
    return [probe.outcome(source) for probe in probes]


class _Probe(threading.Thread):
    """A daemon thread, because nothing can interrupt the look-up of a name."""

    def __init__(self, peer: Peer, port: int, count: int, deadline: float) -> None:
        super().__init__(daemon=True)
        self.peer = peer
        self._address = (peer.address or peer.name).strip("[]")
        self._port = port
        self._count = count
        self._deadline = deadline
        self._rtts: list[float] = []
        self._error = "the name was not resolved in time"

    def outcome(self, source: str) -> Measurement:
        if self._rtts:
            return {"source": source, "target": self.peer.name, "rtt_ms": round(min(self._rtts), 3)}
        error = f"{self._address} port {self._port}: {self._error}"
        return {"source": source, "target": self.peer.name, "rtt_ms": None, "error": error}

    def run(self) -> None:
        try:
            routes = socket.getaddrinfo(self._address, self._port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            self._error = "the name does not resolve"
            return
        self._error = "no answer"
        failures = 0
        while len(self._rtts) < self._count and failures < max(self._count, len(routes)):
            left = self._deadline - time.monotonic()
            if left <= 0:
                return
            family, _kind, _protocol, _name, endpoint = routes[failures % len(routes)]
            try:
                self._rtts.append(self._handshake(family, endpoint, min(left, HANDSHAKE_SECONDS)))
            except OSError as error:
                self._error = (error.strerror or "no answer").lower()
                failures += 1

    def _handshake(self, family: int, endpoint: Any, timeout: float) -> float:
        with socket.socket(family) as connection:
            connection.settimeout(timeout)
            start = time.perf_counter()
            try:
                connection.connect(endpoint)
            except ConnectionRefusedError:
                # A firewall on the way may have sent it, and would make a far peer look close.
                if not self.peer.accept_refusal:
                    raise
            by_clock = (time.perf_counter() - start) * 1000
            return min(by_clock, _kernel_rtt_ms(connection) or by_clock)


def _kernel_rtt_ms(connection: socket.socket) -> float:
    """The kernel's own timing leaves out how long this process waited for a CPU. 0 if it has none."""
    if sys.platform != "linux":
        return 0
    try:
        return _TCPI_RTT.unpack(connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCPI_RTT.size))[0] / 1000
    except (OSError, struct.error):
        return 0
