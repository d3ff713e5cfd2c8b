"""What a run says at its end: what moved where, what did not and why, and what to do next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..engine.result import Result
from ..words import counted, listed
from .cluster import Cluster
from .execute.wording import describe
from .observe import host_records, states, view
from .progress import steps_of

MAX_LINES = 200
MAX_REASONS = 50
MAX_HOSTS_SHOWN = 12
MAX_INSTANCES_SHOWN = 60


def result_of(cluster: Cluster) -> Result:
    progress = cluster.progress
    plan = progress.plan if cluster.check or progress.refused else progress.plan and progress.as_done()
    return Result(
        job=cluster.context.job,
        complete=progress.is_complete,
        changed=progress.changed,
        summary=_lines(cluster),
        reason=" | ".join(_reasons(cluster)[:MAX_REASONS]) if _has_failed(cluster) else None,
        notes=_notes(cluster),
        problems=progress.problems,
        details={**({"plan": plan} if plan else {}), **progress.details},
    )


def _has_failed(cluster: Cluster) -> bool:
    """A partial result that the user allowed is no failure; a step that went wrong is one."""
    progress = cluster.progress
    allowed = cluster.options.allow_partial and not (progress.problems or progress.failures or progress.refused)
    return not (progress.is_complete or allowed)


def _headline(cluster: Cluster) -> str:
    progress = cluster.progress
    if not cluster.acts:
        outcome = "done" if cluster.progress.is_complete else "failed"
    elif cluster.progress.is_complete:
        outcome = "nothing to do" if not progress.changed else "would succeed" if cluster.check else "done"
    elif not _has_failed(cluster):
        outcome = f"{'would be ' if cluster.check else ''}done in part, as allowed"
    elif cluster.check:
        outcome = "would not finish"
    else:
        outcome = "not finished" if progress.changed else "failed" if progress.tried else "refused, and nothing changed"
    return f"{cluster.context.job}{' --check' if cluster.check else ''}: {outcome}"


def _reasons(cluster: Cluster) -> list[str]:
    return [
        *cluster.progress.problems,
        *(f"{entry['instance']}: {entry['reason']}" for entry in cluster.progress.unplaced),
    ]


def notes_and_waivers(cluster: Cluster) -> list[str]:
    progress = cluster.progress
    waived = {*progress.waived, *(progress.plan["waived"] if cluster.check and progress.plan else ())}
    return [*_notes(cluster), *([f"Left more broken, as waived: {listed(waived)}."] if waived else [])]


def _lines(cluster: Cluster) -> list[str]:
    sections = {
        "Would do" if cluster.check else "Done": cut(steps(cluster)),
        "Not done" if cluster.acts else "Failed": _reasons(cluster),
        "Notes": cut([*notes_and_waivers(cluster), *_warnings(cluster)]),
        "Where things are": whereabouts(cluster),
        "Next": _advice(cluster),
    }
    body = [line for title, some in sections.items() if some for line in (f"{title}:", *(f"  {one}" for one in some))]
    return [_headline(cluster), *cluster.progress.shown, *body]


def steps(cluster: Cluster) -> list[str]:
    progress = cluster.progress
    planned = progress.plan["waves"] if progress.plan and not progress.refused else []
    return [
        f"wave {number}: {describe(cluster, step) if cluster.check else progress.described[number, step['instance']]}"
        for number, wave in enumerate(planned if cluster.check else progress.waves, start=1)
        for step in wave
    ]


def cut(some: list[str]) -> list[str]:
    return some if len(some) <= MAX_LINES else [*some[:MAX_LINES], f"and {len(some) - MAX_LINES} more"]


def _notes(cluster: Cluster) -> list[str]:
    return [*cluster.progress.notes, *_side_effects(cluster)]


def _side_effects(cluster: Cluster) -> Iterator[str]:
    progress = cluster.progress
    if progress.booted_anew:
        yield f"Stopped in a move, and booted anew: {listed(progress.booted_anew)}."
    if progress.autostart_off:
        yield (
            f"Autostart {'would go' if cluster.check else 'is switched'} off, since a host that boots after a failover"
            f" would start a second copy: {listed(progress.autostart_off)}. After a reboot, run quorate.cluster.start."
        )


def _warnings(cluster: Cluster) -> list[str]:
    if not (cluster.is_discovered and cluster.acts):
        return []
    explained = {entry["instance"] for entry in cluster.progress.unplaced}
    silent = [host for host in sorted(cluster.silent) if view.host_state(cluster, host) == "unknown"]
    stale = [host for host in sorted(cluster.seen) if host_records.record_of(cluster, host)["stale"]]
    return [
        *(
            f"{host} {'is degraded' if host in cluster.degraded else 'does not answer'}, so it keeps what it has and"
            f" takes nothing: {cluster.silent[host]}"
            for host in silent
        ),
        *(
            f"{host} does not have the shared pool {pool}, so it takes no instance there: {reason}."
            for host, pools in sorted(cluster.lacking_pools.items())
            for pool, reason in pools.items()
        ),
        *(
            f"{host} cannot tell whether it has {need}, so it counts as lacking that: {reason}."
            for host, seen in sorted(cluster.seen.items())
            for need, reason in seen.unreadable.items()
        ),
        *(
            f"A record is damaged: {one.advice}."
            for one in cluster.snapshot.damage()
            if one.name not in cluster.blockers
        ),
        *_sick_guests(cluster, explained),
        *(f"{host} has stale definitions, and takes nothing until restore removes them." for host in stale),
        *(
            f"{name}: {blocker.message}."
            for name, blocker in cluster.blockers.items()
            if name not in explained and blocker.kind != "running_twice"
        ),
    ]


def _sick_guests(cluster: Cluster, explained: set[str]) -> Iterator[str]:
    """So that "done" is not read as "all is well"."""
    plan = cluster.progress.plan
    foreseen = {step["instance"] for step in steps_of(plan)} if plan and cluster.check else set()
    sick = [
        f"{name} ({now.label})"
        for name, record in cluster.snapshot.instances.items()
        if record["host"] in cluster.seen and name not in explained and name not in foreseen
        if states.fault_of(cluster, record, now := states.state_of(cluster, record))
    ]
    if sick:
        yield f"Should run, and does not: {listed(sick)}. quorate.cluster.status says more."


def whereabouts(cluster: Cluster) -> list[str]:
    """For a fleet that is small enough to take in at a glance."""
    hosts, instances = view.host_names(cluster), cluster.snapshot.instances
    if (
        not (cluster.is_discovered and cluster.acts)
        or len(hosts) > MAX_HOSTS_SHOWN
        or len(instances) > MAX_INSTANCES_SHOWN
    ):
        return []
    on_host = defaultdict(list)
    for name, record in sorted(instances.items()):
        if name in cluster.snapshot.steps:
            on_host[record["host"]].append(f"{name} ({cluster.snapshot.steps[name]['action']} unfinished)")
        else:
            now = states.state_of(cluster, record)
            state = now.label if now.is_frozen else "stopped" if record["seen"] == "stopped" else now.state
            on_host[record["host"]].append(name if state in ("running", "unknown") else f"{name} ({state})")
    width = max(map(len, hosts))
    shown = {host: "degraded" if host in cluster.degraded else view.host_state(cluster, host) for host in hosts}
    return [f"{host:<{width}}  {shown[host]:<11}  {', '.join(on_host[host]) or '-'}" for host in hosts]


def _advice(cluster: Cluster) -> list[str]:
    progress = cluster.progress
    advice = list(progress.advice)
    if closed := [host for host in progress.drained if host_records.record_of(cluster, host)["state"] != "up"]:
        when = "Fix the cause and drain again; or, to give up" if _has_failed(cluster) else "When the work is done"
        advice.append(f"{when}, run quorate.cluster.restore -e quorate_target={','.join(closed)}")
    if progress.refused and progress.plan and (count := sum(map(len, progress.plan["waves"]))):
        advice.append(f"To take the {counted(count, 'step')} that can be taken, add -e quorate_allow_partial=true")
    if any(cause.startswith("group:") for entry in progress.unplaced for cause in entry["rejected"]):
        advice.append("To let a group's rule give way for this run, add -e quorate_waive=GROUP")
    return advice
