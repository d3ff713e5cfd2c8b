"""The end of every run, however it went: record it, and give the lease back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ..engine.result import describe
from ..state.records import PlainFleet
from ..status.findings import Finding
from ..status.reporting import page, recorder
from ..status.shapes import JobReport
from . import lease, report
from .cluster import Cluster
from .observe import findings, outlook, reconcile, states, view
from .progress import plan_of


def close(cluster: Cluster) -> None:
    progress = cluster.progress
    with _as_problem(cluster):
        if cluster.is_discovered:
            reconcile.reconcile(cluster)
        for name, blocker in cluster.blockers.items():
            if blocker.kind == "running_twice" and cluster.acts:
                progress.problem(f"{name}: {blocker.message}")
        if cluster.check and progress.plan and not progress.refused:
            progress.changed |= any(progress.plan["waves"])
        if cluster.writes and cluster.is_discovered:
            _record(cluster)
        elif cluster.check and cluster.acts and cluster.options.report:
            _draw_plan(cluster, cluster.options.report)
    with _as_problem(cluster):
        lease.give_back(cluster)


@contextmanager
def _as_problem(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cluster.progress.problem(describe(error))


def _record(cluster: Cluster) -> None:
    if not cluster.token:
        lease.take_if_free(cluster)
    if not cluster.token:
        return
    cluster.save()
    progress, instances = cluster.progress, cluster.snapshot.instances
    asked = progress.asked.items() if progress.plan else ()
    job: JobReport = {
        **report.outcome(cluster),
        "holder": cluster.holder,
        "complete": progress.is_complete,
        "changed": progress.changed,
        "done": progress.done,
        "unplaced": progress.unplaced,
        "pending": {name: one for name, one in asked if (name in instances) == (one.get("state") == "absent")},
        "fleet": states.with_frozen_as_stopped(cluster, view.as_it_is(cluster)),
    }
    for damage in recorder.record_job(cluster.ledger, cluster.token, job):
        progress.note(f"A damaged record is removed: {damage}.")


def _draw_plan(cluster: Cluster, path: str) -> None:
    """Also of a refusal, or an earlier plan's page would pass for this one's."""
    progress, seen = cluster.progress, cluster.is_discovered
    fleet: PlainFleet = view.as_it_is(cluster) if seen else {"hosts": []}
    recorded = recorder.read_recorded(cluster.ledger) if seen else None
    audit, obstacles = outlook.assess(cluster, fleet) if seen else ([], {})
    page.write_page(
        path,
        cluster=cluster.ledger.cluster,
        fleet=fleet,
        findings=[*audit, *_findings(cluster)] if seen else [],
        spare_for=cluster.options.planner["spare_for"],
        history=recorded.history() if recorded else [],
        observed=report.observed(cluster, obstacles),
        notes=[*progress.notes, *(recorded.warnings() if recorded else ())],
        plan=progress.batches or progress.plan or plan_of([], []),
        job=report.outcome(cluster),
        requests=progress.changes,
    )
    progress.note(f"The plan is drawn in {path}.")


def _findings(cluster: Cluster) -> list[Finding]:
    return [*findings.of_hosts(cluster), *findings.of_records(cluster), *findings.of_instances(cluster)]
