"""The orders that a step gives to its hosts."""

from __future__ import annotations

from typing import cast

from ....module_utils.errors import present
from ....module_utils.host.protocol import Guest, Keys, Operation, Order, Route
from ...state.records import InstanceRecord, StepRecord
from .. import addresses, disk_moves
from ..cluster import Cluster
from .journal import host_of
from .marks import order_to_mark
from .recovery import SOURCE, TARGET


def order_for(cluster: Cluster, step: StepRecord, side: str, op: str, definition: str | None) -> Order:
    name, guest = step["instance"], cluster.guest(host_of(step, side), step["uuid"])
    if op == "rearm":
        return order_to_mark(present(guest), present(guest)["mark"], autostart=True)
    order: Order = {"op": cast(Operation, op), "uuid": step["uuid"], "name": name}
    if op in ("create", "restart", "mark", "resize", "rebuild", "arrive", "switch_disks"):
        order.update({"mark": step["mark"], "start": step["start"], "autostart": step["autostart"]})
    if op in ("create", "resize", "rebuild"):
        order.update({"instance": _instance(cluster, step), "may_restart": name in cluster.options.confirm})
    if op == "resize":
        order["devices"] = cluster.progress.devices.get(name, [])
    if op == "copy_disks":
        storage = step["after"]["facts"]["storage"]
        targets = [disk["target"] for disk in disk_moves.disks_to_move(present(guest), storage)]
        order.update({"storage": storage, "targets": targets, "bandwidth": cluster.options.bandwidth})
    if needs_definition(step, op):
        order["definition"] = definition
    if op == "start":
        order["revive"] = step["action"] == "start"
    if op == "restart":
        order = with_restart_checks(cluster, order, host_of(step, SOURCE))
    return _for_a_move(cluster, step, side, order) if step["action"] == "migrate" else order


def _for_a_move(cluster: Cluster, step: StepRecord, side: str, order: Order) -> Order:
    order = {**order, "cargo": step["cargo"], "disks": side == SOURCE}
    order["abandoned"] = order["op"] == "release" and side == TARGET
    if order["op"] not in ("receive", "send"):
        return order
    guest, name = present(cluster.guest(step["source"], step["uuid"])), host_of(step, TARGET)
    cold = is_cold(step["after"], guest) or not step["start"]
    if order["op"] == "receive":
        return {**order, "start": step["start"], "live": not cold}
    target, bandwidth = route_to(cluster, name), cluster.options.bandwidth
    return {**order, "cold": cold, "target": target, "digest": step["after"]["digest"], "bandwidth": bandwidth}


def route_to(cluster: Cluster, host: str) -> Route:
    return {
        "name": host,
        "address": cluster.hosts[host].address,
        "addresses": cluster.seen[host].addresses,
        "settings": cluster.hosts[host].settings,
        "state_dir": cluster.hosts[host].state_dir,
    }


def is_cold(record: InstanceRecord, guest: Guest) -> bool:
    return bool(record["keys"].get("move") == "cold" or guest["cold_only"])


def needs_definition(step: StepRecord, op: str) -> bool:
    ends_a_restart = op == "mark" and step["action"] == "restart" and not step["recreate"]
    return op in ("restart", "receive", "arrive") or ends_a_restart


def with_restart_checks(cluster: Cluster, order: Order, dead_host: str) -> Order:
    """What its new host needs to tell whether the guest's disks are the ones that it last wrote."""
    clocks = {pool: kept["clock"] for pool, kept in cluster.snapshot.hosts[dead_host].get("pools", {}).items()}
    return {**order, "clocks": clocks, "confirmed": order["name"] in cluster.options.confirm}


def _instance(cluster: Cluster, step: StepRecord) -> Keys:
    """As a provider builds it. Cloud-init's data comes from the inventory, as nothing else keeps it."""
    after, name = step["after"], step["instance"]
    instance = {"name": name, "cluster": cluster.ledger.cluster, **after["keys"], **after["facts"]}
    is_ours = after["inventory"] == cluster.inventory
    asked = cluster.declared.requests.get(name, {}).get("spec", {}) if is_ours else {}
    if "cloud_init" in asked:
        instance["spec"] = {**instance.get("spec", {}), "cloud_init": asked["cloud_init"]}
    return {**instance, **addresses.networking(cluster.declared.address_pools, instance)}
