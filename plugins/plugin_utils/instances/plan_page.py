"""The page that a job draws of its plan under --check."""

from __future__ import annotations

from functools import partial

from ..status.reporting import page, recorder
from . import report, summary
from .cluster import Cluster, Picture
from .execute import wording
from .observe import findings, outlook, view
from .progress import plan_of


def is_wanted(cluster: Cluster) -> bool:
    return bool(cluster.check and cluster.acts and cluster.options.report)


def keep_picture(cluster: Cluster) -> None:
    """As first seen. A check goes on to assume things, such as a fence, that the page must not show as facts."""
    if is_wanted(cluster) and cluster.picture is None:
        fleet = view.as_it_is(cluster)
        audit, obstacles = outlook.assess(cluster, fleet)
        seen = [*findings.of_hosts(cluster), *findings.of_records(cluster), *findings.of_instances(cluster)]
        cluster.picture = Picture(fleet, [*audit, *seen], report.observed(cluster, obstacles))


def draw(cluster: Cluster, path: str) -> None:
    """Also of a refusal, or an earlier plan's page would pass for this one's."""
    progress, picture = cluster.progress, cluster.picture or Picture({"hosts": []}, [], {})
    recorded = recorder.read_recorded(cluster.ledger) if cluster.picture else None
    page.write_page(
        path,
        cluster=cluster.ledger.cluster,
        **picture._asdict(),
        spare_for=cluster.options.planner["spare_for"],
        history=recorded.history() if recorded else [],
        notes=[*summary.notes_and_waivers(cluster), *(recorded.warnings() if recorded else ())],
        plan=(progress.batches or progress.plan) if progress.plan else plan_of([], []),
        job=report.outcome(cluster),
        requests=progress.changes,
        wording=partial(wording.verb_and_remark, cluster),
        fenced=cluster.fenced,
    )
    progress.note(f"The plan is drawn in {path}.")
