"""A bounded history of who ran what, and what moved. It is what remains of the journal once its steps are done."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import cast

from ..planning.plan import PlannedStep
from .formats import VERSION
from .shapes import HistoryEntry, JobReport, Outcome, StoredEntry

MAX_JOBS = 100
MAX_JOBS_WITHOUT_CHANGE = 50
MAX_STEPS = 200
MAX_STEPS_OF_A_JOB = 100
MAX_NAMES = 20
MAX_REASONS = 3
MAX_REASON = 500

_SAME_IN_A_REPEAT = ("job", "outcome", "user", "inventory", "digest")


def outcome_of(complete: bool, changed: bool, refused: bool = False, tried: bool = False) -> Outcome:
    """`refused`: its plan was. `tried`: it began a step."""
    if complete:
        return "done"
    if not tried and (refused or not changed):
        return "refused"
    return "half done" if changed else "failed"


def entry_of(report: JobReport, finished: str) -> StoredEntry:
    """Every step, target and reason is counted, and the first ones are listed."""
    holder, done = report["holder"], report["done"]
    target, destination, reasons = report.get("target", []), report.get("destination", []), report.get("reasons", [])
    whole = json.dumps([sorted(target), sorted(destination), sorted(reasons)])
    return {
        "version": VERSION,
        "job": report["job"],
        "target": target[:MAX_NAMES],
        "target_count": len(target),
        "destination": destination[:MAX_NAMES],
        "outcome": report.get("outcome") or outcome_of(report["complete"], report["changed"]),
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
        "reasons": [_cut(reason) for reason in reasons[:MAX_REASONS]],
        "reason_count": len(reasons),
        "times": 1,
        "first_finished": finished,
        "digest": hashlib.sha256(whole.encode()).hexdigest()[:16],
    }


def changes(stored: Mapping[str, StoredEntry], entry: StoredEntry) -> dict[str, StoredEntry | None]:
    """What to write to add the entry and drop the oldest. A job on a timer must not crowd out those that did work."""
    if entry["complete"] and not entry["changed"]:
        return {}
    names = sorted(stored, reverse=True)
    new_name, dropped = f"{int(names[0]) + 1 if names else 1:012}", []
    if repeated := _repeated(stored, names, entry):
        earlier = _completed(stored[repeated])
        entry = {**entry, "times": earlier["times"] + 1, "first_finished": earlier["first_finished"]}
        names.remove(repeated)
        dropped.append(repeated)
    dropped += _beyond_limits({new_name: entry, **{name: stored[name] for name in names}})
    return {new_name: entry, **dict.fromkeys(dropped)}


def newest_first(stored: Mapping[str, StoredEntry]) -> list[HistoryEntry]:
    return [_completed(stored[name]) for name in sorted(stored, reverse=True)]


def _repeated(stored: Mapping[str, StoredEntry], names: list[str], entry: StoredEntry) -> str | None:
    """The entry of the same refusal, if nothing has changed since."""
    since_a_change = () if entry["changed"] else takewhile(lambda name: not stored[name]["changed"], names)
    same = (name for name in since_a_change if all(stored[name].get(k) == entry.get(k) for k in _SAME_IN_A_REPEAT))
    return next(same, None)


def _beyond_limits(entries: Mapping[str, StoredEntry]) -> Iterator[str]:
    """`entries` are newest first."""
    jobs = without_change = steps = 0
    for name, entry in entries.items():
        without_change += not entry["changed"]
        if not entry["changed"] and without_change > MAX_JOBS_WITHOUT_CHANGE:
            yield name
            continue
        jobs, steps = jobs + 1, steps + len(entry["steps"])
        if jobs > MAX_JOBS or steps > MAX_STEPS:
            yield name


def _completed(entry: StoredEntry) -> HistoryEntry:
    """With the keys that the first release did not store. It did not say what a job's target was, so that is None."""
    lacking: dict[str, object] = {
        "target": None,
        "target_count": 0,
        "destination": [],
        "outcome": outcome_of(entry["complete"], entry["changed"]),
        "reasons": [],
        "reason_count": 0,
        "times": 1,
        "first_finished": entry["finished"],
    }
    return cast(HistoryEntry, lacking | {key: one for key, one in entry.items() if key not in ("version", "digest")})


def _listed(step: PlannedStep) -> PlannedStep:
    return {
        "action": step["action"],
        "instance": step["instance"],
        "source": step.get("source"),
        "target": step.get("target"),
    }


def _cut(reason: str) -> str:
    return reason if len(reason) <= MAX_REASON else f"{reason[: MAX_REASON - 3]}..."
