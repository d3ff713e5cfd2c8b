"""Says of each instance that is meant to outlive its host whether it would, and what to do if not."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...planning import api
from ...planning.planners.outlook import Barred
from ...planning.rules.constraints import CONSTRAINTS, Rejection
from ...state.records import InstanceRecord, PlainFleet, is_recreated, is_restartable
from ...status.findings import Finding, finding
from ...words import listed
from ..cluster import Cluster
from . import view

_POLICY = {one.key for one in CONSTRAINTS if one.is_policy}


class Outlook(NamedTuple):
    findings: list[Finding]  # with those of the audit
    obstacles: dict[str, str | None]  # of each instance that is meant to outlive its host; None if it would


def assess(cluster: Cluster, fleet: PlainFleet) -> Outlook:
    records = {name: record for name, record in cluster.snapshot.instances.items() if _is_meant_to(record)}
    own = {name: reason for name, record in records.items() if (reason := _own_obstacle(cluster, record))}
    entries = [{**entry, **view.needs_to_recreate(cluster, entry["name"])} for entry in fleet["instances"]]
    outlook = api.outlook({**fleet, "instances": entries}, cluster.options.planner["spare_for"], own)
    obstacles = {name: _in_words(cluster, records[name], barred) for name, barred in outlook.barred.items()} | own
    found = [
        finding("not_restartable", name, f"{name} would not outlive {records[name]['host']}: {obstacle}")
        for name, obstacle in obstacles.items()
    ]
    closed = {entry["name"] for entry in fleet["hosts"] if entry["state"] != "up"}
    hard = {group["name"] for group in fleet["groups"] if not group["policy"].startswith("soft")}
    for name, is_confined in outlook.without_room.items():
        obstacles[name] = _why_no_host(cluster.snapshot.instances[name], is_confined, hard, closed)
    for name, record in records.items():
        if name not in obstacles and view.host_state(cluster, record["host"]) == "down":
            obstacles[name] = view.why_out_of_reach(cluster, record["host"])
    confined = sorted((name for name, is_confined in outlook.without_room.items() if is_confined), reverse=True)
    causes = {cluster.snapshot.instances[name]["host"]: f"{name}: {obstacles[name]}" for name in confined}
    audit = [_with_cause(one, causes, closed) for one in outlook.findings]
    held = {name: blocker.message for name, blocker in cluster.blockers.items() if name not in cluster.in_progress}
    return Outlook([*audit, *found], {name: obstacles.get(name) or held.get(name) for name in records})


def _with_cause(found: Finding, causes: Mapping[str, str], closed: set[str]) -> Finding:
    """So that nobody buys a host for want of one that is only drained."""
    others = closed - {found["subject"]}
    cause = causes.get(found["subject"]) or (others and f"Out of service: {listed(others)}")
    is_telling = cause and found["kind"] == "no_spare_capacity"
    return {**found, "message": f"{found['message']}. {cause}"} if is_telling else found


def _why_no_host(record: InstanceRecord, is_confined: bool, hard: set[str], closed: set[str]) -> str:
    cause = "no host that would be left has room for it"
    if is_confined and (groups := hard.intersection(record["keys"].get("groups", ()))):
        cause = f"as a member of {listed(groups)}, it may go to no other host that is in service"
    elif is_confined:
        cause = "no other host that may take it is in service"
    return f"{cause} (out of service: {listed(others)})" if (others := closed - {record["host"]}) else cause


def _is_meant_to(record: InstanceRecord) -> bool:
    return is_restartable(record) or record["keys"].get("on_failure") == "restart"


def _own_obstacle(cluster: Cluster, record: InstanceRecord) -> str | None:
    if not is_restartable(record):
        guest = cluster.guest_of(record)
        disks = listed(item["path"] for item in guest["cargo"] if item["kind"] in ("disk", "seed")) if guest else ""
        cause = f"only its host has {disks}" if disks else record.get("immovable", "its storage is local")
        return f"{cause}; move that to a shared pool, or set on_failure: ignore"
    if (hardware := record.get("host_hardware")) and not is_recreated(record):
        return f"{hardware}; detach that, or set on_failure: ignore"
    if record.get("autostarts"):
        return "its autostart is on, so its host would boot a second copy; run quorate.cluster.adopt to switch that off"
    return None


def _in_words(cluster: Cluster, record: InstanceRecord, barred: Barred) -> str:
    guest = cluster.guest_of(record)
    media = {f"path:{path}" for path in guest.get("media", ())} if guest else set()
    lacks = " and ".join(rejection.about(1) for rejection in barred.rejections)
    fixes = dict.fromkeys(_fix(rejection, media) for rejection in barred.rejections)
    return f"no other host would take it ({barred.host} {lacks}); {' and '.join(fixes)}"


def _fix(rejection: Rejection, media: set[str]) -> str:
    if rejection.cause in media:
        return "eject its CD, or keep the image in a shared pool"
    if rejection.cause in _POLICY:
        return f"let its key `{rejection.cause}` allow another host"
    return "give another host what it lacks"
