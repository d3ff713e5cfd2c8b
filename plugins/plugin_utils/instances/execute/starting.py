"""Plans the start of instances where they are. A stopped instance has kept its capacity, so only order matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from ...planning.plan import Plan
from ...state.records import InstanceRecord
from ...words import listed
from ..cluster import Cluster
from ..observe import states, view
from ..progress import plan_of, step_in_place, unplaced


def is_idle(cluster: Cluster, record: InstanceRecord) -> bool:
    return record["seen"] == "stopped" or states.state_of(cluster, record).is_frozen


def runs(cluster: Cluster, name: str) -> bool:
    """Its host has shown it at work."""
    record = cluster.snapshot.instances.get(name)
    return record is not None and record["seen"] == "running" and states.state_of(cluster, record).state == "running"


def own(cluster: Cluster, names: Iterable[str]) -> list[str]:
    """Those that this run may start. It says which others stay stopped."""
    records = {name: cluster.snapshot.instances[name] for name in names}
    if foreign := [name for name, record in records.items() if not cluster.owns(record) and is_idle(cluster, record)]:
        cluster.progress.note(
            f"Of other inventories, so left stopped without quorate_all_inventories: {listed(foreign)}."
        )
    return [name for name, record in records.items() if cluster.owns(record)]


def plan(cluster: Cluster, names: Iterable[str], assume_awake: Collection[str] = (), revive: bool = False) -> Plan:
    """A wave for each priority, highest first. With `revive`, also of those that are paused or have panicked."""
    by_priority, unstarted = defaultdict(list), []
    for name in sorted(names):
        record = cluster.snapshot.instances[name]
        host = record["host"]
        is_up = host in cluster.seen and record["seen"] == "running"
        if name in cluster.progress.failures or (is_up and not (revive and states.state_of(cluster, record).is_frozen)):
            continue
        if name in cluster.blockers:
            unstarted.append(unplaced(name, cluster.blockers[name].message))
        elif host not in cluster.seen and host not in assume_awake:
            unstarted.append(unplaced(name, view.why_out_of_reach(cluster, host)))
        else:
            by_priority[record["keys"].get("priority", 0)].append(step_in_place("start", name, host))
    return plan_of([by_priority[priority] for priority in sorted(by_priority, reverse=True)], unstarted)
