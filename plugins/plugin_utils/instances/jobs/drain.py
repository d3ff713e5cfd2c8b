"""Empties live hosts, which then stay in maintenance."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan
from ..cluster import Cluster
from ..discovery import discover
from ..execute import hooks, waves
from ..execute.waves import Goal
from ..masters import Masters
from ..observe import host_records, view
from ..progress import steps_of
from ..runner import run_job
from .targets import displaced, note_unmanaged, target_hosts


def run(context: Context) -> Job[Result]:
    return run_job(context, lambda cluster: drain(cluster, target_hosts(cluster, "the hosts to empty")))


def drain(cluster: Cluster, hosts: Sequence[str]) -> Job[None]:
    masters = Masters(cluster)
    goal = Goal(partial(plan_drain, cluster, hosts, masters), partial(displaced, hosts))
    yield from discover(cluster)
    plan = waves.plan_or_refuse(cluster, goal)
    yield from masters.make_way(hosts, plan)
    # The user's tasks run only for a drain that can finish, and that has something to do.
    sources = {step["source"] for step in steps_of(plan)}
    at_work = [host for host in hosts if host in sources or view.host_state(cluster, host) == "up"]
    if at_work and cluster.writes and "before_drain" in cluster.options.hooks:
        yield from hooks.on_hosts(cluster, "before_drain", at_work)
        yield from discover(cluster)
        yield from masters.make_way(hosts, waves.plan_or_refuse(cluster, goal))
    close_hosts(cluster, hosts)
    if cluster.writes:
        cluster.progress.drained.extend(hosts)
    yield from waves.carry_out(cluster, goal)


def plan_drain(cluster: Cluster, hosts: Collection[str], masters: Masters) -> Plan:
    note_unmanaged(cluster, hosts)
    return api.plan_evacuation(masters.spare_voters(view.for_planning(cluster)), list(hosts), **cluster.options.planner)


def close_hosts(cluster: Cluster, hosts: Collection[str]) -> None:
    for host in hosts:
        if host_records.record_of(cluster, host)["state"] == "up":
            cluster.progress.changed = True
            if cluster.writes:
                host_records.set_state(cluster, host, "maintenance")
