"""The shapes of the ledger's records, and the fleet that they describe.

hosts[name]       id, state, token, boot, observed, declared [[inventory, keys]], stale [uuid],
                  strangers {name: [address]}, unheard [token], hook_due (after_restore has yet to succeed),
                  pools {name: {folder, identity, inode, clock}}
instances[name]   uuid, host, inventory, token, state (wanted), seen, waits, autostarts, returns_to, keys, facts,
                  addresses, digest, old_disks_on [host], immovable (why), host_hardware (why no other host can run it)
groups[name]      id, keys, inventory
quotas[project]   keys, inventory
definitions[uuid] text
steps[instance]   see steps.py
runs[name]        how far a rolling run has come

An instance `waits` if a drain or a reboot stopped it, and not its owner.
"""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..fleet.model import RESOURCES, Instance

Record = dict[str, Any]
Tables = Mapping[str, Mapping[str, Record]]

FLEET_TABLES = ("hosts", "instances", "groups", "quotas")
# What a host reports about a guest overrules what anyone asked for.
MEASURED = (*RESOURCES, "storage")


def fleet_of(tables: Tables) -> Record:
    """The plain fleet, as the last job that held the lease saw it."""
    return {
        "hosts": [host_entry(name, record) for name, record in tables["hosts"].items()],
        "groups": [{"name": name, **record["keys"]} for name, record in tables["groups"].items()],
        "instances": [instance_entry(name, record) for name, record in tables["instances"].items()],
        "quotas": {project: record["keys"] for project, record in tables["quotas"].items()},
    }


def new_host() -> Record:
    return {"id": None, "state": "up", "token": None, "observed": {}, "declared": [], "stale": [], "strangers": {}}


def declared_keys(host: Record) -> Record:
    """Of inventories that give one key, the one that ran last decides."""
    return {key: value for _inventory, keys in host["declared"] for key, value in keys.items()}


def host_entry(name: str, record: Record) -> Record:
    observed, declared = record["observed"], declared_keys(record)
    # A host that has never answered has no size, but the fleet needs one.
    entry = {"name": name, "vcpus": 1, "memory_mb": declared.get("reserved_memory_mb") or 1, **observed, **declared}
    entry["offers"] = sorted({*observed.get("offers", ()), *declared.get("offers", ())})
    entry["state"] = record["state"]
    if record["state"] == "up" and (record["stale"] or declared.get("state", "up") != "up"):
        entry["state"] = "maintenance"
    return entry


def new_instance(guest_uuid: str, host: str, inventory: str | None) -> Record:
    where: Record = {"uuid": guest_uuid, "host": host, "inventory": inventory, "token": 0, "returns_to": []}
    what: Record = {"keys": {}, "facts": {}, "addresses": [], "digest": None}
    return {**where, "state": "running", "seen": "running", "waits": False, **what}


def facts_of(guest: Record) -> Record:
    facts = {key: guest[key] for key in (*MEASURED, "arch", "needs") if guest[key]}
    if guest["cpu_features"]:  # as a list of some 80 words, they would take most of a snapshot's time and memory
        facts["cpu_features"] = ",".join(guest["cpu_features"])
    if guest["immovable"] or guest["cold_only"]:
        facts["move"] = "never" if guest["immovable"] else "cold"
    return facts


def policy_of(request: Mapping[str, Any]) -> Record:
    """The keys of a request that are kept. Cloud-init's data may hold secrets, so it is not."""
    keys = {key: value for key, value in request.items() if key not in (*MEASURED, "state")}
    if "spec" in keys:
        keys["spec"] = {key: value for key, value in keys["spec"].items() if key != "cloud_init"}
    return keys


def instance_entry(name: str, record: Record) -> Record:
    keys, facts = record["keys"], record["facts"]
    entry = {"name": name, "host": record["host"], "state": record["seen"], **keys, **facts}
    entry.pop("spec", None)
    if "cpu_features" in facts:
        entry["cpu_features"] = list(_features(facts["cpu_features"], *keys.get("cpu_features", ())))
    if "needs" in keys and "needs" in facts:
        entry["needs"] = sorted({*keys["needs"], *facts["needs"]})
    if keys.get("move") == "never":
        entry["move"] = "never"
    elif record.get("immovable"):
        entry["immovable"] = record["immovable"]
    return entry


@lru_cache(maxsize=1024)
def _features(observed: str, *asked: str) -> tuple[str, ...]:
    return tuple(sorted({*observed.split(","), *asked}))


def is_restartable(record: Record) -> bool:
    storage, policy = record["facts"].get("storage", "local"), record["keys"].get("on_failure")
    return Instance("", 0, 0, storage=storage, on_failure=policy).restartable


def group_record(keys: Record, inventory: str | None, earlier: Record | None = None) -> Record:
    """`inventory` declared it; None if server_group made it. A group keeps its id for life."""
    return {"id": earlier["id"] if earlier else str(uuid.uuid4()), "keys": keys, "inventory": inventory}
