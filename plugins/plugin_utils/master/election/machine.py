"""One job on one master, from the first look to the end."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import election
from .check import check
from .failover import failover
from .membership import init, rejoin
from .request import Steps
from .run import Run
from .switchover import switchover

_CHANGES = {"init": init, "switchover": switchover, "failover": failover, "rejoin": rejoin}


def steps(run: Run) -> Steps[None]:
    """What came of it is in `run`, which the caller still has if this raises."""
    try:
        yield from run.gather()
        if run.request.kind == "check":
            check(run)
        else:
            yield from _CHANGES[run.request.kind](run)
    except Refusal as refusal:
        run.faults.append(str(refusal))
        yield from election.withdraw(run)
