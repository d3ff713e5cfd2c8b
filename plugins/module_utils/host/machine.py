"""Facts and programs of the machine itself, whatever runs its instances."""

from __future__ import annotations

import ipaddress
import json
import os
import shutil
import subprocess
from collections.abc import Sequence

from ..errors import QuorateError


def find_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/local/sbin:/usr/sbin:/sbin:/usr/bin")


def run(arguments: Sequence[str], timeout: float) -> str:
    """A program's output. Its failure becomes a sentence that holds its own words, and none of its arguments."""
    name = arguments[0]
    program = find_program(name)
    if not program:
        raise QuorateError(f"the program {name} is missing on this host; install it")
    try:
        done = subprocess.run(
            [program, *arguments[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise QuorateError(f"{name} did not end within {timeout:g} s; raise quorate_step_timeout") from None
    if done.returncode:
        raise QuorateError(f"{name} failed: {' '.join((done.stderr or done.stdout).split())[-500:]}")
    return done.stdout


def networks() -> dict[str, str]:
    """Each CIDR in which this host has an address, and the interface that has it."""
    if not find_program("ip"):
        return {}
    return {
        str(ipaddress.ip_interface(f"{address['local']}/{address['prefixlen']}").network): link["ifname"]
        for link in json.loads(run(["ip", "-json", "address"], timeout=30))
        for address in link.get("addr_info", ())
        if address.get("scope") == "global"
    }


def neighbours() -> dict[str, str]:
    """The MAC of each IPv4 address that this host has lately talked to."""
    with open("/proc/net/arp", encoding="utf-8", errors="replace") as table:
        return {row[0]: row[3] for row in map(str.split, list(table)[1:])}


def interfaces() -> list[str]:
    return sorted(os.listdir("/sys/class/net"))


def is_bridge(interface: str) -> bool:
    return os.path.isdir(f"/sys/class/net/{interface}/bridge")
