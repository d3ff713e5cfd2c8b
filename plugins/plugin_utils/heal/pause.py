"""The jobs `pause` and `resume`. They take no lease, so they work beside any other job."""

from __future__ import annotations

import time
from contextlib import ExitStack
from datetime import datetime

from ...module_utils import values
from ...module_utils.errors import InputError, QuorateError
from ..config import checks, table
from ..config.variable import DURATION, duration
from ..config.variables import Variables
from ..engine.job import Context, Job
from ..engine.result import Result
from ..state.heal.record import DamagedRecord, HealRecord, Pause, pause_of
from ..state.heal.stores import Store, VoterStore
from ..status.reporting.healing import describe_pause
from .scope import Scope, read_scope

MAX_REASON = 500
MAX_SECONDS = 366 * 86400


def run(context: Context) -> Job[Result]:
    scope = read_scope(context)
    checks.check_names(scope.variables, context.job, context.warn)
    wanted = _read_pause(scope) if context.job == "pause" else None
    notes: list[str] = []
    changed, problems = False, []
    with ExitStack() as stack:
        # A run of heal from an inventory that has only the voters looks only there.
        stores = [
            stack.enter_context(scope.store()),
            *([VoterStore(context.play)] if scope.hosts and scope.voters else []),
        ]
        for store in stores:
            try:
                changed |= yield from _set(context, store, wanted, notes)
            except QuorateError as error:
                problems.append(str(error))
    return _result(context, wanted, changed, notes, problems)


def _read_pause(scope: Scope) -> Pause:
    reason = " ".join((table.REASON.read(scope.variables) or "").split())
    if not reason:
        raise InputError("quorate_reason", """is not set; say why, such as -e 'quorate_reason="new switch"'""")
    if len(reason) > MAX_REASON:
        raise InputError("quorate_reason", f"has {len(reason)} characters; write at most {MAX_REASON}")
    now = time.time()
    return {"reason": reason, "user": scope.holder["user"], "since": now, "until": _read_end(scope.variables, now)}


def _read_end(variables: Variables, now: float) -> float | None:
    if not (given := table.UNTIL.read(variables)):
        return None
    examples = "write a length such as 2h, or a time with its zone, such as 2027-03-01T06:00Z"
    try:
        end = datetime.fromisoformat(given.upper().replace("Z", "+00:00")) if "-" in given else None
    except ValueError:
        end = None
    if not (DURATION.fullmatch(given) or (end and end.tzinfo)):
        fault = "has no time zone" if end else "has no unit" if given.isdigit() else "is no time"
        raise InputError("quorate_until", f"{values.shown(given)} {fault}; {examples}")
    until = end.timestamp() if end else now + duration(given, "quorate_until")
    if not now < until <= now + MAX_SECONDS:
        raise InputError("quorate_until", f"{values.shown(given)} does not lie in the coming year; {examples}")
    return until


def _set(context: Context, store: Store, wanted: Pause | None, notes: list[str]) -> Job[bool]:
    """Whether that changes anything."""
    try:
        earlier = pause_of((yield from store.read()), time.time())
    except DamagedRecord:
        notes.append(f"The record of heal in {store.place} was damaged. The new one has its budgets whole.")
    else:
        if _essence(earlier) == _essence(wanted):
            return False
        if earlier and (note := f"Until now: {describe_pause(earlier)}.") not in notes:
            notes.append(note)

    def with_pause(record: HealRecord) -> HealRecord:
        return {**record, "pause": wanted}

    if not context.check:
        yield from store.change(with_pause, over_damage=True)
    return True


def _essence(pause: Pause | None) -> tuple[str, float | None] | None:
    return (pause["reason"], pause["until"]) if pause else None


def _result(context: Context, wanted: Pause | None, changed: bool, notes: list[str], problems: list[str]) -> Result:
    if problems:
        headline = "not finished" if changed else "refused, and nothing changed"
    else:
        headline = "nothing to do" if not changed else "would succeed" if context.check else "done"
    if wanted and changed and not (problems or context.check):
        notes = [f"{describe_pause(wanted)}. A fence or a failover that has begun goes on to its end.", *notes]
    summary = [f"{context.job}{' --check' if context.check else ''}: {headline}", *(f"  {x}" for x in problems + notes)]
    return Result(context.job, not problems, changed, summary, " | ".join(problems) or None, notes, problems)
