"""All that the page says, as plain values for its template."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ..fleet.model import Fleet, Group, Keys
from ..master.election.verdict import Verdict
from ..planning.plan import Plan, PlannedStep, RollingPlan
from ..words import counted
from . import course
from .figures import Load, loads_of, total_use
from .findings import Finding, by_kind, kind_of
from .racks import Drawing, View
from .shapes import HistoryEntry, Refused

LARGE = 60  # hosts; a larger fleet gets a map above its racks

_TYPED = re.compile(r"(quorate[._][\w.=]*\w|virsh \w+)")  # every second part of a split is code
_DONE = {"create": "created", "delete": "deleted", "migrate": "migrated", "restart": "restarted", "resize": "resized"}
_DONE |= {"rebuild": "rebuilt", "start": "started", "stop": "stopped", "update": "updated"}


def page_view(
    fleet: Fleet,
    findings: Sequence[Finding],
    history: Sequence[HistoryEntry],
    plan: Plan | RollingPlan | None,
    requests: Mapping[str, Keys],
    masters: Mapping[str, Verdict],
    unplaced: Sequence[Refused],
) -> View:
    loads = loads_of(fleet)
    waves = course.waves_of(plan) if plan else []
    drawing = Drawing(fleet, course.stays_of(fleet, [steps for steps, __ in waves], requests), findings)
    return {
        "headline": counted(len(findings), "finding") if findings else "no findings",
        "large": len(loads) > LARGE,
        "totals": [*_totals(loads), *(_master(name, verdict) for name, verdict in masters.items())],
        "kinds": [_kind(name, some, drawing) for name, some in by_kind(findings).items()],
        "plan": _plan(waves) if plan else None,
        "unplaced": [
            _line(entry["instance"], entry["reason"], drawing.anchors["instance"])
            for entry in (course.unplaced_of(plan) if plan else unplaced)
        ],
        "racks": drawing.racks(loads),
        "groups": _groups(fleet, drawing),
        "history": [_job(entry) for entry in history],
    }


def _totals(loads: list[Load]) -> list[View]:
    hosts = Counter(load.host.state for load in loads)
    instances = Counter(load.state_of(instance) for load in loads for instance in load.instances)
    uses = total_use(loads)
    return [
        {"label": "Hosts", "value": f"{len(loads):,}", "note": _unusual(hosts, "up")},
        {"label": "Instances", "value": f"{instances.total():,}", "note": _unusual(instances, "running")},
        *(
            {"label": label, "value": use.short, "note": f"of {use.limit}" if use.limit else "assigned"}
            for label, use in (("Memory", uses["memory_mb"]), ("vCPUs", uses["vcpus"]), ("Disk", uses["disk_gb"]))
        ),
    ]


def _unusual(states: Counter[str], usual: str) -> str:
    others = [f"{count:,} {state}" for state, count in sorted(states.items()) if state != usual]
    return ", ".join(others) or (f"all {usual}" if states else "")


def _master(name: str, verdict: Verdict) -> View:
    label = "Master" if name in ("", "default") else f"Master of {name}"
    note = verdict["outcome"].replace("_", " ") + (f", {len(verdict['silent'])} silent" if verdict["silent"] else "")
    return {"label": label, "value": verdict["master"] or "none", "note": note}


def _kind(name: str, findings: list[Finding], drawing: Drawing) -> View:
    kind = kind_of(name)
    anchors = drawing.anchors.get(kind.about, {})
    lines = [_line(finding["subject"], finding["message"], anchors) for finding in findings]
    return {"title": kind.title, "fix": _TYPED.split(kind.fix), "findings": lines}


def _line(subject: str, message: str, anchors: Mapping[str, str]) -> View:
    """The message, cut around its subject, which comes first if the message lacks it."""
    cuts = (message[:at] for at in range(len(message)) if message.startswith(subject, at))
    before = next((cut for cut in cuts if _stands_alone(cut, message[len(cut) + len(subject) :])), None)
    after = f": {message}" if before is None else message[len(before) + len(subject) :]
    return {"before": before or "", "subject": subject, "after": after, "anchor": anchors.get(subject)}


def _stands_alone(before: str, after: str) -> bool:
    return before[-1:] in ("", " ") and after[:1] in ("", " ", ",", ":", ";")


def _plan(waves: list[tuple[list[PlannedStep], list[str]]]) -> View:
    count = sum(len(steps) for steps, __ in waves)
    return {
        "summary": f"{counted(count, 'step')} in {counted(len(waves), 'wave')}" if waves else "no steps",
        "waves": [
            {"steps": steps, "note": counted(len(steps), "step") + (f", to empty {', '.join(batch)}" if batch else "")}
            for steps, batch in waves
        ],
    }


def _groups(fleet: Fleet, drawing: Drawing) -> list[View]:
    rows = []
    for name, anchor in drawing.anchors["group"].items():
        group_rule, faulty = fleet.groups.get(name), ("group", name) in drawing.faults
        rows.append(
            {
                "name": name,
                "anchor": anchor,
                "policy": _policy(group_rule) if group_rule else "none",
                "faulty": faulty,
                "verdict": _verdict(group_rule, faulty),
                "members": drawing.members[name],
            }
        )
    return sorted(rows, key=lambda row: not row["faulty"])


def _policy(group: Group) -> str:
    limit = f", {group.max_per_scope} to a {group.scope}" if group.max_per_scope > 1 else ""
    return group.policy + (limit or ("" if group.scope == "host" else f" by {group.scope}"))


def _verdict(group: Group | None, faulty: bool) -> str:
    if group is None:
        return "! unknown"
    return "! broken" if faulty else "holds" if group.hard else "best effort"


def _job(entry: HistoryEntry) -> View:
    did = [f"{count:,} {_DONE.get(action, action)}" for action, count in sorted(entry["counts"].items())]
    if entry["unplaced"]:
        did.append(f"{entry['unplaced']:,} left undone")
    phrases = {"user": "{}", "controller": "on {}", "inventory": "with {}", "awx_job": "as AWX job {}"}
    return {
        **entry,
        "who": " ".join(phrase.format(entry.get(key)) for key, phrase in phrases.items() if entry.get(key)),
        "did": ", ".join(did) or "no step",
        "unlisted": sum(entry["counts"].values()) - len(entry["steps"]),
    }
