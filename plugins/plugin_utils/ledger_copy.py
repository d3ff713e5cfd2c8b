"""The job `ledger_copy`: a backup, a restore, or a move to another store."""

from __future__ import annotations

from ..module_utils.errors import InputError, QuorateError
from ..module_utils.ledger.transfer import Copied, Transfer
from .config import checks, table
from .config.variables import Variables
from .engine.job import Context, Job
from .engine.result import Result, cut_short, describe, refused
from .state.action import Outsider
from .state.connect import connect
from .state.waiting import LeaseWaiter

JOB = "ledger_copy"


def run(context: Context) -> Job[Result]:
    yield from ()  # it calls no host
    settings = _settings(context)
    move, overwrite = table.MOVE.read(settings), table.OVERWRITE.read(settings)
    waiter = LeaseWaiter(table.LEASE_WAIT.read(settings), context.say)
    origin, goal = (its if its.read(settings) else table.LEDGER for its in (table.SOURCE, table.LEDGER_DESTINATION))
    if origin is goal:
        problem = f"is missing; name the place for a backup, or a backup in {table.SOURCE.name}"
        raise InputError(table.LEDGER_DESTINATION.name, problem)
    transfer = None
    try:
        with connect(settings, origin.name) as source, connect(settings, goal.name) as target:
            if source.label == target.label:
                raise InputError(goal.name, f"{target.label} is also the source; name another place")
            transfer = Transfer(source, target, waiter.wait_for, overwrite=overwrite)
            copied = (transfer.move if move else transfer.copy)(check=context.check)
    except QuorateError as error:
        return (cut_short if transfer and transfer.has_written else refused)(JOB, describe(error))
    notes = []
    if copied.changed and not context.check:
        if goal is table.LEDGER:
            notes.append("Next: if any job has run since that copy was made, run quorate.cluster.adopt.")
        elif move:
            notes.append(f"Next: set {table.LEDGER.name} to {target.label} in every inventory.")
    summary = [_headline(copied, source.label, target.label, move, context.check), *notes]
    ledger = {"id": copied.id, "source": source.label, "destination": target.label, "records": copied.records}
    return Result(JOB, True, copied.changed, summary, notes=notes, details={"ledger": {**ledger, "moved": move}})


def _settings(context: Context) -> Variables:
    """The play runs on localhost, which takes from the cluster's first host what it does not set itself."""
    own, members = context.play.variables, context.play.members(table.HOSTS_GROUP)
    if not members or own.host in members:
        checks.check_names(own, JOB, context.warn)
        return own
    member = context.play.variables_of(members[0])
    checks.check_names({own.host: own, member.host: member}, JOB, context.warn)
    return Outsider(own, member)


def _headline(copied: Copied, source: str, target: str, move: bool, check: bool) -> str:
    if not copied.changed:
        return f"{target} already holds the ledger {source}; nothing to do."
    done, would = ("Moved", "Would move") if move else ("Copied", "Would copy")
    counts = ", ".join(f"{name} {count}" for name, count in copied.records.items()) or "no records"
    return f"{would if check else done} the ledger {source} to {target} ({counts})."
