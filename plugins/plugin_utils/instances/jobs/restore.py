"""Takes hosts back, and returns what a drain or an evacuation moved off them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan
from ...planning.rules.constraints import CONSTRAINTS
from ...state.records import PlainFleet
from ...words import listed
from .. import reopening
from ..cluster import Cluster
from ..discovery import discover
from ..execute import hooks, waves
from ..execute.waves import Goal
from ..observe import host_records, view
from ..progress import plan_of, steps_of, with_unplaced
from ..runner import run_job
from .targets import target_hosts

# An instance need not return to a host that its own policy has come to exclude.
_POLICY = {one.key for one in CONSTRAINTS if one.is_policy}


def run(context: Context) -> Job[Result]:
    return run_job(context, lambda cluster: restore(cluster, target_hosts(cluster, "the hosts to take back")))


def restore(cluster: Cluster, hosts: Sequence[str]) -> Job[None]:
    progress, goal = cluster.progress, Goal(partial(_plan, cluster, hosts))
    yield from discover(cluster)
    yield from reopening.wake(cluster, hosts)
    plan = waves.make_plan(cluster, goal)
    is_due = _are_closed(cluster, hosts) or bool(_hook_due(cluster, hosts))
    if is_due and not (plan["complete"] or plan["waves"] or cluster.options.allow_partial):
        progress.advice.append("To take the hosts back without these instances, add -e quorate_allow_partial=true")
    waves.refuse_unless(cluster, plan["complete"])
    if cluster.check:
        reopening.foresee_losses(cluster, hosts)
        progress.changed |= is_due
        return
    # The ledger says where the hook is due, so a rerun makes up for one that failed or was never reached.
    if (is_due or progress.changed or plan["waves"]) and "after_restore" in cluster.options.hooks:
        _set_hook_due(cluster, hosts, True)
    yield from reopening.reopen(cluster, hosts)
    yield from waves.carry_out(cluster, goal)
    if due := _hook_due(cluster, hosts):
        yield from hooks.on_hosts(cluster, "after_restore", due)
        yield from discover(cluster)
        _set_hook_due(cluster, due, False)


def _are_closed(cluster: Cluster, hosts: Sequence[str]) -> bool:
    records = (host_records.record_of(cluster, host) for host in hosts)
    return any(record["state"] != "up" or record["stale"] for record in records)


def _hook_due(cluster: Cluster, hosts: Sequence[str]) -> list[str]:
    awake = reopening.awake(cluster, hosts) if "after_restore" in cluster.options.hooks else []
    return [host for host in awake if host_records.record_of(cluster, host).get("hook_due")]


def _set_hook_due(cluster: Cluster, hosts: Sequence[str], due: bool) -> None:
    for host in hosts:
        cluster.snapshot.hosts.put(host, {**host_records.record_of(cluster, host), "hook_due": due})


def _plan(cluster: Cluster, targets: Sequence[str]) -> Plan:
    hosts = reopening.awake(cluster, targets)
    starts, fleet = reopening.plan_starts(cluster, hosts), view.for_planning(cluster)
    started = {step["instance"] for step in steps_of(starts)}
    for entry in fleet["hosts"]:
        if entry["name"] in hosts and cluster.hosts[entry["name"]].keys.get("state", "up") == "up":
            entry["state"] = "up"
    for entry in fleet["instances"]:
        if entry["name"] in started:
            entry["state"] = "running"
    returns = _plan_returns(cluster, fleet, hosts)
    return with_unplaced({**returns, "waves": [*starts["waves"], *returns["waves"]]}, starts["unplaced"])


def _returning(cluster: Cluster, fleet: PlainFleet, hosts: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that were moved off these hosts, and those that only have their home here, each with its host."""
    owed, homeward, foreign = {}, {}, []
    fixed = {entry["name"]: entry.get("immovable") for entry in fleet["instances"] if entry.get("move") == "never"}
    for name, record in cluster.snapshot.instances.items():
        home = record["keys"].get("home", [])
        back = next((host for host in record["returns_to"] if host in hosts and host != record["host"]), None)
        if back and not cluster.owns(record):
            foreign.append(name)
        elif back and name not in fixed:
            owed[name] = back
        elif back:
            cluster.progress.note(f"{name} stays away from {back}: {fixed[name] or 'it has move: never'}.")
        elif record["host"] not in home and cluster.owns(record) and (at_home := [h for h in home if h in hosts]):
            homeward[name] = at_home[0]
    if foreign:
        cluster.progress.note(
            f"Other inventories' instances stay away until restore runs from theirs: {listed(foreign)}."
        )
    for name, host in {**homeward, **owed}.items():
        if host in cluster.snapshot.instances[name].get("old_disks_on", ()):
            del (owed if name in owed else homeward)[name]
            cluster.progress.note(
                f"{name} stays away from {host}, where its old disks are in the way; remove them, and run"
                f" quorate.cluster.migrate -e quorate_target={name} -e quorate_destination={host}"
            )
    return owed, homeward


def _plan_returns(cluster: Cluster, fleet: PlainFleet, hosts: list[str]) -> Plan:
    """What was moved off must come back. The others come if they can."""
    owed, homeward = _returning(cluster, fleet, hosts)
    while owed or homeward:
        plan = api.plan_migration(fleet, sorted({*owed, *homeward}), {**homeward, **owed}, **cluster.options.planner)
        optional = [one for one in plan["unplaced"] if one["instance"] in homeward or _POLICY & set(one["rejected"])]
        for entry in optional:
            host = homeward.pop(entry["instance"], None) or owed.pop(entry["instance"])
            if entry["instance"] not in cluster.progress.failures:
                cluster.progress.note(f"{entry['instance']} stays away from {host}: {entry['reason']}.")
        if plan["unplaced"] and homeward and not optional:
            homeward.clear()  # they may be taking the room of those that must return
        elif not optional:
            return plan
    return plan_of([], [])
