"""What came of a job. It is the artifact, the variable `quorate`, and the summary."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils.errors import QuorateError
from .job import Context, Job


class Abandoned(BaseException):
    """ansible-playbook has ended, so nobody waits for a result."""


@dataclass(frozen=True)
class Result:
    job: str
    complete: bool
    changed: bool
    summary: Sequence[str]  # its first line is the headline
    reason: str | None = None  # why the job fails. One that is not complete has none if the user allowed that
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()
    details: Mapping[str, object] = field(default_factory=dict)  # the job's own keys

    def as_json(self) -> dict[str, object]:
        outcome = {"job": self.job, "complete": self.complete, "changed": self.changed, "reason": self.reason}
        lines = {"notes": list(self.notes), "problems": list(self.problems), "summary": list(self.summary)}
        return {**self.details, **outcome, **lines}


def describe(error: Exception) -> str:
    """For a job that ends early, and still has to say what it has done."""
    if isinstance(error, QuorateError):
        return str(error)
    return f"A fault in quorate.cluster itself; please report it:\n{''.join(traceback.format_exception(error))}"


def refused(job: str, reason: str) -> Result:
    return Result(job, False, False, [f"{job}: refused, and nothing changed", f"  {reason}"], reason, problems=[reason])


def cut_short(job: str, cause: str) -> Result:
    """Nothing tells how far it came, so it counts as a change."""
    reason = f"{cause}. It may have changed something; run quorate.cluster.status, and then the job again"
    return Result(job, False, True, [f"{job}: not finished", f"  {reason}"], reason, problems=[reason])


def with_result(start: Callable[[Context], Job[Result]], context: Context) -> Job[Result]:
    """Gives a result even to a job that raises. A job may raise before its first round, to refuse its input."""
    has_called = False
    try:
        job = start(context)
        first = next(job)
        has_called, replies = True, (yield first)
        while True:
            replies = yield job.send(replies)
    except StopIteration as end:
        return end.value
    except Exception as error:
        is_refusal = isinstance(error, QuorateError) and not has_called
        return (refused if is_refusal else cut_short)(context.job, describe(error))
