"""What a run says at its end: what moved where, what did not and why, and what to do next."""

from __future__ import annotations

from collections import defaultdict

from ..words import counted, listed
from . import ending
from .cluster import Run
from .execute.waves import describe
from .observe import view

MAX_LINES = 200
MAX_HOSTS_SHOWN = 12
MAX_INSTANCES_SHOWN = 60


def headline(run: Run) -> str:
    progress = run.progress
    if not run.job.writes:
        outcome = "done" if ending.is_complete(run) else "failed"
    elif ending.is_complete(run):
        outcome = "nothing to do" if not progress.changed else "would succeed" if run.check else "done"
    elif not ending.has_failed(run):
        outcome = f"{'would be ' if run.check else ''}done in part, as allowed"
    elif run.check:
        outcome = "would not finish"
    else:
        outcome = "not finished" if progress.changed else "refused, and nothing changed"
    return f"{run.job.name}{' --check' if run.check else ''}: {outcome}"


def reasons(run: Run) -> list[str]:
    return [*run.progress.problems, *(f"{entry['instance']}: {entry['reason']}" for entry in run.progress.unplaced)]


def lines(run: Run) -> list[str]:
    progress = run.progress
    planned = progress.plan["waves"] if progress.plan and not progress.refused else []
    steps = [
        f"wave {number}: {describe(step)}"
        for number, wave in enumerate(planned if run.check else progress.waves, start=1)
        for step in wave
    ]
    waived = {*progress.waived, *(progress.plan["waived"] if run.check and progress.plan else ())}
    notes = [*progress.notes, *([f"Left more broken, as waived: {listed(waived)}."] if waived else [])]
    sections = {
        "Would do" if run.check else "Done": _cut(steps),
        "Not done" if run.job.writes else "Failed": reasons(run),
        "Notes": _cut([*notes, *_warnings(run)]),
        "Where things are": _whereabouts(run),
        "Next": _advice(run),
    }
    body = [line for title, some in sections.items() if some for line in (f"{title}:", *(f"  {one}" for one in some))]
    return [headline(run), *run.job.shown(), *body]


def _cut(some: list[str]) -> list[str]:
    return some if len(some) <= MAX_LINES else [*some[:MAX_LINES], f"and {len(some) - MAX_LINES} more"]


def _warnings(run: Run) -> list[str]:
    if not (run.surveyed and run.job.writes):
        return []
    explained = {entry["instance"] for entry in run.progress.unplaced}
    silent = [host for host in sorted(run.silent) if view.host_state(run, host) == "unknown"]
    stale = [host for host in sorted(run.sightings) if run.books.hosts.get(host, {}).get("stale")]
    return [
        *(f"{host} does not answer, so it keeps what it has and takes nothing: {run.silent[host]}" for host in silent),
        *(
            f"{host} does not have the shared pool {pool}, so it takes no instance there: {reason}."
            for host, pools in sorted(run.lacking_pools.items())
            for pool, reason in pools.items()
        ),
        *(
            f"{host} cannot tell whether it has {need}, so it counts as lacking that: {reason}."
            for host, seen in sorted(run.sightings.items())
            for need, reason in seen.unreadable.items()
        ),
        *(f"{host} has stale definitions, and takes nothing until restore removes them." for host in stale),
        *(
            f"{name}: {trouble.message}."
            for name, trouble in run.troubles.items()
            if name not in explained and trouble.kind != "running_twice"
        ),
    ]


def _whereabouts(run: Run) -> list[str]:
    """For a fleet that is small enough to take in at a glance."""
    hosts, instances = view.host_names(run), run.books.instances
    if not (run.surveyed and run.job.writes) or len(hosts) > MAX_HOSTS_SHOWN or len(instances) > MAX_INSTANCES_SHOWN:
        return []
    on_host = defaultdict(list)
    for name, record in sorted(instances.items()):
        on_host[record["host"]].append(name if record["seen"] == "running" else f"{name} (stopped)")
    width = max(map(len, hosts))
    return [f"{host:<{width}}  {view.host_state(run, host):<11}  {', '.join(on_host[host]) or '-'}" for host in hosts]


def _advice(run: Run) -> list[str]:
    progress = run.progress
    advice = run.job.advice(run)
    if progress.refused and progress.plan and (steps := sum(map(len, progress.plan["waves"]))):
        advice.append(f"To take the {counted(steps, 'step')} that can be taken, add -e quorate_allow_partial=true")
    if any(cause.startswith("group:") for entry in progress.unplaced for cause in entry["rejected"]):
        advice.append("To let a group's rule give way for this run, add -e quorate_waive=GROUP")
    return advice
