"""Fences the hosts that are lost, and restarts their instances and those that fell."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace

from ...module_utils.errors import Refusal
from ...module_utils.ledger.holder import describe
from ..engine.job import Job
from ..instances import discovery, voters
from ..instances.cluster import Cluster
from ..instances.execute import executor, fencing, starting, waves
from ..instances.execute.waves import Goal
from ..instances.jobs import evacuate
from ..instances.observe import findings, host_records
from ..instances.progress import Failure, joined, steps_of
from ..planning.plan import Plan
from ..state.records import declared_keys, is_restartable
from ..state.waiting import has_ended
from ..status.findings import kind_of
from . import budgets, guests, silence
from .healing import DRAINED, FENCED, IN_A_BATCH, Healing, sleep
from .masters import Masters

LEASE_PATIENCE = 20  # in seconds, unless a host is lost
POLL_SECONDS = 0.5

_NO_SWITCH = "quorate_fence names no agent for it"
_NO_RESCUE = "nothing on it can be restarted elsewhere"


def open_books(healing: Healing, cluster: Cluster) -> None:
    """Whatever the variables say, nothing is confirmed or waived."""
    own = {"target": [], "confirm": frozenset(), "confirm_fenced": [], "allow_partial": False}
    cluster.options = replace(cluster.options, planner={**cluster.options.planner, "waive": []}, **own)  # type: ignore[arg-type]
    discovery.begin(cluster)
    if not cluster.identity:
        raise Refusal(
            f"The ledger {cluster.ledger.label} is missing or empty; check quorate_ledger, or run quorate.cluster.adopt"
        )
    discovery.load(cluster)
    healing.boots = {host: host_records.record_of(cluster, host).get("boot", "") for host in healing.hosts}
    healing.off = {host for host in healing.hosts if host_records.record_of(cluster, host)["state"] == "down"}
    healing.excused = dict.fromkeys(healing.off - _awaiting_rescue(cluster), FENCED) | _excuses(healing, cluster)
    seats = voters.seats(cluster, voters.read_voters(cluster))
    healing.guests = {voter: seat.host for voter, seat in seats.items() if seat.instance}
    for voter in healing.guests:
        if seats[voter].host in healing.excused or not seats[voter].running:
            healing.excused[voter] = "it is a guest that does not run"


def _awaiting_rescue(cluster: Cluster) -> set[str | None]:
    snapshot = cluster.snapshot
    hosts = {one["host"] for one in snapshot.instances.values() if is_restartable(one) and one["state"] == "running"}
    return {*hosts, *(host for step in snapshot.steps.values() for host in (step["source"], step["target"]))}


def _excuses(healing: Healing, cluster: Cluster) -> dict[str, str]:
    """Why `heal` may not fence a host, whatever else holds."""
    snapshot = cluster.snapshot
    excuses = {host: IN_A_BATCH for run in snapshot.runs.values() for host in run["batch"]}
    for host in healing.hosts:
        if not (record := snapshot.hosts.get(host)):
            excuses[host] = "it has never answered a job"
        elif "maintenance" in (
            record["state"],
            cluster.hosts[host].keys.get("state"),
            declared_keys(record).get("state"),
        ):
            excuses[host] = DRAINED
    return excuses


def heal(healing: Healing, cluster: Cluster, masters: Masters) -> Job[bool]:
    """False if another run keeps the lease."""
    is_urgent = any(map(masters.needs_the_lease, masters.due()))
    if cluster.writes and not (yield from _await_lease(healing, cluster, is_urgent)):
        for host in sorted({*healing.lost, *healing.spared}.intersection(healing.hosts) - healing.off):
            _leave_to_a_person(healing, host, f"{host} does not answer", healing.spared.get(host, _NO_RESCUE))
        return False
    may_overtake = is_urgent or healing.lost.intersection(healing.hosts)
    yield from discovery.discover(cluster, evacuate.OVERTAKES if may_overtake else (), needs_a_host=False)
    yield from _confirm_losses(healing, cluster)
    lost = sorted(healing.lost.intersection(healing.hosts))
    fallen = starting.own(cluster, guests.fallen(cluster))
    _hold_exhausted(healing, cluster, lost, set(fallen) - guests.left_by_a_job(cluster))
    yield from _fence(healing, cluster, lost)
    yield from masters.fail_over(masters.due(), cluster)
    yield from _restart(healing, cluster, [host for host in lost if host in cluster.fenced], fallen)
    return True


def _await_lease(healing: Healing, cluster: Cluster, is_urgent: bool) -> Job[bool]:
    began, has_weighed = time.monotonic(), is_urgent
    while (lease := cluster.ledger.lease()) and not (lease.expired or has_ended(lease.holder)):
        if not has_weighed:
            has_weighed, is_urgent = True, (yield from _has_a_rescue(healing, cluster))
            continue
        if is_urgent and lease.holder.get("job") in evacuate.OVERTAKES:
            break
        if time.monotonic() - began >= (cluster.options.lease_wait if is_urgent else LEASE_PATIENCE):
            text = f"The instances are not looked at, as the lease is held by {describe(lease.holder)}."
            if is_urgent:
                raise Refusal(f"{text} A lost host waits for it")
            healing.outcome.note(text)
            return False
        yield from sleep(POLL_SECONDS)
    return True


def _has_a_rescue(healing: Healing, cluster: Cluster) -> Job[bool]:
    """A look without the lease, so that a drain is not cut short for a host on which nothing can be saved."""
    if not (lost := sorted(healing.lost.intersection(healing.hosts))):
        return False
    onlooker = cluster.onlooker()
    yield from discovery.discover(onlooker, needs_a_host=False)
    _hold_exhausted(healing, onlooker, lost, ())
    return bool(evacuate.worth_fencing(onlooker, lost))


def _confirm_losses(healing: Healing, cluster: Cluster) -> Job[None]:
    """The wait for the lease, or for a degraded host, may have been long."""
    if cluster.writes:
        healing.record = yield from healing.store.read()
    healing.excused |= _excuses(healing, cluster)
    for host in healing.lost.intersection(healing.hosts):
        if host_records.record_of(cluster, host).get("boot", "") != healing.boots[host]:
            healing.excused[host] = "it has been back since"
    healing.lost -= healing.excused.keys() & set(healing.hosts)
    healing.doubtful.update(cluster.silent.keys() - {*cluster.degraded, *healing.silent, *healing.spared})
    healing.doubtful -= healing.excused.keys()
    if healing.lost and time.monotonic() - healing.asked_peers_at > healing.settings.grace:
        yield from silence.ask_peers(healing)
    has_returned = cluster.silent.keys() - {*cluster.degraded, *healing.silent, *healing.spared, *healing.excused}
    if healing.doubtful or has_returned:
        healing.look_again()


def _hold_exhausted(healing: Healing, cluster: Cluster, lost: Collection[str], fallen: Collection[str]) -> None:
    why = budgets.exhausted(healing, healing.record, "instances")
    records = cluster.snapshot.instances.items()
    stranded = [name for name, one in records if one["host"] in lost and (one["seen"] == "running" or one["waits"])]
    for name in (*stranded, *fallen):
        if cause := why(name):
            job = "evacuate" if name in stranded else "start"
            advice = f"{cause}; find out why it keeps going down, and run quorate.cluster.{job}"
            cluster.progress.failures[name] = Failure([advice], final=True)


def _fence(healing: Healing, cluster: Cluster, lost: list[str]) -> Job[None]:
    """Also a host that a failover has fenced, so that the ledger has it as down."""
    awaited = budgets.awaited(healing.record)
    begun = {host for host in lost if host in awaited and cluster.snapshot.hosts[host]["state"] == "up"}
    worth = evacuate.worth_fencing(cluster, lost, begun | healing.outcome.fenced)
    for host in (host for host in lost if host not in worth or not fencing.has_switch(cluster, host)):
        healing.spared[host] = _NO_SWITCH if host in worth else _NO_RESCUE
    losses = {host: healing.boots[host] for host in sorted(worth) if host not in healing.spared}
    if not losses:
        return
    try:
        yield from budgets.spend(healing, lambda record: budgets.with_fences(healing, record, losses))
    except budgets.Storm as storm:
        healing.spared |= dict.fromkeys(losses, str(storm))
        return
    yield from fencing.fence(cluster, losses)
    healing.spared |= dict.fromkeys(losses.keys() - cluster.fenced, "its fence failed")


def _restart(healing: Healing, cluster: Cluster, fenced: list[str], fallen: list[str]) -> Job[None]:
    """One plan for both. The starts come first, since a restart may have to wait for a dead host's locks."""
    yield from executor.recover(cluster)
    rescue = evacuate.goal(cluster, fenced)

    def plan() -> Plan:
        return joined([starting.plan(cluster, fallen, revive=True), *([rescue.plan()] if fenced else [])])

    goal = Goal(plan, rescue.record_after)
    steps = steps_of(waves.make_plan(cluster, goal))
    if names := {step["instance"] for step in steps if step["action"] in ("start", "restart")}:
        names -= guests.left_by_a_job(cluster)
        yield from budgets.spend(healing, lambda record: budgets.with_restarts(healing, record, names))
        yield from evacuate.carry_out(cluster, goal)


def tell(healing: Healing, cluster: Cluster) -> None:
    outcome, progress = healing.outcome, cluster.progress
    for host in sorted(cluster.silent):
        _tell_of_host(healing, cluster, host)
    for one in findings.of_hosts(cluster):
        if one["kind"] == "pool_unavailable":
            outcome.troubles[f"pool_unavailable {one['subject']}"] = f"{one['message']}. {kind_of(one['kind']).fix}"
    for entry in progress.unplaced:
        outcome.troubles[f"instance {entry['instance']}"] = f"{entry['instance']}: {entry['reason']}"
    foreseen = steps_of(progress.plan) if progress.plan and cluster.check else []
    guests.tell(cluster, outcome, {entry["instance"] for entry in (*progress.unplaced, *foreseen)})


def _tell_of_host(healing: Healing, cluster: Cluster, host: str) -> None:
    outcome, state = healing.outcome, f"{host} {cluster.why_unseen(host)}"
    instances = cluster.snapshot.instances.values()
    is_in_use = any(one["host"] == host and one["seen"] == "running" for one in instances)
    if host_records.record_of(cluster, host)["state"] == "down":
        if host in healing.off or not cluster.check:
            rejoin = ", and then quorate.cluster.master_rejoin" * (host in healing.voters)
            outcome.note(
                f"{host} is fenced. Once it is fixed, run quorate.cluster.restore -e quorate_target={host}{rejoin}"
            )
    elif host in healing.excused and not is_in_use:
        outcome.note(f"{state}, and is left alone, since {healing.excused[host]}.")
    elif host in cluster.degraded:
        outcome.troubles[f"host_degraded {host}"] = f"{state}. {kind_of('host_degraded').fix}"
    else:
        cause = healing.spared.get(host) or healing.excused.get(host) or "it has not been silent for the whole grace"
        _leave_to_a_person(healing, host, state, cause)


def _leave_to_a_person(healing: Healing, host: str, state: str, cause: str) -> None:
    text = f"{state}, and is not fenced: {cause}. {kind_of('host_unknown').fix}"
    healing.outcome.troubles[f"host_unknown {host}"] = text
