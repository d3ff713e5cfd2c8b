"""Fences dead hosts, and restarts their instances elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from ....module_utils.errors import InputError, Refusal, present
from ....module_utils.host.protocol import Order
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan
from ...state.records import is_recreated
from ...words import listed
from .. import calls, voters
from ..cluster import Cluster
from ..discovery import discover
from ..execute import executor, fencing, orders, waves
from ..execute.waves import Goal
from ..observe import damage, reconcile, view
from ..progress import Failure, steps_of, unplaced, with_unplaced
from ..runner import run_job
from .targets import displaced, known, note_unmanaged, target_hosts

OVERTAKES = ("drain", "rolling", "rebalance")


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        return evacuate(cluster, target_hosts(cluster, "the dead hosts"))

    return run_job(context, job, reads_all_requests=True)


def evacuate(cluster: Cluster, hosts: Sequence[str]) -> Job[None]:
    _require_fences(cluster, hosts)
    yield from discover(cluster, overtake=OVERTAKES)
    _refuse_live_hosts(cluster, hosts)
    hosts = _without_degraded(cluster, hosts)
    yield from fencing.fence(cluster, worth_fencing(cluster, hosts))
    _tell_of_voters(cluster)
    if cluster.writes and cluster.fenced:
        names = ",".join(sorted(cluster.fenced))
        cluster.progress.advice.append(f"Once it is fixed, run quorate.cluster.restore -e quorate_target={names}")
    yield from executor.recover(cluster)
    rescue = goal(cluster, hosts)
    waves.make_plan(cluster, rescue)
    yield from carry_out(cluster, rescue)


def _tell_of_voters(cluster: Cluster) -> None:
    """They are not asked, so that they cannot hold up a rescue."""
    for voter, seat in voters.seats(cluster, voters.read_voters(cluster)).items():
        if seat.host in cluster.fenced and seat.running:
            is_in_time = cluster.check and seat.host in cluster.degraded
            fix = "master_switchover first, or " * is_in_time + "master_failover afterwards"
            cluster.progress.note(
                f"The fence of {seat.host} takes the voter {voter} down. If it is a master, run {fix}."
            )


def goal(cluster: Cluster, hosts: Sequence[str]) -> Goal:
    return Goal(partial(_plan, cluster, hosts), partial(displaced, hosts))


def carry_out(cluster: Cluster, rescue: Goal) -> Job[None]:
    """The latest plan, as far as it goes."""
    yield from waves.carry_out(cluster, rescue)
    while cluster.check and (yield from _restarts_would_fail(cluster)):
        waves.make_plan(cluster, rescue)


def _require_fences(cluster: Cluster, hosts: Sequence[str]) -> None:
    known(cluster.options.confirm_fenced, "quorate_confirm_fenced", "host in quorate_hosts called", cluster.hosts)
    for host in hosts:
        if cluster.hosts[host].fence is None and host not in cluster.options.confirm_fenced:
            raise InputError(
                f"quorate_fence[{host}]",
                f"is not set, so nothing can prove that {host} is off; set it,"
                f" or switch the host off by hand and run again with quorate_confirm_fenced={host}",
            )


def _refuse_live_hosts(cluster: Cluster, hosts: Sequence[str]) -> None:
    for host in hosts:
        fencing.refuse_word_for_degraded(cluster, host)
        if host not in cluster.seen:
            continue
        running = [guest["name"] for guest in cluster.seen[host].guests.values() if guest["state"] != "stopped"]
        holds = any(record["host"] == host for record in cluster.snapshot.instances.values())
        if host in cluster.options.confirm_fenced and running:
            raise Refusal(f"{host} is named in quorate_confirm_fenced, but it answers and runs {listed(running)}")
        if holds and host not in cluster.options.confirm_fenced:
            raise Refusal(
                f"{host} answers, so it is not dead. To empty it, run quorate.cluster.drain; to start its instances"
                " after a reboot, quorate.cluster.start; to take it back after a fence, quorate.cluster.restore"
            )


def _without_degraded(cluster: Cluster, hosts: Sequence[str]) -> list[str]:
    """The guests of a degraded host may be well, so only a person may take its power. The others are still saved."""
    spared = [host for host in hosts if host in cluster.degraded and host not in cluster.options.confirm]
    for host in spared:
        cluster.progress.problem(
            f"{host} {cluster.why_unseen(host)}, so it is not dead, and its guests may be running. Repair it; or, to"
            f" switch it off and restart them elsewhere, run again with quorate_confirm={host}"
        )
    return [host for host in hosts if host not in spared]


def worth_fencing(cluster: Cluster, hosts: Sequence[str], anyway: Collection[str] = ()) -> set[str]:
    """A host on which nothing can be restarted is left alone: it may only be cut off, with its guests well."""
    snapshot, vouched = cluster.snapshot, cluster.options.confirm_fenced
    dead = [host for host in hosts if host not in cluster.seen or host in vouched]
    theirs = {name: record for name, record in snapshot.instances.items() if record["host"] in dead}
    for name, record in theirs.items():
        if record["host"] in cluster.seen and record["state"] == "running":
            snapshot.instances.put(name, {**record, "waits": True, "rebooted": True})  # it went down with its host
    if damage.check_definitions(cluster, (name for name, record in theirs.items() if not is_recreated(record))):
        reconcile.reconcile(cluster)
    restarts = {step["instance"] for step in steps_of(_plan_if_off(cluster, dead)) if step["action"] == "restart"}
    needed: set[str | None] = {snapshot.instances[name]["host"] for name in restarts}
    needed.update(host for step in snapshot.steps.values() for host in (step["source"], step["target"]))
    needed.update(anyway, (host for host in vouched if host not in cluster.seen))
    for name, blocker in cluster.blockers.items():
        # A host that was never restored holds the instance up until it is off.
        needed.update(one for one in blocker.unseen if name in restarts or snapshot.hosts[one]["state"] != "up")
    for host in dead:
        if host not in snapshot.hosts:
            cluster.progress.note(
                f"{host} has never answered a job, so the ledger knows no guest of it. If it was renamed while it was"
                " silent, give it its old name in the inventory and run again."
            )
        elif host not in needed and view.host_state(cluster, host) == "unknown":
            cluster.progress.note(f"{host} is not fenced, since nothing on it can be restarted elsewhere.")
    return {host for host in dead if host in needed}


def _plan(cluster: Cluster, hosts: Sequence[str]) -> Plan:
    snapshot, fenced = cluster.snapshot, [host for host in hosts if host in cluster.fenced]
    note_unmanaged(cluster, fenced)
    # Of a host that was left unfenced, say why each instance would stay even so.
    others = [host for host in hosts if host not in fenced]
    hopeless = {entry["instance"]: entry for entry in _plan_if_off(cluster, hosts)["unplaced"]} if others else {}
    left = [
        hopeless.get(name) or unplaced(name, f"its host {record['host']} is not fenced")
        for name, record in snapshot.instances.items()
        if record["host"] in others
    ]
    left += [
        unplaced(name, cluster.blockers[name].message)
        for name in snapshot.instances.damaged
        if name not in snapshot.instances
    ]
    return with_unplaced(_plan_if_off(cluster, fenced), left)


def _plan_if_off(cluster: Cluster, dead: Collection[str]) -> Plan:
    fleet, recorded = view.for_planning(cluster, assume_fenced=dead), cluster.snapshot.instances
    for entry in fleet["instances"]:
        if entry["name"] in recorded and entry["host"] in dead and recorded[entry["name"]]["waits"]:
            entry["state"] = "running"
    return api.plan_evacuation(fleet, list(dead), **cluster.options.planner)


def _restarts_would_fail(cluster: Cluster) -> Job[bool]:
    """A check run asks each target what only a look at the disks can tell."""
    restarts = _planned_restarts(cluster)
    requests = {host: look._replace(check=restarts[host]) for host, look in calls.looks(cluster, restarts).items()}
    replies = yield from calls.ask_agents(cluster, "look at the disks", requests)
    refused = [
        (order["name"], host, result)
        for host, reply in calls.answers(replies).items()
        for order, result in zip(restarts[host], reply.get("checked", ()), strict=False)
        if not (result["ok"] or result["details"].get("locked"))
    ]
    for name, host, result in refused:
        failure = cluster.progress.failures.setdefault(name, Failure())
        failure.errors.append(str(result["error"]))
        failure.failed_on.add(host)
        failure.final = bool(result["details"].get("final")) or len(failure.failed_on) >= executor.MAX_HOSTS_TRIED
    return bool(refused)


def _planned_restarts(cluster: Cluster) -> dict[str, list[Order]]:
    steps = [step for step in steps_of(present(cluster.progress.plan)) if step["action"] == "restart"]
    records = {step["instance"]: cluster.snapshot.instances[step["instance"]] for step in steps}
    kept = cluster.snapshot.definitions(cluster.ledger, {n: one for n, one in records.items() if not is_recreated(one)})
    restarts = defaultdict(list)
    for step in (step for step in steps if step["instance"] in kept):
        name = step["instance"]
        order: Order = {"op": "restart", "uuid": records[name]["uuid"], "name": name, "definition": kept[name]}
        restarts[present(step["target"])].append(orders.with_restart_checks(cluster, order, records[name]["host"]))
    return restarts
