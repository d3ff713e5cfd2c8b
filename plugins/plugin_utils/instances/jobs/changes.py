"""Turns the inventory's requests into those for the planner: only what differs, and only what is allowed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ....module_utils.errors import InputError
from ....module_utils.host.protocol import Guest, Keys
from ...fleet import libraries
from ...planning.plan import UnplacedEntry
from ...state import resources
from ...state.records import MEASURED, InstanceRecord
from .. import addresses
from ..cluster import Cluster
from ..observe import view
from ..progress import unplaced


@dataclass
class Changes:
    asked: dict[str, Keys] = field(default_factory=dict)  # whole requests, with their addresses
    differences: dict[str, Keys] = field(default_factory=dict)  # what the planner is to bring about
    refused: list[UnplacedEntry] = field(default_factory=list)


def gather(cluster: Cluster, requests: dict[str, Keys]) -> Changes:
    changes, in_use = Changes(), _Addresses(cluster)
    unmanaged = {name: host for host, record in cluster.snapshot.hosts.items() for name in record["strangers"]}
    for name, request in requests.items():
        record = cluster.snapshot.instances.get(name)
        if not record and name in cluster.snapshot.instances.damaged:
            changes.refused.append(unplaced(name, cluster.blockers[name].message))
            continue
        if not record and request.get("state") == "absent":
            if name in unmanaged:
                cluster.progress.note(
                    f"{name} on {unmanaged[name]} is not managed, so it is not deleted; adopt it first."
                )
            continue
        request, reason = in_use.with_address(name, request, record)
        change = _difference(cluster, request, record) if record else _creation(cluster, name, request)
        if record:
            reason = (
                reason
                or _beyond_its_storage(cluster, change, record)
                or _needs_confirming(cluster, name, change, record)
            )
        if not record and name in unmanaged:
            reason = f"a guest of this name is on {unmanaged[name]} already; take it in with quorate.cluster.adopt"
        elif not record and name in cluster.blockers:
            reason = cluster.blockers[name].message
        elif view.hosts_left(cluster, name, request) == []:
            reason = str(cluster.progress.failures[name])
        if reason:
            changes.refused.append(unplaced(name, reason))
            continue
        changes.asked[name] = request
        if change:
            changes.differences[name] = change
    return changes


def _creation(cluster: Cluster, name: str, request: Keys) -> Keys:
    provider = cluster.declared.provider
    change = {key: value for key, value in request.items() if key != "spec"}
    if "create" not in cluster.options.hooks:
        provider.check_spec(request, f"quorate_instances[{name}]", creating=True)
        change.pop("hugepages_mb", None)  # the providers build in ordinary memory
        change["needs"] = sorted({*request.get("needs", ()), *provider.needs(request)})
    if hosts := view.hosts_left(cluster, name, request):
        change["hosts"] = hosts
    return change


def _difference(cluster: Cluster, request: Keys, record: InstanceRecord) -> Keys:
    facts = {"disk_gb": 0, **{key: value for key, value in record["facts"].items() if key in MEASURED}}
    recorded = {**record["keys"], **facts, "spec": request.get("spec")}
    recorded.setdefault("image", request.get("image"))  # naming the image of an adopted guest rebuilds nothing
    parked = record["waits"] and view.host_state(cluster, record["host"]) != "up"
    at_rest = record["host"] in cluster.seen and not parked
    recorded["state"] = record["seen"] if at_rest else record["state"]
    change = {key: value for key, value in request.items() if recorded.get(key) != value and key != "hugepages_mb"}
    if "resources" in change or "memory_mb" in change:
        # A request's resources replace the earlier ones whole, so the observed ones must be among them.
        huge = resources.huge_pages_after(record["facts"], change.get("memory_mb", 0))
        change |= huge | resources.merged({**record["keys"], **request}, huge)
    return change


def _beyond_its_storage(cluster: Cluster, change: Keys, record: InstanceRecord) -> str | None:
    host, guest = record["host"], cluster.guest(record["host"], record["uuid"])
    if not guest or change.get("state") == "absent":
        return None
    if "image" not in change:
        grows = change.get("disk_gb", 0) > guest["disk_gb"]
        return f"its root disk cannot grow: {guest['no_growth']}" if grows and guest.get("no_growth") else None
    lacking = set(cluster.declared.provider.needs({"image": change["image"]})) - set(view.host(cluster, host)["offers"])
    obstacle = guest.get("no_rebuild") or (lacking and f"its host {host} lacks {min(lacking)}")
    return f"it cannot be rebuilt: {obstacle}" if obstacle else None


def _needs_confirming(cluster: Cluster, name: str, change: Keys, record: InstanceRecord) -> str | None:
    if name in cluster.options.confirm:
        return None
    fix = f"run again with quorate_confirm={name}"
    if change.get("state") == "absent":
        return f"deleting it destroys its disks; {fix}"
    if "image" in change:
        return f"its image has changed from {record['keys']['image']}, and a rebuild replaces its disk; {fix}"
    guest = cluster.guest(record["host"], record["uuid"])
    if guest and guest["state"] == "running" and needs_restart(guest, change):
        return f"this resize cannot be done while it runs, and so needs a restart; {fix}"
    return None


def needs_restart(guest: Guest, change: Keys) -> bool:
    return any(change.get(resource, 0) > limit for resource, limit in guest["live_limits"].items())


class _Addresses:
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
