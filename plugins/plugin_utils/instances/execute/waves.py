"""Plans, refuses or accepts, and takes the waves one by one. After a failure the rest is planned again."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from ....module_utils.errors import Refusal, present
from ...engine.job import Job
from ...planning.plan import Plan, PlannedStep
from ...state.records import InstanceRecord, is_recreated, is_restartable
from ...words import listed
from ..cluster import Cluster
from ..observe import damage, reconcile
from ..progress import Failure, steps_of, unplaced, with_unplaced
from . import executor, hooks, images, journal, regrouping, wording
from .recovery import Attempt


class PlanRefused(Exception):
    """The plan is not complete. Its `unplaced` say why, so this needs no message."""


@dataclass(frozen=True)
class Goal:
    """What a job wants done."""

    plan: Callable[[], Plan]  # what is still to do; it is asked again after a step has failed
    record_after: journal.RecordAfter = lambda step, record: record  # the job's own changes to an instance's record
    newcomer: Callable[[str], InstanceRecord | None] = lambda name: None  # a guest that the ledger does not have yet


def execute(cluster: Cluster, goal: Goal, in_part: bool = False) -> Job[None]:
    """With `in_part` it does what it can, and the job then fails naming the rest."""
    (make_plan if in_part else plan_or_refuse)(cluster, goal)
    yield from carry_out(cluster, goal)


def plan_or_refuse(cluster: Cluster, goal: Goal) -> Plan:
    """Refuse before the first step if the job cannot finish, unless the user allows a partial result."""
    plan = make_plan(cluster, goal)
    refuse_unless(cluster, plan["complete"])
    return plan


def refuse_unless(cluster: Cluster, complete: bool) -> None:
    if not (complete or cluster.options.allow_partial):
        cluster.progress.refused = True
        raise PlanRefused


def make_plan(cluster: Cluster, goal: Goal) -> Plan:
    reconcile.reconcile(cluster)
    plan = goal.plan()
    while damage.check_definitions(cluster, _needing_definitions(cluster, plan)):
        reconcile.reconcile(cluster)
        plan = goal.plan()
    for action in sorted({step["action"] for step in steps_of(plan)}):
        if reason := cluster.declared.provider.why_not(action):
            raise Refusal(f"The plan cannot be carried out, as {reason}")
    planned = {step["instance"] for step in steps_of(plan)}
    reasons = {entry["instance"]: entry["reason"] for entry in plan["unplaced"]}
    failed = [
        unplaced(name, _why_it_stays(cluster, name, failure, reasons.get(name)))
        for name, failure in cluster.progress.failures.items()
        if name not in planned
    ]
    cluster.progress.plan = with_unplaced(plan, failed)
    return cluster.progress.plan


def _needing_definitions(cluster: Cluster, plan: Plan) -> Iterator[str]:
    for step in steps_of(plan):
        name, action = step["instance"], step["action"]
        if action == "migrate" or (action == "restart" and not is_recreated(cluster.snapshot.instances[name])):
            yield name


def _why_it_stays(cluster: Cluster, name: str, failure: Failure, planners_reason: str | None) -> str:
    if name in cluster.blockers:
        return f"{failure}; now {cluster.blockers[name].message}"
    if planners_reason not in (None, str(failure)) and not failure.final:
        return f"{failure}. With {listed(failure.failed_on)} no longer allowed: {planners_reason}"
    return str(failure)


def carry_out(cluster: Cluster, goal: Goal) -> Job[None]:
    """The latest plan. A check run stops here."""
    if cluster.check:
        _foresee_autostarts(cluster, goal)
        yield from images.fetch(cluster)
    while cluster.writes and not (yield from _take_waves(cluster, goal, present(cluster.progress.plan))):
        make_plan(cluster, goal)


def _foresee_autostarts(cluster: Cluster, goal: Goal) -> None:
    for step in steps_of(present(cluster.progress.plan)):
        record = cluster.snapshot.instances.get(step["instance"]) or goal.newcomer(step["instance"])
        autostarts = record and step["action"] != "delete" and _autostarts(cluster, step["source"], record["uuid"])
        if record and autostarts and is_restartable(goal.record_after(step, record)):
            cluster.progress.autostart_off.add(step["instance"])


def _autostarts(cluster: Cluster, host: str | None, uuid: str) -> bool:
    guest = cluster.guest(host, uuid)
    return bool(guest and guest["autostart"])


def _take_waves(cluster: Cluster, goal: Goal, plan: Plan) -> Job[bool]:
    """False if it ends early: later waves count on each step, and on every host that answered at planning."""
    if not (yield from images.fetch(cluster)):
        return False
    progress, waves = cluster.progress, [wave for wave in plan["waves"] if wave]
    hosts = cluster.seen.keys() & {host or "" for step in steps_of(plan) for host in (step["source"], step["target"])}
    progress.waived.update(plan["waived"] if waves else ())
    for number, wave in enumerate(waves, start=1):
        yield from _take(cluster, goal, wave, len(waves) - number, hosts)
        failed = [step["instance"] for step in wave if step["instance"] in progress.failures]
        for name in failed:
            cluster.context.say(f"{name}: {progress.failures[name].errors[-1]}")
        if failed or not hosts <= cluster.seen.keys():
            if back := regrouping.way_back(cluster, wave):
                names = listed(step["instance"] for step in back)
                progress.note(f"Sent back, so that a hard affinity group stays together: {names}.")
                yield from _take(cluster, goal, back, 0, hosts)
            return False
    return True


def _take(cluster: Cluster, goal: Goal, wave: list[PlannedStep], waves_after: int, hosts: Collection[str]) -> Job[None]:
    progress = cluster.progress
    number = len(progress.waves) + 1
    progress.described.update({(number, step["instance"]): wording.describe(cluster, step) for step in wave})
    opened = [journal.open_step(cluster, step, goal.newcomer(step["instance"]), goal.record_after) for step in wave]
    progress.waves.append([])
    cluster.context.say(f"Wave {number} of {number + waves_after}: {wording.describe_wave(cluster, wave)}")
    attempts = {
        step["instance"]: Attempt(
            fresh=not step["hooked"], autostarted=_autostarts(cluster, step["source"], step["uuid"])
        )
        for step in opened
    }
    yield from hooks.create(cluster, [step for step in opened if step["hooked"]], attempts)
    yield from executor.settle(cluster, attempts, own=True, hosts_ahead=hosts)
