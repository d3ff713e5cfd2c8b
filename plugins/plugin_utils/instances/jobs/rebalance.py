"""Fixes broken rules, sends instances home, and evens the hosts by size or relieves them by load."""

from __future__ import annotations

from ....module_utils.errors import Refusal, present
from ... import fleet as fleets
from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.balance.cpu_demand import short_hosts
from ...planning.plan import Plan
from ...state.records import PlainFleet
from ...words import abridged, listed
from ..cluster import Cluster
from ..discovery import discover
from ..execute import waves
from ..execute.waves import Goal
from ..observe import load, view
from ..runner import run_job


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        variables = cluster.variables
        max_moves, repair_only = table.MAX_MOVES.read(variables), table.REPAIR_ONLY.read(variables)
        by, rest = table.BY.read(variables), table.REST.read(variables)
        if by == "load" and not repair_only:
            return rebalance_by_load(cluster, max_moves, rest)
        return rebalance(cluster, max_moves, repair_only)

    return run_job(context, job)


def rebalance(cluster: Cluster, max_moves: int | None, repair_only: bool) -> Job[None]:
    def plan() -> Plan:
        left = _moves_left(cluster, max_moves)
        return api.plan_rebalance(view.for_planning(cluster), left, repair_only, **cluster.options.planner)

    yield from discover(cluster)
    yield from waves.execute(cluster, Goal(plan))


def rebalance_by_load(cluster: Cluster, max_moves: int | None, rest: float) -> Job[None]:
    def fleet() -> PlainFleet:
        return load.add_to(view.for_planning(cluster), cluster, loads, rest)

    def plan() -> Plan:
        options = {**cluster.options.planner, "avoid": [*cluster.options.planner["avoid"], *loads.unmeasured]}
        return api.plan_rebalance(fleet(), _moves_left(cluster, max_moves), by="load", **options)

    yield from discover(cluster)
    loads = yield from load.measure(cluster)
    _note_loads(cluster, loads)
    yield from waves.execute(cluster, Goal(plan))
    _note_short_hosts(cluster, fleet())


def _moves_left(cluster: Cluster, max_moves: int | None) -> int | None:
    moved = sum(step["action"] == "migrate" for step in cluster.progress.done)
    return None if max_moves is None else max(max_moves - moved, 0)


def _note_loads(cluster: Cluster, loads: load.Loads) -> None:
    threads = {host: view.host(cluster, host)["vcpus"] for host in loads.busy}
    if busiest := sorted(loads.busy, key=lambda host: -loads.busy[host] / threads[host]):
        figures = [f"{host} {loads.busy[host]:.1f} of {threads[host]}" for host in busiest]
        cluster.progress.note(f"Busy CPUs, before any move: {abridged(figures)}.")
    for host, reason in sorted(loads.unmeasured.items()):
        if not loads.busy:
            raise Refusal(f"No host tells its load ({host}: {reason}); fix that, or set quorate_by=size")
        cluster.progress.note(f"The load of {host} is not known, so it takes nothing: {reason}.")


def _note_short_hosts(cluster: Cluster, fleet: PlainFleet) -> None:
    planned = present(cluster.progress.plan)["assignments"] if cluster.check else {}
    for entry in fleet["instances"]:
        entry["host"] = planned.get(entry["name"], entry["host"])
    if short := short_hosts(fleets.read(fleet)):
        cluster.progress.note(f"Still short of CPU, as no further move is both allowed and worth it: {listed(short)}.")
        if resting := [entry["name"] for entry in fleet["instances"] if entry["resting"] and entry["host"] in short]:
            cluster.progress.note(f"Resting there after a move, for quorate_rest: {listed(resting)}.")
