"""The result of `heal`."""

from __future__ import annotations

from ..engine.job import Context
from ..engine.result import Result
from ..instances.progress import joined
from ..instances.summary import MAX_REASONS, cut
from ..state.heal.record import Verdict
from ..status.reporting.healing import describe_pause
from .healing import Outcome


def verdict_of(outcome: Outcome) -> Verdict:
    return (
        "needs_person" if outcome.troubles else "paused" if outcome.pause else "healed" if outcome.changed else "well"
    )


def result_of(context: Context, outcome: Outcome) -> Result:
    problems = list(outcome.troubles.values())
    notes = [*([f"{describe_pause(outcome.pause)}."] if outcome.pause else []), *outcome.notes]
    sections = {
        "Would do" if context.check else "Done": cut(outcome.done),
        "For a person": cut(problems),
        "Notes": cut(notes),
        "Where things are": outcome.whereabouts,
    }
    body = [line for title, some in sections.items() if some for line in (f"{title}:", *(f"  {one}" for one in some))]
    return Result(
        job="heal",
        complete=not problems,
        changed=outcome.changed,
        summary=[f"heal{' --check' if context.check else ''}: {_headline(outcome, context.check)}", *body],
        reason=" | ".join(problems[:MAX_REASONS]) or None,
        notes=notes,
        problems=problems,
        details={
            "outcome": verdict_of(outcome),
            "fenced": sorted(outcome.fenced),
            "plan": joined(outcome.plans),
            "masters": outcome.masters,
        },
    )


def _headline(outcome: Outcome, check: bool) -> str:
    if outcome.troubles:
        return "a person is needed"
    if outcome.pause:
        return "paused"
    if outcome.changed:
        return "would heal" if check else "healed"
    return "nothing to do" if outcome.saw_all else "nothing to do, as far as it could look"
