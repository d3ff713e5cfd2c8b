"""A bounded history of who ran what, and what moved. It is what remains of the journal once its steps are done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from .formats import VERSION

Record = dict[str, Any]

MAX_JOBS = 100
MAX_STEPS = 200
MAX_STEPS_OF_A_JOB = 100

_WHO = ("inventory", "user", "controller", "awx_job")
_STEP = ("action", "instance", "source", "target")


def entry_of(report: Record, finished: str) -> Record:
    """Every step is counted, and the first ones are listed."""
    holder, done = report["holder"], report["done"]
    return {
        "job": report["job"],
        "complete": report["complete"],
        "changed": report["changed"],
        **{key: holder.get(key) for key in (*_WHO, "started")},
        "finished": finished,
        "counts": dict(Counter(step["action"] for step in done)),
        "steps": [{key: step.get(key) for key in _STEP} for step in done[:MAX_STEPS_OF_A_JOB]],
        "unplaced": len(report["unplaced"]),
    }


def changes(stored: Mapping[str, Record], entry: Record) -> dict[str, Record | None]:
    """What to write to add the entry and drop the oldest. A job on a timer must not crowd out those that did work."""
    if entry["complete"] and not entry["changed"]:
        return {}
    names = sorted(stored, reverse=True)
    if names and not entry["changed"] and _timeless(stored[names[0]]) == _timeless(entry):
        return {names[0]: {"version": VERSION, **entry}}
    changed: dict[str, Record | None] = {f"{int(names[0]) + 1 if names else 1:012}": {"version": VERSION, **entry}}
    steps = len(entry["steps"])
    for jobs, name in enumerate(names, start=2):
        steps += len(stored[name]["steps"])
        if jobs > MAX_JOBS or steps > MAX_STEPS:
            changed[name] = None
    return changed


def newest_first(stored: Mapping[str, Record]) -> list[Record]:
    return [_without(stored[name], "version") for name in sorted(stored, reverse=True)]


def _timeless(entry: Record) -> Record:
    return _without(entry, "version", "started", "finished", "awx_job", "controller")


def _without(entry: Record, *keys: str) -> Record:
    return {key: value for key, value in entry.items() if key not in keys}
