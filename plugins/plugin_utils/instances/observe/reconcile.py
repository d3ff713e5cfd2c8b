"""Hosts are the truth about what runs: brings the records of instances up to date, and finds what is amiss."""

from __future__ import annotations

import time
from collections import defaultdict

from ....module_utils.host.protocol import Guest, HostFacts
from ...state import resources
from ...state.records import InstanceRecord, StepRecord, facts_of
from ...state.snapshot import Damage
from ...words import listed
from ..cluster import Blocker, Cluster
from . import host_records

Copies = dict[str, Guest]  # by host


def reconcile(cluster: Cluster) -> None:
    copies, snapshot = all_copies(cluster), cluster.snapshot
    cluster.blockers = {}
    for name, record in list(snapshot.instances.items()):
        found = copies.get(record["uuid"], {})
        if name not in snapshot.steps:
            _follow(cluster, name, record, found)
    for name, step in snapshot.steps.items():
        cluster.blockers[name] = _open_step(cluster, step)
    names = {record["uuid"]: name for name, record in snapshot.instances.items()}
    in_flight = {step["uuid"] for step in snapshot.steps.values()}
    for host in cluster.seen:
        _sort_guests(cluster, host, names, in_flight)
    _hold_unseen_copies(cluster, names)
    for damage in snapshot.damage():
        if damage.table in ("instances", "steps", "definitions"):
            cluster.blockers[damage.name] = Blocker("record_damaged", _way_out(cluster, damage))


def _way_out(cluster: Cluster, damage: Damage) -> str:
    if cluster.silent and damage.name not in cluster.snapshot.instances:
        return (
            f"{damage}, and no host that answers has it; once {listed(cluster.silent)} is back or forgotten,"
            " run quorate.cluster.adopt"
        )
    return damage.advice


def all_copies(cluster: Cluster) -> dict[str, Copies]:
    copies: dict[str, Copies] = defaultdict(dict)
    for host, seen in sorted(cluster.seen.items()):
        for uuid, guest in seen.guests.items():
            copies[uuid][host] = guest
    return copies


def token_of(guest: Guest) -> int:
    return guest["mark"]["token"] if guest["mark"] else 0


def observed(cluster: Cluster, record: InstanceRecord, host: str, guest: Guest) -> InstanceRecord:
    """The record, for the guest as it is on that host. Keeps its definition, for the day that the host dies."""
    if guest["digest"] != record["digest"] and "definition" in guest:
        cluster.snapshot.keep_definition(record["uuid"], guest["definition"])
        cluster.redefined.update([record["uuid"]] if record["digest"] else [])
        record = {**record, "digest": guest["digest"]}
    running = guest["state"] != "stopped"
    now: InstanceRecord = {
        **record,
        "host": host,
        "facts": facts_of(guest),
        "seen": "running" if running else "stopped",
        "waits": record["waits"] and not running,
        "addresses": guest["addresses"],
        "autostarts": guest["autostart"],
    }
    if not now["waits"]:
        now.pop("rebooted", None)
    if running:
        now.pop("stopped_by", None)
    elif (condition := guest.get("condition")) and condition["reason"] != "unknown":
        now["stopped_by"] = condition["reason"]
    now.pop("immovable", None)
    now.pop("host_hardware", None)
    if reason := guest["immovable"]:
        now["immovable"] = reason
    if reason := guest.get("host_hardware"):
        now["host_hardware"] = reason
    return now


def _follow(cluster: Cluster, name: str, record: InstanceRecord, found: Copies) -> None:
    home = record["host"]
    running = [host for host, guest in found.items() if guest["state"] == "running"]
    if any(guest["state"] == "in_transit" for guest in found.values()):
        message = f"something else is moving it ({listed(found)}); run the job again when that has ended"
        cluster.blockers[name] = Blocker("in_transit", message, tuple(found))
        return
    if len(running) > 1:
        message = f"it runs twice, on {listed(running)}; stop the wrong copy by hand now, as both may write to one disk"
        cluster.blockers[name] = Blocker("running_twice", message, tuple(running))
        host = home if home in running else running[0]
    elif running:
        host = running[0]
    elif home in found or home not in cluster.seen:
        host = home
    else:
        # A stale definition is no stand-in for the guest: its local disks may be old.
        fresh = [host for host, guest in found.items() if token_of(guest) >= record["token"]]
        if not fresh:
            cluster.blockers[name] = Blocker("missing", _missing(name, home))
            cluster.snapshot.instances.put(name, {**record, "seen": "stopped"})
            return
        host = fresh[0]
    if host != home:
        cluster.progress.note(f"{name} was found on {host}, not on {home}; the ledger follows.")
        record = {**record, "moved_at": int(time.time())}
        if home not in cluster.seen:
            host_records.may_hold_stale(cluster, home, record["uuid"])
    if host in found:
        cluster.snapshot.instances.put(name, observed(cluster, record, host, found[host]))


def _missing(name: str, host: str) -> str:
    return (
        f"it is no longer defined on {host}, nor on another host that answers; define it again by hand,"
        f" or drop it with quorate.cluster.forget -e quorate_target={name}"
    )


def _open_step(cluster: Cluster, step: StepRecord) -> Blocker:
    ends = tuple(dict.fromkeys(host for host in (step["source"], step["target"]) if host))
    waiting = [host for host in ends if host not in cluster.seen]
    if waiting:
        way_out = f"bring {listed(waiting)} back, or run quorate.cluster.evacuate on it if it is dead"
        if set(waiting) <= cluster.fenced:
            way_out = (
                f"it may have gone on to {listed(waiting)}, which is off; restore that host, or forget the instance"
            )
    elif step["hooked"]:
        way_out = "a create hook may still be making it; run the job again after quorate_step_timeout"
    else:
        way_out = "run the job again in a moment"
    return Blocker("open_step", f"its {step['action']} on {' and '.join(ends)} is not settled; {way_out}", ends)


def _sort_guests(cluster: Cluster, host: str, names: dict[str, str], in_flight: set[str]) -> None:
    """Into managed ones, stale definitions of those that live elsewhere, and unmanaged ones, which use capacity."""
    record, seen = cluster.snapshot.hosts[host], cluster.seen[host]
    stale, others, disk_gb = [], [], seen.left_disk_gb
    for uuid, guest in seen.guests.items():
        name, is_stopped = names.get(uuid), guest["state"] == "stopped"
        if uuid in in_flight or (name and (cluster.snapshot.instances[name]["host"] == host or not is_stopped)):
            continue
        disk_gb += guest["disk_gb"] if guest["storage"] == "local" else 0
        if name or (uuid in record["stale"] and is_stopped):
            stale.append(uuid)
        else:
            others.append(guest)
    unmanaged = {guest["name"]: guest["addresses"] for guest in others}
    facts: HostFacts = {**record["observed"], "unmanaged": resources.taken_by(others, disk_gb)}
    cluster.snapshot.hosts.put(host, {**record, "stale": sorted(stale), "strangers": unmanaged, "observed": facts})


def _hold_unseen_copies(cluster: Cluster, names: dict[str, str]) -> None:
    """An instance starts only when no host that has a definition of it could be running it unseen."""
    for uuid, hosts in _unseen_holders(cluster).items():
        if uuid in names:
            message = f"the silent host {listed(hosts)} has a definition of it too; bring it back, or evacuate it"
            cluster.blockers.setdefault(names[uuid], Blocker("unseen_copy", message, unseen=tuple(hosts)))


def _unseen_holders(cluster: Cluster) -> dict[str, list[str]]:
    holders = defaultdict(list)
    for host, record in cluster.snapshot.hosts.items():
        if host not in cluster.seen and record["state"] != "down":
            for uuid in record["stale"]:
                holders[uuid].append(host)
    return holders
