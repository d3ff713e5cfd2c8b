"""What a job hands to the page."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..fleet.model import Keys
from ..master.election.verdict import Verdict
from ..planning.plan import Plan, PlannedStep, RollingPlan
from .details import Observed, Wording
from .findings import Finding
from .shapes import HistoryEntry, JobOutcome, Refused


def by_action(step: PlannedStep) -> tuple[str, str]:
    return step["action"], ""


@dataclass(frozen=True)
class Content:
    """What a page tells beside its fleet."""

    findings: Sequence[Finding] = ()
    spare_for: str = "host"  # whose loss the findings ask about
    history: Sequence[HistoryEntry] = ()
    master: Mapping[str, Verdict] = field(default_factory=dict)  # by name
    unplaced: Sequence[Refused] = ()  # by earlier jobs
    observed: Mapping[str, Observed] = field(default_factory=dict)  # by instance
    notes: Sequence[str] = ()
    plan: Plan | RollingPlan | None = None  # the fleet is as it is before
    job: JobOutcome = field(default_factory=JobOutcome)  # whose plan it is
    requests: Mapping[str, Keys] = field(default_factory=dict)  # they size what the plan creates
    wording: Wording = by_action
    fenced: Collection[str] = ()  # the hosts that the plan would fence
