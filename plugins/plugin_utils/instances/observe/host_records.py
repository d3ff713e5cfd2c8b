"""Brings the records of hosts up to date with the inventory and with what the hosts said."""

from __future__ import annotations

from typing import cast

from ....module_utils.errors import present
from ....module_utils.host.protocol import HostFacts, StampRecord
from ....module_utils.tokens import Token
from ...fleet import records as fleet_records
from ...state.records import HostRecord, declared_keys, new_host
from ..cluster import Cluster
from . import pools, renames


def update(cluster: Cluster) -> None:
    renames.follow(cluster)
    hosts, instances = cluster.snapshot.hosts, cluster.snapshot.instances
    booted = {name for name, seen in cluster.seen.items() if name in hosts and hosts[name].get("boot") != seen.boot}
    for name, instance in list(instances.items()):
        if instance["host"] in booted and instance["seen"] == "running":
            instances.put(name, {**instance, "waits": True, "rebooted": True})  # if it is stopped, nobody meant that
    for name in cluster.hosts:
        record = _seen(cluster, name, hosts.get(name) or new_host()) if name in cluster.seen else hosts.get(name)
        if record and name in cluster.degraded and record["state"] == "down":
            record = {**record, "state": "maintenance"}  # it has power again
        if record:
            hosts.put(name, _declared(cluster, name, record))
    _compare_pools(cluster)


def _compare_pools(cluster: Cluster) -> None:
    hosts, now = cluster.snapshot.hosts, {name: seen.pools for name, seen in cluster.seen.items()}
    earlier = {name: record.get("pools", {}) for name, record in hosts.items()}
    used = {record["facts"].get("storage", "local") for record in cluster.snapshot.instances.values()}
    cluster.lacking_pools = pools.lacking(now, earlier, used)
    for name, kept in pools.to_keep(now, earlier, cluster.lacking_pools).items():
        observed = hosts[name]["observed"].copy()
        if lacks := cluster.lacking_pools.get(name):
            withdrawn = {offer for pool in lacks for offer in now[name][pool]["offers"]}
            observed["storage"] = [pool for pool in observed.get("storage", ()) if pool not in lacks]
            observed["offers"] = [offer for offer in observed.get("offers", ()) if offer not in withdrawn]
        if kept or earlier[name] or lacks:
            hosts.put(name, {**hosts[name], "observed": observed, "pools": kept})


def record_of(cluster: Cluster, name: str) -> HostRecord:
    """Also of a host of the inventory that has never answered."""
    return cluster.snapshot.hosts.get(name) or _declared(cluster, name, new_host())


def set_state(cluster: Cluster, name: str, state: str) -> None:
    if cluster.snapshot.hosts.put(name, {**record_of(cluster, name), "state": state}):
        cluster.progress.changed = True


def may_hold_stale(cluster: Cluster, name: str, uuid: str) -> None:
    record = record_of(cluster, name)
    cluster.snapshot.hosts.put(name, {**record, "stale": sorted({*record["stale"], uuid})})


def keep_unheard_tokens(cluster: Cluster, name: str, stamp: StampRecord | None) -> None:
    """A claim may have reached a host that then fell silent, and the ledger forgets tokens long before it returns."""
    record = cluster.snapshot.hosts[name]
    if stamp and stamp["token"] == cluster.token:
        cluster.snapshot.hosts.put(name, {**record, "token": cluster.token, "unheard": []})
    elif record["token"] and not record.get("unheard"):
        since = [token for token in present(cluster.identity).issued if token["number"] > record["token"]["number"]]
        cluster.snapshot.hosts.put(name, {**record, "unheard": since})


def unheard_tokens(cluster: Cluster, name: str) -> list[Token]:
    return cluster.snapshot.hosts[name].get("unheard", []) if name in cluster.snapshot.hosts else []


def was_vouched_for(cluster: Cluster, name: str) -> bool:
    """The ledger cannot know its stamp: it was off while adopt rebuilt the ledger, or its record is damaged."""
    hosts = cluster.snapshot.hosts
    return name in hosts.damaged or (name in hosts and hosts[name]["token"] is None and hosts[name]["state"] != "up")


def _seen(cluster: Cluster, name: str, record: HostRecord) -> HostRecord:
    seen = cluster.seen[name]
    observed = cast(HostFacts, {key: value for key, value in seen.facts.items() if value or value == 0})
    return {
        **record,
        "id": seen.stamp["host_id"] if seen.stamp else record["id"],
        "token": seen.stamp["token"] if seen.stamp else None,
        "unheard": [],
        "boot": seen.boot,
        # It is no longer known to be off, and takes nothing until it is restored.
        "state": "maintenance" if record["state"] == "down" else record["state"],
        "observed": {**observed, "unmanaged": record["observed"].get("unmanaged", {})},
    }


def _declared(cluster: Cluster, name: str, record: HostRecord) -> HostRecord:
    others = [entry for entry in record["declared"] if entry[0] != cluster.inventory]
    record = {**record, "declared": [*others, [cluster.inventory, cluster.hosts[name].keys]]}
    fleet_records.check_host({**record["observed"], **declared_keys(record)}, f"quorate_host[{name}]")
    return record
