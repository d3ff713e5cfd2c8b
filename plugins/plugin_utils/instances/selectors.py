"""Checks a job's selectors against the hosts of all inventories.

A fault in this inventory refuses the job. One that only the ledger holds must not: it may be another inventory's, and
`place` has to run to correct it.
"""

from __future__ import annotations

from ..config import table
from ..fleet import Group, Host, Keys
from ..fleet.selectors.check import INSTANCE_KEYS, Selectors
from .cluster import Cluster
from .shared_rules import DECLARING

_ANY_SIZE: Keys = {"vcpus": 1, "memory_mb": 1}  # a host may not have been seen yet


def check(cluster: Cluster) -> None:
    own = Selectors(Host(name, **(_ANY_SIZE | host.keys)) for name, host in cluster.hosts.items())
    for __, error in own.twins(table.HOST.name):
        raise error
    selectors = Selectors(_host(cluster, name) for name in sorted({*cluster.hosts, *cluster.snapshot.hosts}))
    for hosts, error in selectors.twins(table.HOST.name):
        if cluster.context.job in DECLARING and hosts & cluster.hosts.keys():
            raise error
        cluster.progress.note(f"With what the ledger has of other hosts or inventories, {error}.")
    for name, keys in cluster.declared.groups.items():
        selectors.check_scope(Group(name, **keys), table.GROUPS.name)
    for name, request in cluster.declared.requests.items():
        for key in INSTANCE_KEYS if request.get("state") != "absent" else ():
            selectors.check(key, request.get(key), f"{table.INSTANCES.name}[{name}]")
    _check_recorded(cluster, selectors)


def _host(cluster: Cluster, name: str) -> Host:
    """As it will be once this run has recorded it."""
    record, own = cluster.snapshot.hosts.get(name), cluster.hosts.get(name)
    keys: Keys = {**_ANY_SIZE, **(record["observed"] if record else {})}
    for inventory, declared in record["declared"] if record else ():
        keys.update(declared if not own or inventory != cluster.inventory else {})
    return Host(name, **{**keys, **(own.keys if own else {})})


def _check_recorded(cluster: Cluster, selectors: Selectors) -> None:
    for name, group in cluster.snapshot.groups.items():
        if name not in cluster.declared.groups and (fault := selectors.fault_of_scope(Group(name, **group["keys"]))):
            cluster.progress.note(f"The group {name} has no effect, as {fault}")
    cluster.faulty_selectors = {}
    for name, record in cluster.snapshot.instances.items():
        where, asked = record["keys"].get("where"), cluster.declared.requests.get(name, {})
        is_replaced = cluster.context.job == "place" and ("where" in asked or asked.get("state") == "absent")
        if where and not is_replaced and (fault := selectors.fault_of("where", where)):
            cluster.faulty_selectors[name] = f"its recorded where {fault} (correct its request, and run place)"
            cluster.progress.note(f"{name}: {cluster.faulty_selectors[name]}.")
