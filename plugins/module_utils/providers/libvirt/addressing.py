"""Finds the network of a new guest among those of its host."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError


def _holding(wanted: str, networks: Mapping[str, str]) -> list[str]:
    """The host's networks that hold an address or a CIDR, the narrowest first."""
    first = ipaddress.ip_interface(wanted).ip
    found = [cidr for cidr in networks if first in ipaddress.ip_network(cidr)]
    return sorted(found, key=lambda cidr: -ipaddress.ip_network(cidr).prefixlen)


def with_prefix(instance: Mapping[str, Any], networks: Mapping[str, str]) -> str | None:
    address = instance.get("address")
    if not address or "/" in address:
        return address or None
    known = [instance["network"]] if instance.get("network") else _holding(address, networks)
    if not known:
        raise QuorateError(f"the address {address} is in no network of this host; give the instance a network")
    return f"{address}/{ipaddress.ip_network(known[0], strict=False).prefixlen}"


def default_nics(
    instance: Mapping[str, Any], bridges: Mapping[str, str], virtual: Mapping[str, str]
) -> list[dict[str, str]]:
    """`bridges` maps the host's CIDRs to bridges, and `virtual` its libvirt networks to theirs."""
    wanted = instance.get("address") or instance.get("network")
    if not wanted:
        return [{"network": "default"}] if "default" in virtual else []
    held = _holding(wanted, bridges)
    if not held:
        raise QuorateError(f"no bridge of this host has an address in the network of {wanted}; name one in spec.nics")
    named = sorted(name for name, bridge in virtual.items() if bridge == bridges[held[0]])
    return [{"network": named[0]} if named else {"bridge": bridges[held[0]]}]
