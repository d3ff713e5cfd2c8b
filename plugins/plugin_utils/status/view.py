"""All that the page says, as plain values for its template."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..fleet.model import Fleet
from ..planning.plan import PlannedStep
from ..words import abridged, counted
from . import course
from .content import Content
from .details import Wording
from .figures import loads_of
from .findings import Finding, by_kind, kind_of
from .groups import group_rows
from .racks import Drawing, View
from .shapes import HistoryEntry, Refused
from .totals import totals_of

LARGE = 60  # hosts; a larger fleet gets a map above its racks

_TYPED = re.compile(r"(quorate[._][\w.=]*\w|virsh [\w-]+)")  # every second part of a split is code
_DONE = {"create": "created", "delete": "deleted", "migrate": "migrated", "restart": "restarted", "resize": "resized"}
_DONE |= {"rebuild": "rebuilt", "start": "started", "stop": "stopped", "update": "updated"}
_DONE |= {"move_disks": "moved to another pool"}
_WOULD = {"done": "would succeed", "refused": "would be refused", "failed": "would fail"}
_WOULD |= {"half done": "would not finish"}

_Waves = list[tuple[list[PlannedStep], list[str]]]


def page_view(fleet: Fleet, content: Content) -> View:
    plan, loads = content.plan, loads_of(fleet)
    waves = course.waves_of(plan) if plan else []
    unplaced: Sequence[Refused] = course.unplaced_of(plan) if plan else content.unplaced
    taken = [] if content.job.get("outcome") == "refused" else waves
    stays = course.stays_of(fleet, [steps for steps, __ in taken], content.requests)
    label = "Left undone" if plan else "Last refused"
    remarks = {entry["instance"]: (label, entry["reason"]) for entry in unplaced}
    drawing = Drawing(fleet, stays, content, remarks)
    left = [_line(entry["instance"], entry["reason"], "instance", drawing) for entry in unplaced]
    return {
        "headline": counted(len(content.findings), "finding") if content.findings else "no findings",
        "large": len(loads) > LARGE,
        "totals": totals_of(loads, stays, content, drawing.faults),
        "kinds": [_kind(name, some, drawing) for name, some in by_kind(content.findings).items()],
        "plan": _plan(content, waves, unplaced, left) if plan else None,
        "unplaced": [] if plan else left,
        "notes": [_TYPED.split(note) for note in content.notes],
        "racks": drawing.racks(loads),
        "groups": group_rows(fleet, stays, drawing),
        "history": [_job(entry) for entry in content.history],
    }


def _kind(name: str, findings: list[Finding], drawing: Drawing) -> View:
    kind = kind_of(name)
    lines = [
        _line(finding["subject"], finding["message"], drawing.faults.about(finding), drawing) for finding in findings
    ]
    return {"title": kind.title, "fix": _TYPED.split(kind.fix), "findings": lines}


def _line(subject: str, message: str, about: str, drawing: Drawing) -> View:
    """The message, cut around its subject, which comes first if the message lacks it."""
    cuts = (message[:at] for at in range(len(message)) if message.startswith(subject, at))
    before = next((cut for cut in cuts if _stands_alone(cut, message[len(cut) + len(subject) :])), None)
    return {
        "before": before or "",
        "subject": subject,
        "after": f": {message}" if before is None else message[len(before) + len(subject) :],
        "anchor": drawing.anchors.get(about, {}).get(subject),
        "number": drawing.numbers.get(subject) if about == "instance" else None,
    }


def _stands_alone(before: str, after: str) -> bool:
    return before[-1:] in ("", " ") and after[:1] in ("", " ", ",", ":", ";")


def _plan(content: Content, waves: _Waves, unplaced: Sequence[Refused], left: list[View]) -> View:
    job = content.job
    outcome = job.get("outcome", "half done" if unplaced else "done")
    count, target = sum(len(steps) for steps, __ in waves), job.get("target", [])
    of_instances = {f"{entry['instance']}: {entry['reason']}" for entry in unplaced}
    problems = [{"before": reason, "subject": ""} for reason in job.get("reasons", ()) if reason not in of_instances]
    return {
        "job": job.get("job", "plan"),
        "target": _target(target, len(target), job.get("destination", [])),
        "verdict": _WOULD[outcome],
        "complete": outcome == "done",
        "refused": outcome == "refused",
        "reasons": [*problems, *left],
        "summary": f"{counted(count, 'step')} in {counted(len(waves), 'wave')}" if waves else "no steps",
        "waves": [
            {
                "steps": [_worded(step, content.wording) for step in steps],
                "note": counted(len(steps), "step") + (f", to empty {', '.join(batch)}" if batch else ""),
            }
            for steps, batch in waves
        ],
    }


def _worded(step: PlannedStep, wording: Wording) -> View:
    verb, remark = wording(step)
    return {**step, "action": verb, "remark": remark}


def _target(names: list[str], count: int, destination: list[str]) -> str:
    """Such as `db1, db2 to kvm3`. Only the first of `count` names may be at hand."""
    first = names[:8]
    more = f" and {count - len(first):,} more" if count > len(first) else ""
    return ", ".join(first) + more + (f" to {abridged(destination)}" if destination else "")


def _job(entry: HistoryEntry) -> View:
    did = [f"{count:,} {_DONE.get(action, action)}" for action, count in sorted(entry["counts"].items())]
    if entry["unplaced"] and entry["outcome"] != "refused":
        did.append(f"{entry['unplaced']:,} left undone")
    phrases = {"user": "{}", "controller": "on {}", "inventory": "with {}", "awx_job": "as AWX job {}"}
    named = entry["target"]
    is_untouched = not entry["changed"] and entry["outcome"] != "failed"  # a step that failed may have done a part
    return {
        **entry,
        "target": None if named is None else _target(named, entry["target_count"], entry["destination"]),
        "who": " ".join(phrase.format(entry.get(key)) for key, phrase in phrases.items() if entry.get(key)),
        "did": ", ".join(did) or ("nothing changed" if is_untouched else "no step"),
        "unlisted": sum(entry["counts"].values()) - len(entry["steps"]),
        "more_reasons": entry["reason_count"] - len(entry["reasons"]),
    }
