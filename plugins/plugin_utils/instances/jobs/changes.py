"""Turns the inventory's requests into those for the planner: only what differs, and only what is allowed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ....module_utils.errors import InputError
from ....module_utils.providers.needs import needs_of
from ....module_utils.providers.spec import check_spec
from ...fleet import libraries
from ...state.records import MEASURED, Record
from .. import addresses
from ..addresses import Pool
from ..cluster import Run
from ..observe import view
from ..progress import unplaced


@dataclass
class Wishes:
    asked: dict[str, Record] = field(default_factory=dict)  # whole requests, with their addresses
    changes: dict[str, Record] = field(default_factory=dict)  # what the planner is to bring about
    refused: list[Record] = field(default_factory=list)


def gather(run: Run, requests: dict[str, Record], pools: list[Pool]) -> Wishes:
    wishes, allotter = Wishes(), _Allotter(run, pools)
    strangers = {name: host for host, record in run.books.hosts.items() for name in record["strangers"]}
    for name, request in requests.items():
        record = run.books.instances.get(name)
        if not record and request.get("state") == "absent":
            if name in strangers:
                run.progress.note(f"{name} on {strangers[name]} is not managed, so it is not deleted; adopt it first.")
            continue
        request, reason = allotter.with_address(name, request, record)
        change = _difference(run, request, record) if record else _creation(run, name, request)
        if record:
            reason = reason or _beyond_its_storage(run, change, record) or _needs_confirming(run, name, change, record)
        if not record and name in strangers:
            reason = f"a guest of this name is on {strangers[name]} already; take it in with quorate.cluster.adopt"
        elif not record and name in run.troubles:
            reason = run.troubles[name].message
        elif view.hosts_left(run, name, request) == []:
            reason = str(run.progress.failures[name])
        if reason:
            wishes.refused.append(unplaced(name, reason))
            continue
        wishes.asked[name] = request
        if change:
            wishes.changes[name] = change
    return wishes


def _creation(run: Run, name: str, request: Record) -> Record:
    provider = run.declared.provider
    change = {key: value for key, value in request.items() if key != "spec"}
    if "create" not in run.options.hooks:
        check_spec(provider, request, f"quorate_instances[{name}]", creating=True)
        change["needs"] = sorted({*request.get("needs", ()), *needs_of(provider, request)})
    if hosts := view.hosts_left(run, name, request):
        change["hosts"] = hosts
    return change


def _difference(run: Run, request: Record, record: Record) -> Record:
    facts = {"disk_gb": 0, **{key: record["facts"][key] for key in MEASURED if key in record["facts"]}}
    recorded = {**record["keys"], **facts, "spec": request.get("spec")}
    recorded.setdefault("image", request.get("image"))  # naming the image of an adopted guest rebuilds nothing
    parked = record["waits"] and view.host_state(run, record["host"]) != "up"
    at_rest = record["host"] in run.sightings and not parked
    recorded["state"] = record["seen"] if at_rest else record["state"]
    return {key: value for key, value in request.items() if recorded.get(key) != value}


def _beyond_its_storage(run: Run, change: Record, record: Record) -> str | None:
    host, guest = record["host"], run.guest(record["host"], record["uuid"])
    if not guest or change.get("state") == "absent":
        return None
    if "image" not in change:
        grows = change.get("disk_gb", 0) > guest["disk_gb"]
        return f"its root disk cannot grow: {guest['no_growth']}" if grows and guest.get("no_growth") else None
    lacking = set(needs_of(run.declared.provider, {"image": change["image"]})) - set(view.host(run, host)["offers"])
    obstacle = guest.get("no_rebuild") or (lacking and f"its host {host} lacks {min(lacking)}")
    return f"it cannot be rebuilt: {obstacle}" if obstacle else None


def _needs_confirming(run: Run, name: str, change: Record, record: Record) -> str | None:
    if name in run.options.confirm:
        return None
    mend = f"run again with quorate_confirm={name}"
    if change.get("state") == "absent":
        return f"deleting it destroys its disks; {mend}"
    if "image" in change:
        return f"its image has changed from {record['keys']['image']}, and a rebuild replaces its disk; {mend}"
    guest = run.guest(record["host"], record["uuid"])
    if guest and guest["state"] == "running" and needs_restart(guest, change):
        return f"this resize cannot be done while it runs, and so needs a restart; {mend}"
    return None


def needs_restart(guest: Record, change: Record) -> bool:
    return any(change.get(resource, 0) > limit for resource, limit in guest["live_limits"].items())


class _Allotter:
    """Addresses are taken by any inventory's instances, by unmanaged guests, and by the hosts themselves."""

    def __init__(self, run: Run, pools: list[Pool]) -> None:
        self._pools = pools
        self._free: dict[str, Iterator[str]] = {}
        self._holders = {host.address: name for name, host in run.hosts.items() if host.address}
        for host in run.books.hosts.values():
            self._holders.update((address, name) for name, some in host["strangers"].items() for address in some)
        opened = {name: step["after"] for name, step in run.books.steps.items()}
        for name, record in (*opened.items(), *run.books.instances.items()):
            self._holders.update((address, name) for address in (*record["addresses"], record["keys"].get("address")))
        for name, request in run.declared.requests.items():
            address = request.get("address")
            record = run.books.instances.get(name)
            if record and record["keys"].get("address") == address:
                continue  # it has it already, whoever else was seen to use it
            if address and request.get("state") != "absent" and self._holders.setdefault(address, name) != name:
                raise InputError(
                    f"quorate_instances[{name}].address",
                    f"{address} is taken by {self._holders[address]}; give another, or leave it to a pool",
                )
        self._taken = set(self._holders)

    def with_address(self, name: str, request: Record, record: Record | None) -> tuple[Record, str | None]:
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
