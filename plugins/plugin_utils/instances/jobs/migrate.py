"""Moves the named instances off their hosts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan, PlannedStep
from ...state.records import InstanceRecord
from ..cluster import Cluster
from ..discovery import discover
from ..execute import waves
from ..execute.waves import Goal
from ..observe import view
from ..runner import run_job
from .targets import known, require_target


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        names, destinations = (
            require_target(cluster, "the instances to move"),
            table.DESTINATION.read(cluster.variables),
        )
        known(destinations, table.DESTINATION.name, "host in quorate_hosts called", cluster.hosts)
        return migrate(cluster, names, destinations)

    return run_job(context, job)


def migrate(cluster: Cluster, names: Sequence[str], destinations: Sequence[str]) -> Job[None]:
    def record_after(step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
        """Where the user has sent it, it stays: no restore takes it back."""
        return {**record, "returns_to": []} if step["instance"] in names else record

    yield from discover(cluster)
    known(names, "quorate_target", "instance", cluster.snapshot.instances)
    yield from waves.execute(cluster, Goal(partial(_plan, cluster, names, destinations), record_after))


def _plan(cluster: Cluster, names: Sequence[str], destinations: Sequence[str]) -> Plan:
    recorded = cluster.snapshot.instances
    origins = {} if destinations else {step["instance"]: step["source"] for step in cluster.progress.done[::-1]}
    moved = {name for name, origin in origins.items() if recorded[name]["host"] != origin}
    left = [name for name in names if name not in moved and recorded[name]["host"] not in destinations]
    return api.plan_migration(view.for_planning(cluster), left, list(destinations) or None, **cluster.options.planner)
