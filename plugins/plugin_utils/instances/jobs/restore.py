"""Takes hosts back, and returns what a drain or an evacuation moved off them."""

from __future__ import annotations

from functools import partial

from ....module_utils.errors import present
from ...planning import api
from ...state.records import Record
from ...words import listed
from .. import discovery
from ..cluster import Run, Stage, Turn
from ..execute import hooks, reopening, waves
from ..observe import host_records, view
from ..progress import empty_plan, with_unplaced
from .base import Job, target_hosts

# The causes with which an instance's own keys bar a host. It need not return to one that they have come to exclude.
_OWN_RULES = {"hosts", "zone", "cell", "where"}


class Restore(Job):
    name = "restore"

    def check_input(self, run: Run) -> None:
        target_hosts(run, "the hosts to take back")

    def stages(self) -> list[Stage]:
        return [discovery.begin, _wake, waves.decide, _after]

    def plan(self, run: Run) -> Record:
        hosts = reopening.awake(run, run.options.target)
        if run.check:
            reopening.foresee_losses(run, hosts)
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
        hosts = reopening.awake(run, run.options.target)
        has_work = run.progress.changed or present(run.progress.plan)["waves"] or self.accepting_changes(run)
        if has_work and "after_restore" in run.options.hooks:
            _set_hook_due(hosts, True, run)
        return reopening.reopen(hosts, run)

    def advice(self, run: Run) -> list[str]:
        if not run.progress.refused or present(run.progress.plan)["waves"] or not self.accepting_changes(run):
            return []
        return ["To take the hosts back without these instances, add -e quorate_allow_partial=true"]

    def accepting_changes(self, run: Run) -> bool:
        records = [host_records.record_of(run, host) for host in run.options.target]
        return any(record["state"] != "up" or record["stale"] for record in records) or bool(_hook_due(run))


def _wake(run: Run) -> Turn | None:
    return reopening.wake(run.options.target, run)


def _after(run: Run) -> None:
    """The ledger says where the hook is due, so a rerun makes up for one that failed or was never reached."""
    if run.writes and (hosts := _hook_due(run)):
        run.then(partial(hooks.on_hosts, "after_restore", hosts), discovery.begin, partial(_set_hook_due, hosts, False))


def _hook_due(run: Run) -> list[str]:
    hosts = reopening.awake(run, run.options.target) if "after_restore" in run.options.hooks else []
    return [host for host in hosts if host_records.record_of(run, host).get("hook_due")]


def _set_hook_due(hosts: list[str], due: bool, run: Run) -> None:
    for host in hosts:
        run.books.put("hosts", host, {**host_records.record_of(run, host), "hook_due": due})


def _comers(run: Run, fleet: Record, hosts: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that were moved off these hosts, and those that only have their home here, each with its host."""
    owed, homeward, foreign = {}, {}, []
    fixed = {entry["name"]: entry.get("immovable") for entry in fleet["instances"] if entry.get("move") == "never"}
    for name, record in run.books.instances.items():
        home = record["keys"].get("home", [])
        back = next((host for host in record["returns_to"] if host in hosts and host != record["host"]), None)
        if back and not run.owns(record):
            foreign.append(name)
        elif back and name not in fixed:
            owed[name] = back
        elif back:
            run.progress.note(f"{name} stays away from {back}: {fixed[name] or 'it has move: never'}.")
        elif record["host"] not in home and run.owns(record) and (at_home := [h for h in home if h in hosts]):
            homeward[name] = at_home[0]
    if foreign:
        run.progress.note(f"Other inventories' instances stay away until restore runs from theirs: {listed(foreign)}.")
    for name, host in {**homeward, **owed}.items():
        if host in run.books.instances[name].get("old_disks_on", ()):
            del (owed if name in owed else homeward)[name]
            run.progress.note(
                f"{name} stays away from {host}, where its old disks are in the way; remove them, and run"
                f" quorate.cluster.migrate -e quorate_target={name} -e quorate_destination={host}"
            )
    return owed, homeward


def _plan_returns(run: Run, fleet: Record, hosts: list[str]) -> Record:
    """What was moved off must come back. The others come if they can."""
    owed, homeward = _comers(run, fleet, hosts)
    while owed or homeward:
        plan = api.plan_migration(fleet, sorted({*owed, *homeward}), {**homeward, **owed}, **run.options.planner)
        optional = [one for one in plan["unplaced"] if one["instance"] in homeward or _OWN_RULES & set(one["rejected"])]
        for entry in optional:
            host = homeward.pop(entry["instance"], None) or owed.pop(entry["instance"])
            if entry["instance"] not in run.progress.failures:
                run.progress.note(f"{entry['instance']} stays away from {host}: {entry['reason']}.")
        if plan["unplaced"] and homeward and not optional:
            homeward.clear()  # they may be taking the room of those that must return
        elif not optional:
            return plan
    return empty_plan()
