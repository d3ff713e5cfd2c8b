"""The end of every run, however it went: record it, and give the lease back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...module_utils.errors import present
from ..engine.result import describe
from ..status.reporting import recorder
from ..status.shapes import JobReport
from . import lease, plan_page, report
from .cluster import Cluster
from .observe import reconcile, states, view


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
        elif plan_page.is_wanted(cluster):
            plan_page.draw(cluster, present(cluster.options.report))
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
