"""Shuts the named instances down, and records that they are meant to stay so."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning.plan import Plan
from ...state.records import is_restartable
from ...words import listed
from ..cluster import Cluster
from ..discovery import discover
from ..execute import starting, waves
from ..execute.waves import Goal
from ..masters import Masters
from ..progress import plan_of, step_in_place, steps_of, unplaced
from ..runner import run_job
from .targets import check_instances, require_target, why_untouchable


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        return stop(cluster, require_target(cluster, "the instances to shut down"))

    return run_job(context, job, reads_all_requests=True)


def stop(cluster: Cluster, names: Sequence[str]) -> Job[None]:
    masters = Masters(cluster)
    goal = Goal(partial(_plan, cluster, names), lambda step, record: {**record, "state": "stopped", "waits": False})
    yield from discover(cluster)
    check_instances(cluster, names)
    planned = {step["instance"] for step in steps_of(waves.plan_or_refuse(cluster, goal))}
    yield from masters.do_without(masters.voters_among({name for name in planned if starting.runs(cluster, name)}))
    yield from waves.carry_out(cluster, goal)
    _note_what_would_start(cluster, set(names) - {entry["instance"] for entry in cluster.progress.unplaced})


def _plan(cluster: Cluster, names: Sequence[str]) -> Plan:
    """A wave for each priority, lowest first: the reverse of a start."""
    by_priority, left = defaultdict(list), []
    for name in sorted(set(names) - cluster.progress.failures.keys()):
        if reason := why_untouchable(cluster, name):
            left.append(unplaced(name, reason))
            continue
        record = cluster.snapshot.instances[name]
        if "running" in (record["seen"], record["state"]) or record["waits"]:
            by_priority[record["keys"].get("priority", 0)].append(step_in_place("stop", name, record["host"]))
    return plan_of([by_priority[priority] for priority in sorted(by_priority)], left)


def _note_what_would_start(cluster: Cluster, stopped: set[str]) -> None:
    progress, requests = cluster.progress, cluster.declared.requests
    if asked := [name for name in stopped if requests.get(name, {}).get("state") == "running"]:
        progress.note(
            f"The inventory says state: running, so the next place starts again: {listed(asked)}. To keep it stopped,"
            " take that key out, or write state: stopped."
        )
    records = {name: cluster.snapshot.instances[name] for name in stopped}
    if booting := [name for name, record in records.items() if record.get("autostarts") and not is_restartable(record)]:
        progress.note(
            f"Autostart is on, so a boot of its host starts again: {listed(booting)}. virsh autostart --disable"
            " switches that off."
        )
    if stopped and cluster.writes:
        progress.advice.append(
            f"To start again, run quorate.cluster.start -e quorate_target={','.join(sorted(stopped))}"
        )
