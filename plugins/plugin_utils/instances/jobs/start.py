"""Starts what should run, by priority, as after a power cut."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning.plan import Plan
from ...words import listed
from ..cluster import Cluster
from ..discovery import discover
from ..execute import starting, waves
from ..execute.waves import Goal
from ..observe import host_records, states
from ..runner import run_job
from .targets import known


def run(context: Context) -> Job[Result]:
    return run_job(context, lambda cluster: start(cluster, cluster.options.target))


def start(cluster: Cluster, targets: Collection[str]) -> Job[None]:
    """`targets` are hosts or instances; none stands for all."""
    yield from discover(cluster)
    known(targets, "quorate_target", "host or instance", {*cluster.hosts, *cluster.snapshot.instances})
    goal = Goal(partial(_plan, cluster, set(targets)), lambda step, record: {**record, "state": "running"})
    yield from waves.execute(cluster, goal, in_part=True)


def _plan(cluster: Cluster, targets: set[str]) -> Plan:
    wanted = [
        name
        for name, record in cluster.snapshot.instances.items()
        if name in targets or (record["state"] == "running" and (not targets or record["host"] in targets))
    ]
    _note_unwanted(cluster, targets, set(wanted))
    names, waiting = [], []
    for name in starting.own(cluster, wanted):
        record = cluster.snapshot.instances[name]
        is_open = host_records.record_of(cluster, record["host"])["state"] != "maintenance"
        if name in targets or is_open or states.state_of(cluster, record).is_frozen:
            names.append(name)
        elif record["seen"] == "stopped":
            waiting.append(name)
    if waiting:
        cluster.progress.note(f"On hosts in maintenance, and waiting for restore: {listed(waiting)}.")
    return starting.plan(cluster, names, revive=True)


def _note_unwanted(cluster: Cluster, targets: set[str], wanted: set[str]) -> None:
    if left := [
        name
        for name, record in cluster.snapshot.instances.items()
        if name not in wanted and (not targets or record["host"] in targets)
        if states.state_of(cluster, record).is_frozen
    ]:
        cluster.progress.note(f"Meant to be stopped, so revived only if quorate_target names it: {listed(left)}.")
