"""Shuts the named instances down and starts them again, turn by turn.

Between its stop and its start the lease is held, and a guest `waits`, as after a drain. So if the run dies there,
`status` reports the guest, and `heal`, `start` or another `reboot` starts it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from ....module_utils.errors import Refusal
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning.plan import Plan, PlannedStep
from ...state.records import InstanceRecord
from ...words import listed
from .. import shared_rules
from ..cluster import Cluster
from ..discovery import discover
from ..execute import hooks, starting, waves
from ..execute.waves import Goal
from ..masters import Masters
from ..observe import states, view
from ..progress import joined, plan_of, step_in_place, unplaced, with_unplaced
from ..runner import run_job
from .targets import check_instances, known, require_target
from .turns import Turns, arrange


def run(context: Context) -> Job[Result]:
    return run_job(context, lambda cluster: reboot(cluster, require_target(cluster, "the instances to reboot")))


def reboot(cluster: Cluster, names: Sequence[str]) -> Job[None]:
    masters = Masters(cluster)
    yield from discover(cluster)
    check_instances(cluster, names)
    known(cluster.options.planner["waive"], "quorate_waive", "group", shared_rules.merged(cluster)[0])
    yield from _foresee(cluster, names, masters)
    if cluster.check:
        return
    waiting, back = set(names), set[str]()
    try:
        while turns := _turns_to_come(cluster, waiting, masters):
            cluster.context.say(f"Turn of {listed(turns[0])}; {len(turns) - 1} more to come")
            yield from _take_turn(cluster, turns[0], waiting, masters)
            if cluster.progress.failures:
                return
            back.update(turns[0])
            yield from _await_health(cluster, turns[0], masters)
            _require_running(cluster, back)
    finally:
        _tell_of_the_rest(cluster, waiting)


def _arranged(cluster: Cluster, names: Collection[str], masters: Masters) -> Turns:
    return arrange(cluster, names, {name: masters.leads(voter) for voter, name in masters.voters_among(names).items()})


def _foresee(cluster: Cluster, names: Sequence[str], masters: Masters) -> Job[None]:
    """Refuses before the first step unless every turn can be taken."""
    progress = cluster.progress
    survey = yield from masters.look_for(masters.voters_among(names))
    turns, left = _arranged(cluster, names, masters)
    progress.plan = with_unplaced(joined([_plan_turn(cluster, turn) for turn in turns]), left)
    waves.refuse_unless(cluster, not left)
    down = [name for turn in turns[:1] for name in turn if not starting.runs(cluster, name)]
    if voters := masters.voters_among(down):  # the masters are not seen as they will be
        progress.note(f"Whether the masters can do without other voters is judged once {listed(voters)} is back.")
    else:
        yield from masters.foresee_turns(survey, [masters.voters_among(turn) for turn in turns])
    if down:
        progress.note(f"Down already, so taken first: {listed(down)}.")
    if "health" not in cluster.options.hooks and any(not masters.voters_among(turn) for turn in turns[:-1]):
        progress.note(
            "quorate_hooks names no health tasks, so a turn follows as soon as the guests of the last are switched on,"
            " and they may still be booting."
        )


def _plan_turn(cluster: Cluster, turn: Sequence[str]) -> Plan:
    starts = [step_in_place("start", name, cluster.snapshot.instances[name]["host"]) for name in turn]
    return joined([_plan_stops(cluster, turn), plan_of([starts], [])])


def _plan_stops(cluster: Cluster, turn: Sequence[str]) -> Plan:
    records = {name: cluster.snapshot.instances[name] for name in turn if name not in cluster.progress.failures}
    stops = [step_in_place("stop", name, one["host"]) for name, one in records.items() if one["seen"] == "running"]
    return plan_of([stops] if stops else [], [])


def _turns_to_come(cluster: Cluster, waiting: Collection[str], masters: Masters) -> list[list[str]]:
    """Arranged afresh each time, since another member may have gone down meanwhile."""
    turns, left = _arranged(cluster, waiting, masters)
    cluster.progress.plan = plan_of([], left)
    return turns if not left or cluster.options.allow_partial else []


def _take_turn(cluster: Cluster, turn: list[str], waiting: set[str], masters: Masters) -> Job[None]:
    """It takes the turn's instances out of `waiting` once nothing stands in their way."""
    progress, running = cluster.progress, [name for name in turn if starting.runs(cluster, name)]
    later = masters.voters_among(waiting.difference(turn))
    yield from masters.do_without(masters.voters_among(running), later, are_due_back=True)
    waiting.difference_update(turn)
    after = partial(_record_after, cluster)
    yield from waves.execute(cluster, Goal(partial(_plan_stops, cluster, turn), after), in_part=True)
    stopped = [name for name in turn if cluster.snapshot.instances[name]["seen"] == "stopped"]
    for name in progress.failures.keys() & set(stopped) - cluster.blockers.keys():
        progress.note(f"{name} is stopped, though {progress.failures.pop(name)}.")
    yield from waves.execute(cluster, Goal(partial(starting.plan, cluster, stopped), after), in_part=True)


def _record_after(cluster: Cluster, step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
    """On a host in maintenance, `status` would take a guest that waits for one that a drain has stopped."""
    return {**record, "state": "running", "waits": view.host_state(cluster, record["host"]) == "up"}


def _await_health(cluster: Cluster, turn: Sequence[str], masters: Masters) -> Job[None]:
    _require_running(cluster, turn)
    yield from hooks.on_hosts(cluster, "health", sorted({cluster.snapshot.instances[name]["host"] for name in turn}))
    yield from masters.await_voters(masters.voters_among(turn))
    yield from discover(cluster)


def _require_running(cluster: Cluster, names: Collection[str]) -> None:
    for name in sorted(names):
        if (record := cluster.snapshot.instances.get(name)) and not starting.runs(cluster, name):
            host = record["host"]
            cause = f"it {states.state_of(cluster, record).words}; look at its console on {host}"
            cause = cause if host in cluster.seen else view.why_out_of_reach(cluster, host)
            raise Refusal(f"{name} is not seen running after its reboot: {cause}")


def _tell_of_the_rest(cluster: Cluster, waiting: set[str]) -> None:
    progress = cluster.progress
    if not (waiting and (progress.done or progress.failures)):
        return
    untouched = sorted(waiting - {entry["instance"] for entry in progress.unplaced})
    left = [unplaced(name, "it is not rebooted, as the job ended before its turn") for name in untouched]
    progress.plan = with_unplaced(progress.plan or plan_of([], []), left)
    progress.advice.append(f"For the rest, run quorate.cluster.reboot -e quorate_target={','.join(sorted(waiting))}")
