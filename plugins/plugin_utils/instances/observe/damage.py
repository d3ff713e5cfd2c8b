"""What stands in for a damaged record of the ledger, and how adopt writes it anew."""

from __future__ import annotations

from collections.abc import Iterable

from ...engine.job import Job
from ...state.records import new_host
from ...state.snapshot import Damage
from .. import calls
from ..cluster import Cluster
from . import rebuilding, reconcile


def add_stand_ins(cluster: Cluster) -> None:
    """So that the instance still counts on its host and in its groups. None of this is written."""
    snapshot = cluster.snapshot
    for name in snapshot.hosts.damaged:
        snapshot.hosts.put(name, {**new_host(), "state": "maintenance"})  # it may have been drained
    if not (snapshot.instances.damaged or snapshot.groups.damaged):
        return
    copies, recorded = reconcile.all_copies(cluster), {record["uuid"] for record in snapshot.instances.values()}
    marks = {uuid: mark for uuid, found in copies.items() if (mark := rebuilding.newest_mark(cluster, found))}

    def age(uuid: str) -> tuple[int, bool]:
        """A clone carries its original's mark under another name."""
        return marks[uuid]["token"], any(one["name"] == marks[uuid]["name"] for one in copies[uuid].values())

    for uuid in sorted(marks, key=age):
        mark = marks[uuid]
        if mark["name"] in snapshot.instances.damaged and uuid not in recorded:
            snapshot.instances.put(mark["name"], rebuilding.record_from(cluster, uuid, mark, copies[uuid]))
        for name in mark["groups"].keys() & snapshot.groups.damaged.keys():
            snapshot.groups.put(name, mark["groups"][name])


def check_definitions(cluster: Cluster, names: Iterable[str]) -> bool:
    """Read the kept definitions of these instances. Returns whether that has shown further damage."""
    snapshot, before = cluster.snapshot, len(cluster.snapshot.damaged_definitions)
    snapshot.definitions(cluster.ledger, {name: snapshot.instances[name] for name in names})
    return len(snapshot.damaged_definitions) > before


def repair(cluster: Cluster) -> Job[None]:
    """A record that nothing stands in for goes, unless a host that is off may have its guest."""
    snapshot, progress = cluster.snapshot, cluster.progress
    check_definitions(cluster, snapshot.instances)
    for name in snapshot.hosts.damaged.keys() & cluster.seen.keys():
        snapshot.hosts.put(name, {**snapshot.hosts[name], "state": "up"})
    for records in snapshot.tables.values():
        for name, damage in list(records.damaged.items()):
            if cluster.silent and records is snapshot.instances and name not in records:
                continue
            records.repaired(name)
            progress.changed = True
            progress.note(_told(damage, "written anew" if name in records else "dropped, as no host has it"))
    homes = {snapshot.instances[name]["host"] for name in snapshot.damaged_definitions}
    yield from calls.observe(cluster, "read definitions again", homes & cluster.seen.keys())
    for name, damage in list(snapshot.damaged_definitions.items()):
        record = snapshot.instances[name]
        if guest := cluster.guest_of(record):
            snapshot.instances.put(name, reconcile.observed(cluster, {**record, "digest": None}, record["host"], guest))
            del snapshot.damaged_definitions[name]
            progress.changed = True
            progress.note(_told(damage, "written anew"))


def _told(damage: Damage, fate: str) -> str:
    return f"The damaged record of {damage.name} in the ledger's {damage.table} is {fate}."
