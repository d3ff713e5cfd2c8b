"""A host's zone, and the address at which its peers probe it."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass

from ....module_utils import values
from ....module_utils.probe import DEFAULT_PORT, Peer, read_port
from ...config import table
from ...config.variables import Variables
from ...engine.job import Transport


def zone_of(host: Variables) -> str | None:
    path = f"quorate_host of {host.host}"
    zone = values.mapping(table.HOST.read(host), path).get("zone")
    return None if values.is_empty(zone) else values.text(zone, f"{path}.zone")


@dataclass(frozen=True)
class Endpoint:
    name: str
    address: str | None
    port: int
    local: bool  # it is the controller's own machine
    stated: bool  # by quorate_probe

    def seen_from(self, prober: Endpoint) -> Peer:
        if self.local and not self.stated:
            if prober.local:  # no network lies between them, and there may be no sshd
                return Peer(self.name, self.address or "127.0.0.1", self.port, accept_refusal=True)
            if _is_loopback(self.address):  # the prober would measure itself
                return Peer(self.name, self.name, self.port)
        return Peer(self.name, self.address or self.name, self.port)


def endpoint_of(host: Variables, transport: Transport) -> Endpoint:
    """quorate_probe, or else where Ansible connects to."""
    path = f"quorate_probe of {host.host}"
    given = values.keys(table.PROBE.read(host), path, ("address", "port"))
    address = given.get("address", host.get("ansible_ssh_host", host.get("ansible_host")))
    port = host.get("ansible_ssh_port", host.get("ansible_port", transport.port))
    return Endpoint(
        name=host.host,
        address=None if address is None else values.name(address, f"{path}.address"),
        port=read_port(given.get("port", port or DEFAULT_PORT), f"{path}.port"),
        local=str(host.get("ansible_connection", transport.connection)).rpartition(".")[2] == "local",
        stated=bool(given),
    )


def _is_loopback(address: str | None) -> bool:
    try:
        return ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return address == "localhost"
