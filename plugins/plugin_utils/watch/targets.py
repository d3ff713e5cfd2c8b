"""The ports that the watcher probes."""

from __future__ import annotations

import shlex
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ...module_utils.errors import InputError, QuorateError
from ...module_utils.probe import read_port
from ...module_utils.watch.probe import Target
from ..compat import invocation
from ..config import table
from ..config.variables import Variables
from ..engine.job import Transport
from ..master.settings import read_masters

POSTGRESQL_PORT = 5432

_OVER_SSH = ("ssh", "paramiko", "paramiko_ssh", "libssh", "smart")
_SSH_SECONDS = 10


class _Unprobed(QuorateError):
    """The message says why."""


@dataclass(frozen=True)
class _Host:
    name: str
    address: str
    ssh: list[str] | None  # the options with which Ansible calls ssh, if it does
    ports: list[int] | None  # as stated
    service_ports: list[int]
    masters: dict[str, str]  # the address of each that it may serve

    def targets(self) -> list[Target]:
        address, ssh_ports = self._ask_ssh() if self.ssh is not None else (self.address, [])
        ports = [*ssh_ports, *self.service_ports] if self.ports is None else self.ports
        found = [Target(self.name, one, port) for one in _resolved(address) for port in ports]
        of_masters = [port for port in ports if port not in ssh_ports] or ports
        return found + [Target(f"master {name}", at, port) for name, at in self.masters.items() for port in of_masters]

    def _ask_ssh(self) -> tuple[str, list[int]]:
        """`ssh -G` connects to nothing. It applies ~/.ssh/config, where a name may be an alias."""
        command = ["ssh", "-G", *(self.ssh or ()), "--", self.address]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_SSH_SECONDS, check=True
            )
        except (OSError, subprocess.SubprocessError):
            raise _Unprobed("ssh does not take its options") from None
        said = {key: value for key, _space, value in (line.partition(" ") for line in done.stdout.splitlines())}
        if self.ports is None and {said.get("proxyjump", "none"), said.get("proxycommand", "none")} != {"none"}:
            raise _Unprobed("behind a proxy")
        return said["hostname"], [int(said["port"])]


def read_targets(hosts: dict[str, Variables], transport: Transport) -> tuple[list[Target], dict[str, str]]:
    """Also the hosts that are left to the timer, each with the reason."""
    targets: dict[Target, None] = {}
    unprobed = {}
    with ThreadPoolExecutor(8) as pool:  # names may be slow to resolve
        asked = {}
        for name, variables in hosts.items():
            try:
                asked[name] = pool.submit(_read_host(variables, transport).targets)
            except _Unprobed as reason:
                unprobed[name] = str(reason)
        for name, answer in asked.items():
            try:
                targets.update(dict.fromkeys(answer.result()))
            except _Unprobed as reason:
                unprobed[name] = str(reason)
    return list(targets), dict(sorted(unprobed.items()))


def _read_host(host: Variables, transport: Transport) -> _Host:
    ports = table.WATCH_PORTS.read(host)
    connection = str(host.get("ansible_connection", transport.connection)).rpartition(".")[2]
    if ports == []:
        raise _Unprobed(f"{table.WATCH_PORTS.name} is empty")
    if ports is None and connection not in _OVER_SSH:
        raise _Unprobed(f"its connection is {connection}")
    is_voter = host.host in host.members(table.VOTERS_GROUP)
    masters = [master for master in (read_masters(host).values() if is_voter else ()) if not master["witness"]]
    return _Host(
        name=host.host,
        address=str(host.get("ansible_ssh_host", host.get("ansible_host", host.host))).strip("[]"),
        ssh=_ssh_options(host, transport) if connection in _OVER_SSH else None,
        ports=ports,
        service_ports=[POSTGRESQL_PORT] if any(master["service"] == "postgresql" for master in masters) else [],
        masters={master["name"]: master["address"].partition("/")[0] for master in masters if master["address"]},
    )


def _ssh_options(host: Variables, transport: Transport) -> list[str]:
    port = host.get("ansible_ssh_port", host.get("ansible_port", transport.port))
    try:
        options = shlex.split(invocation.ssh_arguments(host))
    except ValueError as error:
        raise InputError(f"the SSH arguments of {host.host}", f"{error}; mind the quotes") from None
    return [*(["-p", str(read_port(port, f"ansible_port of {host.host}"))] if port else []), *options]


def _resolved(address: str) -> Iterator[str]:
    """One address of each family, as ssh would try both."""
    try:
        routes = socket.getaddrinfo(address, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise _Unprobed("its name does not resolve") from None
    for family in (socket.AF_INET, socket.AF_INET6):
        yield from sorted(str(route[4][0]) for route in routes if route[0] == family)[:1]
