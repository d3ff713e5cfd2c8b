"""Whether this host still reaches a master that the controller does not."""

from __future__ import annotations

import ipaddress
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from ..services.names import resolve
from .protocol import ReachReply

SECONDS = 2


def reach(endpoints: list[tuple[str, int]]) -> ReachReply:
    found: ReachReply = {"open": [], "closed": [], "unknown": []}
    with ThreadPoolExecutor(len(endpoints) or 1) as pool:
        for (host, port), state in zip(endpoints, pool.map(_knock, endpoints)):
            if state:
                found[state].append(f"{host} port {port}")
    return found


def _knock(endpoint: tuple[str, int]) -> Literal["open", "closed", "unknown"] | None:
    host, port = endpoint  # JSON has made a list of it
    try:
        socket.create_connection((host, port), SECONDS).close()
    except (socket.gaierror, UnicodeError):
        return "unknown"
    except ConnectionRefusedError:
        return None if _is_loopback(host) else "closed"  # on loopback it is this host that refused
    except OSError:
        return None
    return "open"


def _is_loopback(host: str) -> bool:
    return any(ipaddress.ip_address(address).is_loopback for address in resolve(host))
