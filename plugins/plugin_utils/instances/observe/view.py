"""The fleet that a run plans for: the books, the inventory's rules, and what it has just seen."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.host.protocol import Keys
from ....module_utils.values import MAX_NAME_LENGTH
from ...coordinates.measuring.table import stored_coordinates
from ...state.records import Entry, InstanceRecord, PlainFleet, host_entry, instance_entry, is_recreated, is_restartable
from .. import shared_rules
from ..cluster import Cluster
from . import host_records, moves

COPIES_PROJECT = "(copies)"


def host_names(cluster: Cluster) -> list[str]:
    return sorted({*cluster.hosts, *cluster.snapshot.hosts})


def host_state(cluster: Cluster, name: str) -> str:
    return host(cluster, name)["state"]


def host(cluster: Cluster, name: str) -> Entry:
    entry = host_entry(name, host_records.record_of(cluster, name))
    if name not in cluster.seen and entry["state"] != "down":
        entry["state"] = "unknown"
    entry["offers"] += [f"path:{image}" for image in cluster.declared.downloads]  # it fetches those that it lacks
    return entry


def why_out_of_reach(cluster: Cluster, host: str) -> str:
    """For an instance on a host that was not seen."""
    if host in cluster.degraded:
        return f"its host {host} {cluster.why_unseen(host)}; repair that host"
    if host_state(cluster, host) == "down":
        return f"its host {host} is down; restore that host, or run quorate.cluster.evacuate on it"
    return f"its host {host} does not answer; bring it back, or run quorate.cluster.evacuate on it if it is dead"


def as_it_is(cluster: Cluster) -> PlainFleet:
    """For people to read. Nothing in it is held, and each instance is in it once."""
    groups, quotas = shared_rules.merged(cluster)
    return {
        "hosts": [host(cluster, name) for name in host_names(cluster)],
        "groups": [{"name": name, **record["keys"]} for name, record in sorted(groups.items())],
        "instances": [instance_entry(name, record) for name, record in sorted(cluster.snapshot.instances.items())],
        "quotas": {project: record["keys"] for project, record in quotas.items()},
    }


def for_planning(cluster: Cluster, assume_fenced: Collection[str] = ()) -> PlainFleet:
    fleet = as_it_is(cluster)
    fenced = {*cluster.fenced, *assume_fenced}
    for entry in fleet["hosts"]:
        if entry["name"] in fenced:
            entry["state"] = "down"
    down = {entry["name"] for entry in fleet["hosts"] if entry["state"] == "down"}
    for entry in fleet["instances"]:
        record = cluster.snapshot.instances[entry["name"]]
        if reason := _hold(cluster, entry["name"], record, down, fenced):
            entry["held"] = reason
        elif hosts := hosts_left(cluster, entry["name"], entry):
            entry["hosts"] = hosts
        if entry["host"] in down:
            entry.update(needs_to_recreate(cluster, entry["name"]))
            entry.pop("hugepages_mb", None)  # it is built anew, perhaps in ordinary memory
    moves.add_limits(cluster, fleet)
    fleet["instances"] += second_places(cluster, {group["name"]: group["policy"] for group in fleet["groups"]})
    asking = (*fleet["instances"], *cluster.declared.requests.values())
    if cluster.identity and any("near" in instance for instance in asking):
        fleet["coordinates"] = stored_coordinates(cluster.ledger)
    return fleet


def needs_to_recreate(cluster: Cluster, name: str) -> Entry:
    """The key to add to an instance that is built anew when its host is lost."""
    record = cluster.snapshot.instances[name]
    if not is_recreated(record):
        return {}
    built = cluster.declared.provider.needs({**record["keys"], **record["facts"]})
    return {"needs": sorted({*instance_entry(name, record).get("needs", ()), *built})}


def hosts_left(cluster: Cluster, name: str, instance: Keys) -> list[str] | None:
    """The allowed hosts without those on which its step has failed. None if it has not; empty if none is left."""
    failure = cluster.progress.failures.get(name)
    if failure is None:
        return None
    allowed = instance.get("hosts") or host_names(cluster)
    return [] if failure.final else [host for host in allowed if host not in failure.failed_on]


def _hold(cluster: Cluster, name: str, record: InstanceRecord, down: set[str], fenced: set[str]) -> str | None:
    host = record["host"]
    blocker = cluster.blockers.get(name)
    if blocker and not (blocker.unseen and fenced.issuperset(blocker.unseen)):
        return blocker.message
    if hosts_left(cluster, name, record["keys"]) == []:
        return str(cluster.progress.failures[name])
    if (host in down or host in cluster.degraded) and host not in fenced:
        return why_out_of_reach(cluster, host)
    if host in fenced and record.get("autostarts") and is_restartable(record) and name not in cluster.options.confirm:
        return (
            f"its autostart was last seen on, so a boot of {host} would start a second copy; make sure that {host}"
            f" cannot start it, and run again with quorate_confirm={name}"
        )
    restarts = is_restartable(record) and not is_recreated(record)
    if host in fenced and record.get("host_hardware") and restarts and name not in cluster.options.confirm:
        return (
            f"{record['host_hardware']}; to give it whatever its new host has at the same address, run again with"
            f" quorate_confirm={name}"
        )
    if name in cluster.faulty_selectors and host not in down:  # a rescue goes ahead
        return cluster.faulty_selectors[name]
    if not cluster.owns(record) and host not in fenced:
        return (
            f"it belongs to the inventory {record['inventory']}; run the job from that one,"
            " or set quorate_all_inventories=true"
        )
    return None


def second_places(cluster: Cluster, policies: dict[str, str]) -> list[Entry]:
    """An instance in flight, or seen twice, counts on both hosts, for capacity and for anti-affinity."""
    places = []
    for name, blocker in sorted(cluster.blockers.items()):
        recorded, step = cluster.snapshot.instances.get(name), cluster.snapshot.steps.get(name)
        if not (record := recorded or (step["after"] if step else None)):
            continue  # its record is damaged
        entry = instance_entry(name, record)
        if not recorded:
            places.append({**entry, "held": blocker.message})
        apart = [group for group in entry.get("groups", ()) if policies.get(group, "").endswith("anti-affinity")]
        for host in set(blocker.also_on) - {entry["host"]}:
            alias = f"{name[: MAX_NAME_LENGTH // 2 - 4]} (on {host[: MAX_NAME_LENGTH // 2 - 4]})"
            second = {"name": alias, "host": host, "groups": apart, "project": COPIES_PROJECT}
            places.append({**entry, **second, "held": blocker.message})
    return places
