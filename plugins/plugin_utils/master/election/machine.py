"""One job on one master, from the first look to the end."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import election, last_seen, outsiders
from .check import check
from .failover import failover
from .membership import init, rejoin
from .request import Steps
from .run import Run
from .switchover import switchover

_CHANGES = {"init": init, "switchover": switchover, "failover": failover, "rejoin": rejoin}


def steps(run: Run) -> Steps[None]:
    """What came of it is in `run`, which the caller still has if this raises."""
    readers = None
    try:
        yield from run.gather()
        readers = outsiders.find(run)
        if run.request.kind == "check":
            yield from check(run)
        else:
            yield from _CHANGES[run.request.kind](run)
    except Refusal as refusal:
        run.faults.append(str(refusal))
        yield from election.withdraw(run)
    yield from _look_at_outcome(run)
    outsiders.tell(run, readers)
    yield from last_seen.leave(run)


def _look_at_outcome(run: Run) -> Steps[None]:
    """So that the summary, and what is left with the voters, tell what is there, and not what was ordered."""
    master = run.serving_master()
    if not (master and run.changed and run.statuses[master].measured) or run.request.check_mode:
        return
    yield from run.look_again("Looking at the outcome", run.answering())
    if master in run.answering() and not (run.statuses[master].serving or run.statuses[master].unsure):
        run.faults.append(f"{master} was the master, but has ceased to serve; run master_failover")
