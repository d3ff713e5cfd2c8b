"""What the history and the page are told: what a run was asked, how it ended, and what it knows of the guests."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ...module_utils.errors import InputError
from ..config import table
from ..status.details import Observed
from ..status.history import outcome_of
from ..status.shapes import JobOutcome
from .cluster import Cluster
from .observe import states


def outcome(cluster: Cluster) -> JobOutcome:
    progress, job = cluster.progress, cluster.context.job
    destination: list[str] = []
    with suppress(InputError):  # then it is among the problems
        destination = table.DESTINATION.read(cluster.variables) if job in table.DESTINATION.jobs else []
    return {
        "job": job,
        "target": cluster.options.target if job in table.TARGET.jobs else [],
        "destination": destination,
        "outcome": outcome_of(progress.is_complete, progress.changed, progress.refused, progress.tried),
        "reasons": [*progress.problems, *(f"{entry['instance']}: {entry['reason']}" for entry in progress.unplaced)],
    }


def observed(cluster: Cluster, obstacles: Mapping[str, str | None]) -> dict[str, Observed]:
    found = {}
    for name, record in cluster.snapshot.instances.items():
        now, obstacle = states.state_of(cluster, record), obstacles.get(name)
        if name in cluster.in_progress:
            now = states.GuestState("changing", cluster.snapshot.steps[name]["action"])
        outlives_host = not obstacle if name in obstacles else None
        is_unwanted = bool(states.fault_of(cluster, record, now))
        found[name] = Observed(
            record["addresses"], now.state, now.reason, now.label, outlives_host, obstacle, is_unwanted
        )
    return found
