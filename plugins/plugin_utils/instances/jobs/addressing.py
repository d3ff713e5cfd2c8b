"""Gives each request that needs one an address that nothing else has."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils.errors import InputError
from ....module_utils.host.protocol import Keys
from ...fleet import libraries
from ...state.records import InstanceRecord
from .. import addresses
from ..cluster import Cluster


class Addresses:
    """Addresses are taken by any inventory's instances, by unmanaged guests, and by the hosts themselves."""

    def __init__(self, cluster: Cluster) -> None:
        self._pools = cluster.declared.address_pools
        self._free: dict[str, Iterator[str]] = {}
        self._holders = {host.address: name for name, host in cluster.hosts.items() if host.address}
        for host in cluster.snapshot.hosts.values():
            self._holders.update((address, name) for name, some in host["strangers"].items() for address in some)
        opened = {name: step["after"] for name, step in cluster.snapshot.steps.items()}
        for name, record in (*opened.items(), *cluster.snapshot.instances.items()):
            self._holders.update(
                (address, name) for address in (*record["addresses"], record["keys"].get("address", ""))
            )
        for name, request in cluster.declared.requests.items():
            address = request.get("address")
            recorded = cluster.snapshot.instances.get(name)
            if recorded and recorded["keys"].get("address") == address:
                continue  # it has it already, whoever else was seen to use it
            if address and request.get("state") != "absent" and self._holders.setdefault(address, name) != name:
                raise InputError(
                    f"quorate_instances[{name}].address",
                    f"{address} is taken by {self._holders[address]}; give another, or leave it to a pool",
                )
        self._taken = set(self._holders)

    def with_address(self, name: str, request: Keys, record: InstanceRecord | None) -> tuple[Keys, str | None]:
        """The request, and why it cannot have an address."""
        keys = {**(record["keys"] if record else {}), **request}
        network, address = keys.get("network"), keys.get("address")
        if not network or (libraries.within(address, network) if address else record is not None):
            return request, None
        if "address" in request or not addresses.pools_for(self._pools, network):
            return request, address and f"its address {address} is not in its network {network}; give both anew"
        if network not in self._free:
            self._free[network] = addresses.free_addresses(self._pools, network, self._taken)
        if (address := next(self._free[network], None)) is None:
            return request, f"no address is free in {network}; widen its pool in quorate_address_pools"
        self._taken.add(address)
        return {**request, "address": address}, None
