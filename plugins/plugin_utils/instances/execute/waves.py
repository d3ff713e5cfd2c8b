"""Plans, refuses or accepts, and takes the waves one by one. After a failure the rest is planned again."""

from __future__ import annotations

from collections import Counter
from functools import partial

from ....module_utils.errors import present
from ...state.records import Record
from ...words import counted, listed
from ..cluster import Run
from ..observe import reconcile
from ..progress import Failure, unplaced, with_unplaced
from . import executor, hooks, journal, regrouping
from .recovery import Attempt


def decide(run: Run) -> None:
    if not consider(run):
        return
    if run.check:
        run.progress.changed |= run.job.accepting_changes(run)
    else:
        run.then(run.job.accept, carry_out)


def consider(run: Run) -> bool:
    """Plan, and refuse before the first step if the job cannot finish."""
    if not _plan(run)["complete"] and not (run.options.allow_partial or run.job.salvages):
        run.progress.refused = True
        run.agenda.clear()
    return not run.progress.refused


def carry_out(run: Run) -> None:
    plan = present(run.progress.plan)
    waves = [wave for wave in plan["waves"] if wave]
    if waves:
        run.progress.waived.update(plan["waived"])
        ends = (host for wave in waves for step in wave for host in (step["source"], step["target"]))
        run.hosts_ahead = {host for host in ends if host in run.sightings}
        run.turns_ahead = sum(3 if any(step["action"] == "migrate" for step in wave) else 1 for wave in waves)
        run.then(partial(_take, waves))


def _plan(run: Run) -> Record:
    reconcile.reconcile(run)
    plan = run.job.plan(run)
    planned = {step["instance"] for wave in plan["waves"] for step in wave}
    reasons = {entry["instance"]: entry["reason"] for entry in plan["unplaced"]}
    failed = []
    for name, failure in run.progress.failures.items():
        if name not in planned:
            failed.append(unplaced(name, _why_it_stays(run, name, failure, reasons.get(name))))
    run.progress.plan = with_unplaced(plan, failed)
    return run.progress.plan


def _why_it_stays(run: Run, name: str, failure: Failure, planners_reason: str | None) -> str:
    if name in run.troubles:
        return f"{failure}; now {run.troubles[name].message}"
    if planners_reason and not failure.final:
        return f"{failure}. With {listed(failure.shunned)} no longer allowed: {planners_reason}"
    return str(failure)


def _take(waves: list[list[Record]], run: Run) -> None:
    run.then(partial(_take_one, waves[0], len(waves) - 1), partial(_go_on, waves))


def _take_one(wave: list[Record], waves_after: int, run: Run) -> None:
    progress = run.progress
    opened = [journal.open_step(run, planned) for planned in wave]
    progress.waves.append([])
    run.say(f"Wave {len(progress.waves)} of {len(progress.waves) + waves_after}: {_described(wave)}")
    attempts = {step["instance"]: Attempt(fresh=not step["hooked"]) for step in opened}
    hooked = [step for step in opened if step["hooked"]]
    creating = hooks.creating(hooked, attempts) if hooked else ()
    run.then(*creating, partial(executor.settle, attempts, True))


def _go_on(waves: list[list[Record]], run: Run) -> None:
    """Later waves count on this one, and on every host that answered when they were planned."""
    failed = [step["instance"] for step in waves[0] if step["instance"] in run.progress.failures]
    for name in failed:
        run.say(f"{name}: {run.progress.failures[name].errors[-1]}")
    if failed or not run.hosts_ahead <= run.sightings.keys():
        run.then(_plan_again)
        if back := regrouping.way_back(run, waves[0]):
            names = listed(step["instance"] for step in back)
            run.progress.note(f"Sent back, so that a hard affinity group stays together: {names}.")
            run.then(partial(_take_one, back, 0))
    elif waves[1:]:
        run.then(partial(_take, waves[1:]))


def _plan_again(run: Run) -> None:
    _plan(run)
    carry_out(run)


def describe(step: Record) -> str:
    source, target = step["source"], step["target"]
    where = f"from {source} to {target}" if source and target and source != target else f"on {target or source}"
    return f"{step['action']} {step['instance']} {where}"


def _described(wave: list[Record]) -> str:
    if len(wave) <= 8:
        return "; ".join(map(describe, wave))
    counts = Counter(step["action"] for step in wave)
    return listed(f"{action} {counted(count, 'instance')}" for action, count in counts.items())
