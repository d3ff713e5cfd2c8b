"""Fixes broken rules, sends instances home, and levels the load."""

from __future__ import annotations

from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan
from ..cluster import Cluster
from ..discovery import discover
from ..execute import waves
from ..execute.waves import Goal
from ..observe import view
from ..runner import run_job


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        return rebalance(cluster, table.MAX_MOVES.read(cluster.variables), table.REPAIR_ONLY.read(cluster.variables))

    return run_job(context, job)


def rebalance(cluster: Cluster, max_moves: int | None, repair_only: bool) -> Job[None]:
    def plan() -> Plan:
        moved = sum(step["action"] == "migrate" for step in cluster.progress.done)
        left = None if max_moves is None else max(max_moves - moved, 0)
        return api.plan_rebalance(view.for_planning(cluster), left, repair_only, **cluster.options.planner)

    yield from discover(cluster)
    yield from waves.execute(cluster, Goal(plan))
