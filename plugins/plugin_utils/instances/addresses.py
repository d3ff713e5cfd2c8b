"""Gives instances addresses from quorate_address_pools."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.host.protocol import Keys
from ..fleet import libraries

PATH = "quorate_address_pools"
_KEYS = ("name", "network", "range", "first", "last", "exclude", "gateway", "dns")

Span = tuple[int, int]


@dataclass(frozen=True)
class Pool:
    network: str
    span: Span
    excluded: tuple[Span, ...]
    gateway: str | None
    dns: tuple[str, ...]


def read_pools(data: Any) -> list[Pool]:
    """A list of networks or of mappings, or a mapping from each network to its range or its keys."""
    if isinstance(data, Mapping) and "network" not in data:
        data = [_keyed(str(key), entry) for key, entry in data.items()]
    entries = [data] if isinstance(data, Mapping) else values.entries(data, PATH)
    return [_pool(entry, f"{PATH}[{index}]") for index, entry in enumerate(entries)]


def _keyed(key: str, entry: Any) -> Keys:
    if "/" not in key:
        return entry if isinstance(entry, Mapping) else {"network": entry}  # type: ignore[return-value]
    return {"network": key, **(entry if isinstance(entry, Mapping) else {"range": entry})}


def _pool(entry: Any, path: str) -> Pool:
    given = values.keys(entry if isinstance(entry, Mapping) else {"network": entry}, path, _KEYS)
    if "network" not in given:
        raise InputError(path, "network is missing; add it, such as network: 192.0.2.0/24")
    network = libraries.cidr(values.text(given["network"], f"{path}.network"), f"{path}.network")
    first, last = _span(given["range"], network, f"{path}.range") if "range" in given else _usable(network)
    first = _span(given["first"], network, f"{path}.first")[0] if "first" in given else first
    last = _span(given["last"], network, f"{path}.last")[1] if "last" in given else last
    if first > last:
        raise InputError(path, "its first address lies after its last; swap them")
    gateway = values.text(given["gateway"], f"{path}.gateway") if "gateway" in given else None
    excluded = [_span(some, network, f"{path}.exclude") for some in values.entries(given.get("exclude"), path)]
    dns = values.entries(given.get("dns"), f"{path}.dns")
    return Pool(
        network,
        (first, last),
        tuple(excluded),
        gateway and libraries.ip_address(gateway, f"{path}.gateway"),
        tuple(libraries.ip_address(values.text(server, f"{path}.dns"), f"{path}.dns") for server in dns),
    )


def _span(value: Any, network: str, path: str) -> Span:
    """An address, a CIDR, or two addresses, as a list or joined by a dash."""
    ends = value if isinstance(value, list) else values.text(value, path).split("-")
    parts = [values.text(end, path) for end in ends]
    if len(parts) not in (1, 2):
        raise InputError(path, f"{values.shown(value)} is not a range; write one like 192.0.2.10-192.0.2.99")
    parts = [(libraries.cidr if "/" in part else libraries.ip_address)(part, path) for part in parts]
    for part in parts:
        if not libraries.within(part, network):
            raise InputError(path, f"{part} is not in the pool's network {network}; change one")
    return libraries.network(parts[0]).first, libraries.network(parts[-1]).last


def _usable(network: str) -> Span:
    """Without the network's own address and, in IPv4, its broadcast address."""
    parsed = libraries.network(network)
    return (parsed.first, parsed.last) if parsed.size <= 2 else (parsed.first + 1, parsed.last - (parsed.version == 4))


def pools_for(pools: list[Pool], network: str) -> list[Pool]:
    return [
        pool for pool in pools if libraries.within(network, pool.network) or libraries.within(pool.network, network)
    ]


def free_addresses(pools: list[Pool], network: str, taken: set[str]) -> Iterator[str]:
    """Lowest first. `taken` may grow between two of them."""
    kind = libraries.network(network).ip
    gateways = {pool.gateway for pool in pools}
    for pool in pools_for(pools, network):
        spans = pool.span, _usable(pool.network), _usable(network)
        number, last = max(first for first, __ in spans), min(last for __, last in spans)
        while number <= last:
            skip_to = max((end for start, end in pool.excluded if start <= number <= end), default=None)
            address = str(type(kind)(number, kind.version))
            if skip_to is None and address not in taken and address not in gateways:
                yield address
            number = (skip_to or number) + 1


def networking(pools: list[Pool], instance: Keys) -> Keys:
    """What a guest needs beside its bare address."""
    address = instance.get("address")
    if not address:
        return {}
    pool = next((pool for pool in pools if libraries.within(address, pool.network)), None)
    networks = filter(None, (instance.get("network"), pool.network if pool else None))
    prefix = min((int(network.partition("/")[2]) for network in networks), default=None)
    found = {"address": address if prefix is None else f"{address}/{prefix}"}
    return {**found, "gateway": pool.gateway, "dns": list(pool.dns)} if pool else found
