"""A job as a pure function: from the replies so far to the next round, or to the end."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils.errors import Refusal
from . import election
from .check import check
from .failover import failover
from .job import Job, Reply, Round, Steps
from .membership import init, rejoin
from .report import Report, report
from .run import Run
from .switchover import switchover

_CHANGES = {"init": init, "switchover": switchover, "failover": failover, "rejoin": rejoin}
KINDS = ("check", *_CHANGES)


def steps(job: Job) -> Steps[Run]:
    run = Run(job)
    try:
        yield from run.gather()
        if job.kind == "check":
            check(run)
        else:
            yield from _CHANGES[job.kind](run)
    except Refusal as refusal:
        run.faults.append(str(refusal))
        yield from election.withdraw(run)
    return run


def advance(job: Job, history: Iterable[dict[str, Reply]]) -> Round | Report:
    """Each task of a role runs in a new process, so the job is played again from its start."""
    play = steps(job)
    try:
        current = next(play)
        for replies in history:
            current = play.send(replies)
    except StopIteration as end:
        return report(end.value)
    return current
