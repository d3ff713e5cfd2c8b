"""Takes hosts back, and returns what a drain or an evacuation moved off them."""

from __future__ import annotations

from functools import partial

from ...planning import api
from .. import hooks, reopening, survey, view, waves
from ..progress import empty_plan, with_unplaced
from ..records import Record
from ..run import Run, Stage, Turn
from ..words import listed
from .base import Job, target_hosts


class Restore(Job):
    name = "restore"

    def check_input(self, run: Run) -> None:
        target_hosts(run, "the hosts to take back")

    def stages(self) -> list[Stage]:
        return [survey.begin, _wake, waves.decide, _after]

    def plan(self, run: Run) -> Record:
        hosts = reopening.awake(run, run.options.target)
        starts, unstarted = reopening.plan_starts(run, hosts)
        fleet = view.for_planning(run)
        started = {step["instance"] for wave in starts for step in wave}
        for entry in fleet["hosts"]:
            if entry["name"] in hosts and run.hosts[entry["name"]].keys.get("state", "up") == "up":
                entry["state"] = "up"
        for entry in fleet["instances"]:
            if entry["name"] in started:
                entry["state"] = "running"
        plan = _plan_returns(run, fleet, hosts)
        return with_unplaced({**plan, "waves": [*starts, *plan["waves"]]}, unstarted)

    def accept(self, run: Run) -> Turn | None:
        return reopening.reopen(reopening.awake(run, run.options.target), run)


def _wake(run: Run) -> Turn | None:
    return reopening.wake(run.options.target, run)


def _after(run: Run) -> None:
    if run.progress.changed and not run.check:
        run.then(partial(hooks.on_hosts, "after_restore", reopening.awake(run, run.options.target)))


def _plan_returns(run: Run, fleet: Record, hosts: list[str]) -> Record:
    """What was moved off must come back. What only has its home here comes if it can."""
    owed, homeward, foreign = {}, {}, []
    movable = {entry["name"] for entry in fleet["instances"] if entry.get("move") != "never"}
    for name, record in run.books.instances.items():
        home = record["keys"].get("home", [])
        back = next((host for host in record["returns_to"] if host in hosts and host != record["host"]), None)
        if back and not run.owns(record):
            foreign.append(name)
        elif back and name in movable:
            owed[name] = back
        elif record["host"] not in home and run.owns(record) and (at_home := [h for h in home if h in hosts]):
            homeward[name] = at_home[0]
    if foreign:
        run.progress.note(f"Other inventories' instances stay away until restore runs from theirs: {listed(foreign)}.")
    while owed or homeward:
        plan = api.plan_migration(fleet, sorted({*owed, *homeward}), {**homeward, **owed}, **run.options.planner)
        optional = [entry for entry in plan["unplaced"] if entry["instance"] in homeward]
        for entry in optional:
            run.progress.note(f"{entry['instance']} stays away from its home: {entry['reason']}.")
            del homeward[entry["instance"]]
        if plan["unplaced"] and homeward and not optional:
            homeward.clear()  # they may be taking the room of those that must return
        elif not optional:
            return plan
    return empty_plan()
