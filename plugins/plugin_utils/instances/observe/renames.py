"""A host is known by its stamp, so the ledger follows when the inventory renames it."""

from __future__ import annotations

from collections.abc import Callable

from ....module_utils.errors import InputError
from ...state.records import InstanceRecord
from ..cluster import Cluster


def follow(cluster: Cluster) -> None:
    snapshot, answering = cluster.snapshot, _by_stamp(cluster)
    renamed = {old: new for old, one in snapshot.hosts.items() if (new := answering.get(one["id"] or "", old)) != old}
    if not renamed:
        return

    def new_name(host: str) -> str:
        return renamed.get(host, host)

    moved = {new: snapshot.hosts[old] for old, new in renamed.items()}
    for name in [*renamed, *moved]:
        snapshot.hosts.put(name, moved.get(name))
    for name, record in list(snapshot.instances.items()):
        snapshot.instances.put(name, _with_new_names(record, new_name))
    for name, step in list(snapshot.steps.items()):
        source, target = (host and new_name(host) for host in (step["source"], step["target"]))
        after = _with_new_names(step["after"], new_name)
        snapshot.steps.put(name, {**step, "source": source, "target": target, "after": after})
    for key, run in list(snapshot.runs.items()):
        lists = (run["hosts"], run["done"], run["batch"], run["closed"])
        hosts, done, batch, closed = (list(map(new_name, names)) for names in lists)
        snapshot.runs.put(key, {**run, "hosts": hosts, "done": done, "batch": batch, "closed": closed})
    for old, new in renamed.items():
        cluster.progress.note(f"The host that was called {old} is now called {new}.")


def _by_stamp(cluster: Cluster) -> dict[str, str]:
    answering: dict[str, str] = {}
    for name, seen in sorted(cluster.seen.items()):
        if seen.stamp and (twin := answering.setdefault(seen.stamp["host_id"], name)) != name:
            raise InputError(
                "quorate_hosts",
                f"{twin} and {name} hold the same stamp, so they are one host or a copy of one; list it once,"
                f" give each its own quorate_state_dir, or remove a copy's {cluster.hosts[name].state_dir}/stamp.json",
            )
    return answering


def _with_new_names(record: InstanceRecord, new_name: Callable[[str], str]) -> InstanceRecord:
    keys = dict(record["keys"])
    keys.update({key: list(map(new_name, keys[key])) for key in ("hosts", "home") if key in keys})
    if "near" in keys:
        keys["near"] = new_name(keys["near"])
    returns_to = list(map(new_name, record["returns_to"]))
    record = {**record, "host": new_name(record["host"]), "returns_to": returns_to, "keys": keys}
    if "old_disks_on" in record:
        record["old_disks_on"] = list(map(new_name, record["old_disks_on"]))
    return record
