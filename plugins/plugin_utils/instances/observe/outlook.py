"""Says of each instance that is meant to outlive its host whether it would, and what to do if not."""

from __future__ import annotations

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
    obstacles |= dict.fromkeys(outlook.without_room, "no host that would be left has room for it")
    held = {name: blocker.message for name, blocker in cluster.blockers.items() if name not in cluster.in_progress}
    return Outlook([*outlook.findings, *found], {name: obstacles.get(name) or held.get(name) for name in records})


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
