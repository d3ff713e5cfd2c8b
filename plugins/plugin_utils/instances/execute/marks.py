"""What is written on each guest, so that adopt can rebuild a lost ledger from the hosts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ....module_utils.errors import present
from ....module_utils.host.protocol import GroupRecord, Guest, Mark, MarkContent, Order
from ...engine.job import Job
from ...state.records import InstanceRecord, is_restartable
from ...words import listed
from .. import calls
from ..cluster import Cluster
from ..observe import reconcile


def content(name: str, record: InstanceRecord, groups: Mapping[str, GroupRecord]) -> MarkContent:
    return {
        "name": name,
        "inventory": record["inventory"],
        "state": record["state"],
        "returns_to": record["returns_to"],
        "instance": record["keys"],
        "groups": {group: groups[group] for group in record["keys"].get("groups", ()) if group in groups},
    }


def mark_of(cluster: Cluster, name: str, record: InstanceRecord, serial: int) -> Mark:
    identity, token = present(cluster.identity), present(cluster.token)["number"]
    said = content(name, record, cluster.snapshot.groups)
    return {**said, "cluster": identity.cluster, "ledger": identity.id, "token": token, "serial": serial}


def says(guest: Guest, wanted: MarkContent) -> bool:
    mark: Mapping[str, object] = guest["mark"] or {}
    return all(mark.get(key) == value for key, value in wanted.items())


def order_to_mark(guest: Guest, mark: Mark | None, autostart: bool) -> Order:
    return {"op": "mark", "uuid": guest["uuid"], "name": guest["name"], "mark": mark, "autostart": autostart}


def switch_autostart_off(cluster: Cluster) -> Job[None]:
    """Neither a guest that may be restarted elsewhere nor a stale definition autostarts, whoever switched that on."""
    progress, orders = cluster.progress, _autostarts(cluster)
    if not (orders and cluster.acts):
        return
    if not cluster.token:
        progress.changed = True
        names = listed(order["name"] for given in orders.values() for order in given)
        progress.note(f"Autostart would go off, since it could start a second copy: {names}.")
        return
    results = yield from calls.give_orders(cluster, "switch autostart off", orders)
    reconcile.reconcile(cluster)
    for host, given in orders.items():
        for order, result in zip(given, results[host], strict=True):
            if result["ok"]:
                progress.note(f"{order['name']} no longer autostarts on {host}, since that could start a second copy.")
            else:
                progress.problem(f"{order['name']} must not autostart on {host}, but that stays on: {result['error']}")


def _autostarts(cluster: Cluster) -> dict[str, list[Order]]:
    restartable = {record["uuid"] for record in cluster.snapshot.instances.values() if is_restartable(record)}
    orders = defaultdict(list)
    for host, seen in cluster.seen.items():
        stale = set(cluster.snapshot.hosts[host]["stale"])
        for uuid, guest in seen.guests.items():
            if guest["autostart"] and (uuid in restartable or uuid in stale) and guest["state"] != "in_transit":
                orders[host].append(order_to_mark(guest, guest["mark"], autostart=False))
    return dict(orders)
