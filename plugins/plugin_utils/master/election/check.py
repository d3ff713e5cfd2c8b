"""master_check: succeed only if the master is agreed, and is alone in serving."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import quorum
from .run import Run, listed


def check(run: Run) -> None:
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
    run.headline = f"{master} is the agreed master, and serves."
