"""A bounded history of who ran what, and what moved. It is what remains of the journal once its steps are done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import cast

from ..planning.plan import PlannedStep
from .formats import VERSION
from .shapes import HistoryEntry, JobReport, StoredEntry

MAX_JOBS = 100
MAX_STEPS = 200
MAX_STEPS_OF_A_JOB = 100


def entry_of(report: JobReport, finished: str) -> HistoryEntry:
    """Every step is counted, and the first ones are listed."""
    holder, done = report["holder"], report["done"]
    return {
        "job": report["job"],
        "complete": report["complete"],
        "changed": report["changed"],
        "inventory": holder.get("inventory"),
        "user": holder.get("user"),
        "controller": holder.get("controller"),
        "awx_job": holder.get("awx_job"),
        "started": holder.get("started"),
        "finished": finished,
        "counts": dict(Counter(step["action"] for step in done)),
        "steps": [_listed(step) for step in done[:MAX_STEPS_OF_A_JOB]],
        "unplaced": len(report["unplaced"]),
    }


def changes(stored: Mapping[str, StoredEntry], entry: HistoryEntry) -> dict[str, StoredEntry | None]:
    """What to write to add the entry and drop the oldest. A job on a timer must not crowd out those that did work."""
    if entry["complete"] and not entry["changed"]:
        return {}
    names = sorted(stored, reverse=True)
    if names and not entry["changed"] and _timeless(stored[names[0]]) == _timeless(entry):
        return {names[0]: {"version": VERSION, **entry}}
    changed: dict[str, StoredEntry | None] = {f"{int(names[0]) + 1 if names else 1:012}": {"version": VERSION, **entry}}
    steps = len(entry["steps"])
    for jobs, name in enumerate(names, start=2):
        steps += len(stored[name]["steps"])
        if jobs > MAX_JOBS or steps > MAX_STEPS:
            changed[name] = None
    return changed


def newest_first(stored: Mapping[str, StoredEntry]) -> list[HistoryEntry]:
    return [cast(HistoryEntry, _without(stored[name], "version")) for name in sorted(stored, reverse=True)]


def _listed(step: PlannedStep) -> PlannedStep:
    return {
        "action": step["action"],
        "instance": step["instance"],
        "source": step.get("source"),
        "target": step.get("target"),
    }


def _timeless(entry: HistoryEntry) -> dict[str, object]:
    return _without(entry, "version", "started", "finished", "awx_job", "controller")


def _without(entry: HistoryEntry, *keys: str) -> dict[str, object]:
    return {key: value for key, value in entry.items() if key not in keys}
