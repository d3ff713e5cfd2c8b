"""Rebuilds a lost or outdated ledger from the marks on the guests. The highest token tells the truth."""

from __future__ import annotations

from ....module_utils.host.protocol import Mark
from ...state.records import InstanceRecord, new_instance
from ...words import counted, listed
from ..cluster import Cluster
from . import reconcile
from .reconcile import Copies, token_of


def read_marks(cluster: Cluster) -> None:
    snapshot, copies = cluster.snapshot, reconcile.all_copies(cluster)
    for name, step in list(snapshot.steps.items()):
        if any(token_of(guest) > step["mark"]["token"] for guest in copies.get(step["uuid"], {}).values()):
            snapshot.steps.put(name, None)  # from an old backup, and long since settled
    names = {record["uuid"]: name for name, record in snapshot.instances.items()}
    passed_over = {step["uuid"] for step in snapshot.steps.values()}
    passed_over.update(uuid for record in snapshot.hosts.values() for uuid in record["stale"] if uuid not in names)
    marks = {
        uuid: mark
        for uuid, found in copies.items()
        if uuid not in passed_over and (mark := newest_mark(cluster, found))
    }
    # A clone carries its original's mark under another name. So does a renamed guest, but this ledger would know it.
    renamed = {
        uuid for uuid, mark in marks.items() if all(one["name"] != mark["name"] for one in copies[uuid].values())
    }
    clones = {
        uuid for uuid in renamed - names.keys() if cluster.identity and marks[uuid]["ledger"] == cluster.identity.id
    }
    recovered = []
    for uuid in sorted(marks.keys() - clones, key=lambda uuid: (-marks[uuid]["token"], uuid in renamed, uuid)):
        mark = marks[uuid]
        rivals = [
            snapshot.instances[name] for name in (names.get(uuid, ""), mark["name"]) if name in snapshot.instances
        ]
        if all(mark["token"] > rival["token"] for rival in rivals):
            _recover(cluster, uuid, mark, copies[uuid], names.get(uuid))
            recovered.append(mark["name"])
    if recovered:
        cluster.progress.changed = True
        cluster.progress.note(f"Recovered from the hosts: {counted(len(recovered), 'instance')} ({listed(recovered)}).")


def newest_mark(cluster: Cluster, copies: Copies) -> Mark | None:
    marks = [
        mark for guest in copies.values() if (mark := guest["mark"]) and mark.get("cluster") == cluster.ledger.cluster
    ]
    return max(marks, key=lambda mark: (mark["token"], mark["serial"]), default=None)


def record_from(cluster: Cluster, uuid: str, mark: Mark, copies: Copies, digest: str | None = None) -> InstanceRecord:
    host = max(copies, key=lambda host: (copies[host]["state"] == "running", copies[host]["mark"] == mark))
    record: InstanceRecord = {
        **new_instance(uuid, host, mark["inventory"]),
        "token": mark["token"],
        "state": mark["state"],
        "returns_to": mark["returns_to"],
        "keys": mark["instance"],
        "digest": digest,
    }
    return reconcile.observed(cluster, record, host, copies[host])


def _recover(cluster: Cluster, uuid: str, mark: Mark, copies: Copies, old_name: str | None) -> None:
    snapshot, digest = cluster.snapshot, None
    if old_name and old_name in snapshot.instances and snapshot.instances[old_name]["uuid"] == uuid:
        digest = snapshot.instances[old_name]["digest"]
        snapshot.instances.put(old_name, None)
    if mark["name"] in snapshot.instances:
        snapshot.drop_instance(mark["name"])
    snapshot.instances.put(mark["name"], record_from(cluster, uuid, mark, copies, digest))
    for name, group in mark["groups"].items():
        if name not in snapshot.groups:
            snapshot.groups.put(name, group)
