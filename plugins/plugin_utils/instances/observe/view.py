"""The fleet that a run plans for: the books, the inventory's rules, and what it has just seen."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.providers.needs import needs_of
from ....module_utils.values import MAX_NAME_LENGTH
from ...coordinates.measuring.table import stored_coordinates
from ...state.records import Record, host_entry, instance_entry, is_restartable
from .. import shared_rules
from ..cluster import Run
from . import host_records, moves

COPIES_PROJECT = "(copies)"


def host_names(run: Run) -> list[str]:
    return sorted({*run.hosts, *run.books.hosts})


def host_state(run: Run, name: str) -> str:
    return host(run, name)["state"]


def host(run: Run, name: str) -> Record:
    entry = host_entry(name, host_records.record_of(run, name))
    if name not in run.sightings and entry["state"] != "down":
        entry["state"] = "unknown"
    return entry


def as_it_is(run: Run) -> Record:
    """For people to read. Nothing in it is held, and each instance is in it once."""
    groups, quotas = shared_rules.merged(run)
    return {
        "hosts": [host(run, name) for name in host_names(run)],
        "groups": [{"name": name, **record["keys"]} for name, record in sorted(groups.items())],
        "instances": [instance_entry(name, record) for name, record in sorted(run.books.instances.items())],
        "quotas": {project: record["keys"] for project, record in quotas.items()},
    }


def for_planning(run: Run, assume_fenced: Collection[str] = ()) -> Record:
    fleet = as_it_is(run)
    fenced = {*run.fenced, *assume_fenced}
    for entry in fleet["hosts"]:
        if entry["name"] in fenced:
            entry["state"] = "down"
    down = {entry["name"] for entry in fleet["hosts"] if entry["state"] == "down"}
    for entry in fleet["instances"]:
        record = run.books.instances[entry["name"]]
        if reason := _hold(run, entry["name"], record, down, fenced):
            entry["held"] = reason
        elif hosts := hosts_left(run, entry["name"], entry):
            entry["hosts"] = hosts
        if entry["host"] in down and entry.get("on_failure") == "recreate":
            built = needs_of(run.declared.provider, {**record["keys"], **record["facts"]})
            entry["needs"] = sorted({*entry.get("needs", ()), *built})
    moves.add_limits(run, fleet)
    fleet["instances"] += second_places(run, {group["name"]: group["policy"] for group in fleet["groups"]})
    asking = (*fleet["instances"], *run.declared.requests.values())
    if run.identity and any("near" in instance for instance in asking):
        fleet["coordinates"] = stored_coordinates(run.ledger)
    return fleet


def hosts_left(run: Run, name: str, instance: Record) -> list[str] | None:
    """The allowed hosts without those on which its step has failed. None if it has not; empty if none is left."""
    failure = run.progress.failures.get(name)
    if failure is None:
        return None
    allowed = instance.get("hosts") or host_names(run)
    return [] if failure.final else [host for host in allowed if host not in failure.shunned]


def _hold(run: Run, name: str, record: Record, down: set[str], fenced: set[str]) -> str | None:
    host = record["host"]
    trouble = run.troubles.get(name)
    if trouble and not (trouble.unseen and fenced.issuperset(trouble.unseen)):
        return trouble.message
    if hosts_left(run, name, record["keys"]) == []:
        return str(run.progress.failures[name])
    if host in down and host not in fenced:
        return f"its host {host} is down; restore that host, or run quorate.cluster.evacuate on it"
    if host in fenced and record.get("autostarts") and is_restartable(record) and name not in run.options.confirm:
        return (
            f"its autostart was last seen on, so a boot of {host} would start a second copy; make sure that {host}"
            f" cannot start it, and run again with quorate_confirm={name}"
        )
    restarts = is_restartable(record) and record["keys"].get("on_failure") != "recreate"
    if host in fenced and record.get("host_hardware") and restarts and name not in run.options.confirm:
        return (
            f"{record['host_hardware']}; to give it whatever its new host has at the same address, run again with"
            f" quorate_confirm={name}"
        )
    if not run.owns(record) and not (run.job.saves_all and host in fenced):
        return (
            f"it belongs to the inventory {record['inventory']}; run the job from that one,"
            " or set quorate_all_inventories=true"
        )
    return None


def second_places(run: Run, policies: dict[str, str]) -> list[Record]:
    """An instance in flight, or seen twice, counts on both hosts, for capacity and for anti-affinity."""
    places = []
    for name, trouble in sorted(run.troubles.items()):
        recorded = run.books.instances.get(name)
        entry = instance_entry(name, recorded or run.books.steps[name]["after"])
        if not recorded:
            places.append({**entry, "held": trouble.message})
        apart = [group for group in entry.get("groups", ()) if policies.get(group, "").endswith("anti-affinity")]
        for host in set(trouble.also_on) - {entry["host"]}:
            alias = f"{name[: MAX_NAME_LENGTH // 2 - 4]} (on {host[: MAX_NAME_LENGTH // 2 - 4]})"
            second = {"name": alias, "host": host, "groups": apart, "project": COPIES_PROJECT}
            places.append({**entry, **second, "held": trouble.message})
    return places
