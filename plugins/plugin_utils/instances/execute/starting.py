"""Plans the start of instances where they are. A stopped instance has kept its capacity, so only order matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from ...state.records import Record
from ...words import listed
from ..cluster import Run
from ..progress import step_in_place, unplaced


def own(run: Run, names: Iterable[str]) -> list[str]:
    """Those that this run may start. It says which others stay stopped."""
    records = {name: run.books.instances[name] for name in names}
    if foreign := [name for name, record in records.items() if not run.owns(record) and record["seen"] == "stopped"]:
        run.progress.note(f"Of other inventories, so left stopped without quorate_all_inventories: {listed(foreign)}.")
    return [name for name, record in records.items() if run.owns(record)]


def plan(run: Run, names: Iterable[str], assume_awake: Collection[str] = ()) -> tuple[list[list[Record]], list[Record]]:
    """A wave for each priority, highest first; and those that cannot be started, with why."""
    by_priority, unstarted = defaultdict(list), []
    for name in sorted(names):
        record = run.books.instances[name]
        host = record["host"]
        if name in run.progress.failures or (host in run.sightings and record["seen"] == "running"):
            continue
        if name in run.troubles:
            unstarted.append(unplaced(name, run.troubles[name].message))
        elif host not in run.sightings and host not in assume_awake:
            mend = "bring it back, or run quorate.cluster.evacuate on it if it is dead"
            unstarted.append(unplaced(name, f"its host {host} does not answer; {mend}"))
        else:
            by_priority[record["keys"].get("priority", 0)].append(step_in_place("start", name, host))
    return [by_priority[priority] for priority in sorted(by_priority, reverse=True)], unstarted
