"""What a person's run and the service's must agree on, or the service would heal some other cluster, or none."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from ...module_utils.errors import InputError
from ..config import table
from ..config.identity import inventory_names
from ..config.variables import Variables
from ..engine.job import Play
from ..state.connect import locate

# Not resolved: a checkout may be linked into a folder of collections.
COLLECTION = Path(os.path.abspath(__file__)).parents[3]

# These often hold a lookup of the environment, and would fail only in an emergency.
WITH_SECRETS = (table.FENCE.name, table.ETCD.name, table.MASTER.name)


def cluster_hosts(play: Play) -> dict[str, Variables]:
    """The first is the one whose variables speak for the cluster."""
    names = dict.fromkeys([*play.members(table.HOSTS_GROUP), *play.members(table.VOTERS_GROUP)])
    if not names:
        problem = f"the groups {table.HOSTS_GROUP} and {table.VOTERS_GROUP} are missing or empty"
        raise InputError("inventory", f"{problem}; put your hosts in them, and check -i")
    return {name: play.variables_of(name) for name in names}


def identity_of(hosts: dict[str, Variables]) -> dict[str, str]:
    first = next(iter(hosts.values()))
    found = {
        "hosts": _digest([first.members(group) for group in (table.HOSTS_GROUP, table.VOTERS_GROUP)]),
        table.CLUSTER.name: table.CLUSTER.read(first),
        "collection": str(COLLECTION.resolve()),
        **{name: _digest([_value(host, name) for host in hosts.values()]) for name in WITH_SECRETS},
    }
    if first.members(table.HOSTS_GROUP):
        names = inventory_names(first)
        root = names.repository and names.repository.root  # clones are one inventory, wherever they came from
        found |= {"ledger": str(locate(first)), "inventory's name": f"{names.path}@{root}" if root else names.name}
    return found


def _value(host: Variables, name: str) -> object:
    try:
        return host.get(name)
    except InputError:  # the jobs that need it will say so
        return None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
