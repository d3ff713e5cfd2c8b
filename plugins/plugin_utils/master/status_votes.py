"""Each named master's verdict and findings, for jobs that only report it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils.errors import QuorateError
from ..config import table
from ..engine.job import Context, Job
from . import job
from .election.findings import MasterFinding
from .election.report import report
from .election.verdict import Verdict


@dataclass
class Votes:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    findings: list[MasterFinding] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)  # why, by master
    absent: dict[str, str] = field(default_factory=dict)  # the voters that are silent or degraded, with why

    def artifact(self) -> dict[str, object]:
        """Of several masters, `verdict` speaks of the first that is not agreed, or else of the first."""
        telling = min(self.verdicts.values(), key=lambda verdict: verdict["outcome"] == "agreed", default=None)
        return {"verdict": telling, "verdicts": self.verdicts} if telling else {}


def collect(context: Context) -> Job[Votes]:
    """It changes nothing. Bad input is returned, so that the caller can report all else."""
    play = context.play
    voters = play.members(table.VOTERS_GROUP)
    try:
        is_declared = any(table.MASTER.is_set(play.variables_of(host)) for host in voters)
        masters = job.read(context, "check", every=True) if is_declared else []
    except QuorateError as error:
        return Votes(errors=[str(error)], unchecked={table.MASTER.name: str(error)})
    if absent := [host for host in voters if not play.has(host)]:
        fix = f"add {table.VOTERS_GROUP} to it"
        return Votes(notes=[f"No master is shown, as the play leaves out {', '.join(absent)}; {fix}."])
    votes = Votes()
    for run in sorted((yield from job.survey(context, masters)), key=lambda run: run.request.name):
        facts = report(run).facts
        votes.verdicts[run.request.name] = facts["verdict"]
        votes.absent |= run.silent
        votes.findings += facts["findings"]
        if run.faults:
            votes.unchecked[run.request.name] = "; ".join(run.faults)
    return votes
