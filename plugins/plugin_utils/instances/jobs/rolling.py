"""Maintains hosts batch by batch: drain, the user's tasks, restore, the user's health check.

How far it has come is in the ledger, so a rerun goes on from the phase that failed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ....module_utils.errors import Refusal
from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Batch, Plan, RollingPlan
from ...state.records import PlainFleet, RollingRecord
from ...words import listed
from .. import reopening
from ..cluster import Cluster
from ..discovery import discover
from ..execute import hooks, waves
from ..execute.waves import Goal
from ..masters import Masters
from ..observe import host_records, view
from ..progress import joined, plan_of
from ..runner import run_job
from .drain import close_hosts, plan_drain
from .targets import known, note_unmanaged

PHASES = ("drain", "maintain", "restore", "health")


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        known(cluster.options.target, "quorate_target", "host in quorate_hosts called", cluster.hosts)
        return rolling(cluster, cluster.options.target, table.MAX_BATCH.read(cluster.variables))

    return run_job(context, job)


def rolling(cluster: Cluster, named: Sequence[str], max_batch: int | None) -> Job[None]:
    """With no host `named`, it takes all that answer."""
    progress, masters = cluster.progress, Masters(cluster)
    if "maintain" not in cluster.options.hooks:
        progress.note("quorate_hooks names no maintain tasks, so hosts are only drained and restored.")
    yield from discover(cluster)
    state = _resumed(cluster, named)
    note_unmanaged(cluster, _waiting(state))
    survey = yield from masters.look(_waiting(state))
    foreseen = progress.details["plan"] = progress.batches = _plan_rest(cluster, state, masters, max_batch)
    progress.plan = _flattened(foreseen)
    waves.refuse_unless(cluster, foreseen["complete"])
    if not masters.has_voters(state["batch"]):  # those of an unfinished batch are not seen as they will be
        yield from masters.foresee(survey, [batch for batch in foreseen["batches"] if batch["plan"]["complete"]])
    elif cluster.check and state["phase"] in ("drain", "maintain"):
        yield from masters.make_way(state["batch"], later=_waiting(state))
    if cluster.check:
        progress.changed = bool(foreseen["batches"] or state["batch"])
        for number, batch in enumerate(foreseen["batches"], start=1):
            progress.note(f"Batch {number} would be {listed(batch['hosts'])}.")
        return
    batches: list[Batch] = []
    try:
        while state["batch"] or _choose_batch(cluster, state, masters, max_batch):
            batches.append((yield from _maintain_batch(cluster, state, masters)))
    finally:
        complete = set(state["hosts"]) <= set(state["done"])
        progress.details["plan"] = {"complete": complete, "batches": batches, "unplaced": progress.unplaced}
        if state["batch"]:
            goes_on = f"it goes on with the {state['phase']} phase of {listed(state['batch'])}"
            progress.advice.append(f"Fix the cause, and run quorate.cluster.rolling again: {goes_on}")


def _maintain_batch(cluster: Cluster, state: RollingRecord, masters: Masters) -> Job[Batch]:
    batch, first_wave = state["batch"], len(cluster.progress.waves)
    steps: dict[str, Callable[[], Job[None]]] = {
        "drain": partial(_drain, cluster, state, masters),
        "maintain": partial(_maintain, cluster, state, masters),
        "restore": partial(_restore, cluster, state),
        "health": partial(_check_health, cluster, state, masters),
    }
    cluster.progress.changed = True
    for phase in PHASES[PHASES.index(state["phase"]) :]:
        state["phase"] = phase
        cluster.snapshot.runs.put(_key(cluster), state.copy())
        yield from steps[phase]()
        if not cluster.token:
            yield from discover(cluster)
    cluster.progress.note(f"Maintained: {listed(batch)}.")
    state.update({"done": sorted([*state["done"], *batch]), "batch": [], "phase": PHASES[0]})
    cluster.snapshot.runs.put(_key(cluster), state.copy())
    return {"hosts": batch, "plan": cluster.progress.as_done(first_wave)}


def _drain(cluster: Cluster, state: RollingRecord, masters: Masters) -> Job[None]:
    goal = Goal(partial(plan_drain, cluster, state["batch"], masters))
    if "before_drain" in cluster.options.hooks:
        yield from masters.make_way(state["batch"], plan_of([], []), _waiting(state))
        yield from hooks.on_hosts(cluster, "before_drain", state["batch"])
        yield from discover(cluster)
    plan = waves.make_plan(cluster, goal)
    _require_all_placed(cluster, state)
    yield from masters.make_way(state["batch"], plan, _waiting(state))
    close_hosts(cluster, state["batch"])
    yield from waves.carry_out(cluster, goal)
    _require_all_placed(cluster, state)


def _maintain(cluster: Cluster, state: RollingRecord, masters: Masters) -> Job[None]:
    if "maintain" in cluster.options.hooks:
        yield from masters.make_way(state["batch"], later=_waiting(state))  # the drain, or an earlier run, is long past
        yield from hooks.on_hosts(cluster, "maintain", state["batch"])
        yield from reopening.await_boot(cluster, state["batch"])  # the user's tasks may leave a host booting


def _restore(cluster: Cluster, state: RollingRecord) -> Job[None]:
    yield from reopening.wake(cluster, state["batch"])
    yield from reopening.reopen(cluster, _reopened(state))
    yield from waves.execute(cluster, Goal(partial(reopening.plan_starts, cluster, _reopened(state))), in_part=True)
    _require_all_placed(cluster, state)


def _check_health(cluster: Cluster, state: RollingRecord, masters: Masters) -> Job[None]:
    yield from hooks.on_hosts(cluster, "after_restore", state["batch"])
    yield from hooks.on_hosts(cluster, "health", state["batch"])
    yield from masters.await_return(state["batch"])


def _require_all_placed(cluster: Cluster, state: RollingRecord) -> None:
    if cluster.progress.unplaced:
        raise Refusal(f"The {state['phase']} of {listed(state['batch'])} cannot finish")


def _choose_batch(cluster: Cluster, state: RollingRecord, masters: Masters, max_batch: int | None) -> bool:
    """Planned afresh each time, since other jobs may have run while the user's tasks did."""
    rest = _plan_rest(cluster, state, masters, max_batch)
    batches = [batch for batch in rest["batches"] if batch["plan"]["complete"]]
    if batches:
        state.update({"batch": sorted(batches[0]["hosts"]), "phase": PHASES[0]})
        cluster.context.say(f"Batch {listed(state['batch'])}; {len(batches) - 1} more to come")
    else:
        cluster.progress.plan = {**_flattened(rest), "waves": []}
        if not _waiting(state) or cluster.options.allow_partial:
            cluster.snapshot.runs.put(_key(cluster), None)
    return bool(batches)


def _plan_rest(cluster: Cluster, state: RollingRecord, masters: Masters, max_batch: int | None) -> RollingPlan:
    if not _waiting(state):
        return {"complete": True, "batches": [], "skipped": []}
    fleet, reopened, recorded = view.for_planning(cluster), set(_reopened(state)), cluster.snapshot.instances
    for entry in fleet["hosts"]:
        if entry["name"] in reopened:
            entry["state"] = "up"
    for entry in fleet["instances"]:
        if entry["host"] in reopened and entry["name"] in recorded and recorded[entry["name"]]["waits"]:
            entry["state"] = "running"
    singly = masters.in_turn(_waiting(state))
    parts = [[host for host in _waiting(state) if host not in singly], *([host] for host in singly)]
    return _plan_parts(cluster, masters.spare_voters(fleet), list(filter(None, parts)), max_batch)


def _plan_parts(cluster: Cluster, fleet: PlainFleet, parts: list[list[str]], max_batch: int | None) -> RollingPlan:
    """One part after the other, so that no batch has hosts of two."""
    whole: RollingPlan = {"complete": True, "batches": [], "skipped": []}
    for hosts in parts:
        part = api.plan_rolling(fleet, hosts, max_batch, **cluster.options.planner)
        whole["complete"] &= part["complete"]
        whole["batches"] += part["batches"]
        moved = {name: host for batch in part["batches"] for name, host in batch["plan"]["assignments"].items()}
        for entry in fleet["instances"]:
            entry["host"] = moved.get(entry["name"], entry["host"])
    return whole


def _flattened(rest: RollingPlan) -> Plan:
    return joined([batch["plan"] for batch in rest["batches"]])


def _waiting(state: RollingRecord) -> list[str]:
    begun = {*state["done"], *state["batch"]}
    return [host for host in state["hosts"] if host not in begun]


def _reopened(state: RollingRecord) -> list[str]:
    """A host that was in maintenance before stays so."""
    return [host for host in state["batch"] if host not in state["closed"]]


def _key(cluster: Cluster) -> str:
    return f"rolling {cluster.inventory}"


def _resumed(cluster: Cluster, named: Sequence[str]) -> RollingRecord:
    hosts = sorted(named or cluster.hosts)
    closed = [host for host in hosts if host_records.record_of(cluster, host)["state"] != "up"]
    state: RollingRecord = {"hosts": hosts, "done": [], "batch": [], "phase": PHASES[0], "closed": closed}
    if earlier := cluster.snapshot.runs.get(_key(cluster)):
        # Without the hosts that have left the inventory since, as one of them may never come back.
        batch = [host for host in earlier["batch"] if host in cluster.hosts]
        if not set(batch) <= set(hosts):
            raise Refusal(f"An earlier rolling run stopped at {listed(batch)}; include that in quorate_target")
        closed = [host for host in closed if host not in batch or host in earlier["closed"]]
        phase = earlier["phase"] if batch else PHASES[0]
        state = {"hosts": hosts, "done": earlier["done"], "batch": batch, "phase": phase, "closed": closed}
        cluster.progress.note(f"This goes on from an earlier run, which finished {listed(state['done']) or 'no host'}.")
    if state["phase"] == "maintain" and not _is_drained(cluster, state["batch"]):
        state["phase"] = PHASES[0]
    if silent := [host for host in _waiting(state) if host not in cluster.seen]:
        if named and (degraded := cluster.degraded.intersection(silent)):
            host = min(degraded)
            raise Refusal(f"{host} {cluster.why_unseen(host)}; repair it, or take it out of quorate_target")
        if named:
            raise Refusal(f"No answer from {listed(silent)}; bring it back, or take it out of quorate_target")
        state["hosts"] = [host for host in hosts if host not in silent]
        cause = "does not answer" + " or is degraded" * bool(cluster.degraded.intersection(silent))
        cluster.progress.note(f"Left out, since it {cause}: {listed(silent)}.")
    return state


def _is_drained(cluster: Cluster, batch: list[str]) -> bool:
    """Someone may have restored these hosts since the run that drained them."""
    running = {record["host"] for record in cluster.snapshot.instances.values() if record["seen"] == "running"}
    return not any(host in running or view.host_state(cluster, host) == "up" for host in batch)
