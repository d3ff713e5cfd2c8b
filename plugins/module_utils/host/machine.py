"""Facts and programs of the machine itself, whatever runs its instances."""

from __future__ import annotations

import ipaddress
import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import QuorateError


def find_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/local/sbin:/usr/sbin:/sbin:/usr/bin")


def _with_path(command: Sequence[str]) -> list[str]:
    if not command:
        return []
    program = find_program(command[0])
    if not program:
        raise QuorateError(f"the program {command[0]} is missing on this host; install it")
    return [program, *command[1:]]


def run(arguments: Sequence[str], timeout: float, prefix: Sequence[str] = (), descriptors: Sequence[int] = ()) -> str:
    """A program's output. Its failure becomes a sentence that holds its own words, and none of its arguments."""
    name = arguments[0]
    command = [*_with_path(prefix), *_with_path(arguments)]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            pass_fds=descriptors,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise QuorateError(f"{name} did not end within {timeout:g} s; raise quorate_step_timeout") from None
    if done.returncode:
        raise QuorateError(f"{name} failed: {' '.join((done.stderr or done.stdout).split())[-500:]}")
    return done.stdout


def addresses() -> dict[str, str]:
    """The interface of each address, which is written with its prefix."""
    if not find_program("ip"):
        return {}
    return {
        f"{address['local']}/{address['prefixlen']}": link["ifname"]
        for link in json.loads(run(["ip", "-json", "address"], timeout=30))
        for address in link.get("addr_info", ())
        if address.get("scope") == "global"
    }


def networks() -> dict[str, str]:
    """Each CIDR in which this host has an address, and the interface that has it."""
    return networks_of(addresses())


def networks_of(found: Mapping[str, str]) -> dict[str, str]:
    return {str(ipaddress.ip_interface(address).network): link for address, link in found.items()}


def neighbours() -> dict[str, str]:
    """The MAC of each IPv4 address that this host has lately talked to."""
    with open("/proc/net/arp", encoding="utf-8", errors="replace") as table:
        return {row[0]: row[3] for row in map(str.split, list(table)[1:])}


def interfaces() -> list[str]:
    return sorted(os.listdir("/sys/class/net"))


def is_bridge(interface: str) -> bool:
    return os.path.isdir(f"/sys/class/net/{interface}/bridge")


def ovs_bridges() -> list[str]:
    """None while Open vSwitch does not run, as no guest could be attached to one."""
    with suppress(QuorateError):
        return run(["ovs-vsctl", "--timeout=5", "list-br"], timeout=30).split()
    return []
