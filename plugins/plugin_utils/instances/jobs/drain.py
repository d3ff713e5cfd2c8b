"""Empties live hosts, which then stay in maintenance."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from ....module_utils.errors import present
from ...planning import api
from ...state.records import Record
from .. import discovery
from ..cluster import Run, Stage
from ..execute import hooks, waves
from ..observe import host_records, view
from .base import Job, displaced, note_strangers, target_hosts


class Drain(Job):
    name = "drain"

    def check_input(self, run: Run) -> None:
        target_hosts(run, "the hosts to empty")

    def stages(self) -> list[Stage]:
        return [discovery.begin, _announce, waves.decide]

    def plan(self, run: Run) -> Record:
        return plan_drain(run, run.options.target)

    def accept(self, run: Run) -> None:
        close_hosts(run, run.options.target)

    def accepting_changes(self, run: Run) -> bool:
        return any(host_records.record_of(run, host)["state"] == "up" for host in run.options.target)

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        return displaced(super().record_after(run, step, record), step, run.options.target)

    def advice(self, run: Run) -> list[str]:
        if run.check or run.progress.plan is None or run.progress.refused:
            return []
        return [f"When the work is done, run quorate.cluster.restore -e quorate_target={','.join(run.options.target)}"]


def plan_drain(run: Run, hosts: Collection[str]) -> Record:
    note_strangers(run, hosts)
    return api.plan_evacuation(view.for_planning(run), list(hosts), **run.options.planner)


def close_hosts(run: Run, hosts: Collection[str]) -> None:
    for host in hosts:
        if host_records.record_of(run, host)["state"] == "up":
            host_records.set_state(run, host, "maintenance")


def _announce(run: Run) -> None:
    """The user's tasks run only for a drain that can finish, and that has something to do."""
    if "before_drain" in run.options.hooks and not run.check and waves.consider(run):
        sources = {step["source"] for wave in present(run.progress.plan)["waves"] for step in wave}
        hosts = [host for host in run.options.target if host in sources or view.host_state(run, host) == "up"]
        if hosts:
            run.then(partial(hooks.on_hosts, "before_drain", hosts), discovery.begin)
