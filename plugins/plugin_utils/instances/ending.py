"""The end of every run, however it went: record it, give the lease back, and say what came of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...module_utils.errors import QuorateError
from ..planning import api
from ..state.records import Record
from ..status.reporting import page, recorder
from . import lease
from .cluster import Run
from .observe import findings, reconcile, view
from .progress import empty_plan


def close(run: Run) -> None:
    progress = run.progress
    run.agenda.clear()
    if run.surveyed:
        reconcile.reconcile(run)
        twice = {name: trouble for name, trouble in run.troubles.items() if trouble.kind == "running_twice"}
        progress.problems += [f"{name}: {trouble.message}" for name, trouble in twice.items() if run.job.writes]
    if run.check and progress.plan and not progress.refused:
        progress.changed |= any(progress.plan["waves"])
    with _as_problem(run):
        if run.writes and run.surveyed and not run.token:
            lease.take_if_free(run)
        if run.token and run.surveyed:
            run.save()
            recorder.record_job(run.ledger, run.token, _report(run))
        elif run.check and run.job.writes and run.options.report and (progress.plan or is_complete(run)):
            _draw_plan(run, run.options.report)
    with _as_problem(run):
        lease.give_back(run)


def is_complete(run: Run) -> bool:
    return not (run.progress.problems or run.progress.unplaced or run.progress.refused)


def has_failed(run: Run) -> bool:
    """A partial result that the user allowed is no failure; a step that went wrong is one."""
    progress = run.progress
    allowed = run.options.allow_partial and not (progress.problems or progress.failures or progress.refused)
    return not (is_complete(run) or allowed)


def artifact(run: Run) -> Record:
    outcome = {"job": run.job.name, "complete": is_complete(run), "changed": run.progress.changed}
    return {**outcome, **run.job.artifact(run), "notes": list(run.progress.notes), "problems": run.progress.problems}


@contextmanager
def _as_problem(run: Run) -> Iterator[None]:
    try:
        yield
    except QuorateError as error:
        run.progress.problem(str(error))


def _report(run: Run) -> Record:
    progress = run.progress
    return {
        "job": run.job.name,
        "holder": run.holder,
        "complete": is_complete(run),
        "changed": progress.changed,
        "done": progress.done,
        "unplaced": progress.unplaced,
        "pending": run.job.pending(run) if progress.plan else {},
        "fleet": view.as_it_is(run),
    }


def _draw_plan(run: Run, path: str) -> None:
    fleet = view.as_it_is(run)
    page.write_page(
        path,
        cluster=run.ledger.cluster,
        fleet=fleet,
        findings=[*api.audit_fleet(fleet)["findings"], *findings.of_hosts(run), *findings.of_instances(run)],
        history=recorder.read_recorded(run.ledger).history(),
        plan=run.job.artifact(run).get("plan") or empty_plan(),
        requests=run.job.requests(),
    )
    run.progress.note(f"The plan is drawn in {path}.")
