"""Plans the start of instances where they are. A stopped instance has kept its capacity, so only order matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from ...planning.plan import Plan
from ...words import listed
from ..cluster import Cluster
from ..observe import view
from ..progress import plan_of, step_in_place, unplaced


def own(cluster: Cluster, names: Iterable[str]) -> list[str]:
    """Those that this run may start. It says which others stay stopped."""
    records = {name: cluster.snapshot.instances[name] for name in names}
    if foreign := [
        name for name, record in records.items() if not cluster.owns(record) and record["seen"] == "stopped"
    ]:
        cluster.progress.note(
            f"Of other inventories, so left stopped without quorate_all_inventories: {listed(foreign)}."
        )
    return [name for name, record in records.items() if cluster.owns(record)]


def plan(cluster: Cluster, names: Iterable[str], assume_awake: Collection[str] = ()) -> Plan:
    """A wave for each priority, highest first."""
    by_priority, unstarted = defaultdict(list), []
    for name in sorted(names):
        record = cluster.snapshot.instances[name]
        host = record["host"]
        if name in cluster.progress.failures or (host in cluster.seen and record["seen"] == "running"):
            continue
        if name in cluster.blockers:
            unstarted.append(unplaced(name, cluster.blockers[name].message))
        elif host not in cluster.seen and host not in assume_awake:
            unstarted.append(unplaced(name, view.why_out_of_reach(cluster, host)))
        else:
            by_priority[record["keys"].get("priority", 0)].append(step_in_place("start", name, host))
    return plan_of([by_priority[priority] for priority in sorted(by_priority, reverse=True)], unstarted)
