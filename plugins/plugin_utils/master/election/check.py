"""master_check: succeed only if the master is agreed, is alone in serving, and can complete a commit."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import commits, findings, quorum
from .request import Steps
from .run import Run, listed


def check(run: Run) -> Steps[None]:
    master = quorum.require_master(run)
    quorum.require_no_rival(run, master)
    if run.standing.promises:
        raise Refusal(f"A dispute: epoch {run.standing.promises[-1].epoch} is promised, but open; run master_failover")
    if not run.standing.is_settled():
        stale = [host for host in run.voting() if run.records[host].master != master]
        raise Refusal(
            f"A dispute: no majority names {master}, the newest master. "
            f"Run master_rejoin -e quorate_target={','.join(stale)}"
        )
    quorum.require_serving(run, master)
    quorum.require_alone(run, master)
    holders = run.address_holders()
    if run.request.address and holders != [master]:
        raise Refusal(
            f"The address {run.request.address} is on {listed(holders)}, not on {master} alone; run master_failover"
        )
    yield from confirm_lag(run, master)
    yield from commits.confirm_standbys(run, master)
    quorum.require_serving(run, master)
    if cause := commits.blocked(run, master):
        raise Refusal(
            f"{master} serves, but no commit can complete: {cause}. "
            "Bring a standby back with master_rejoin; or change that setting, and run master_check again"
        )
    kinds = dict.fromkeys(one["kind"] for one in findings.findings(run))
    if fatal := [kind for kind in kinds if kind in run.request.fatal_findings]:
        raise Refusal(f"{master} is the agreed master and serves, but quorate_fail_on_findings counts {listed(fatal)}")
    run.headline = f"{master} is the agreed master, and serves."


def confirm_lag(run: Run, master: str) -> Steps[None]:
    """A busy master that was looked at after a standby only seems to be ahead of it."""
    yield from run.look_again("Reading the positions again", findings.lagging(run, master))
