"""The jobs master_init, master_check, master_switchover, master_failover and master_rejoin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from ...module_utils import values
from ...module_utils.errors import QuorateError
from ..config import checks, table
from ..engine.job import Context, Job, side_by_side
from ..engine.result import Result, describe, refused
from .calls import one_call_per_voter
from .election import election, machine
from .election.report import Report, report
from .election.request import Kind
from .election.run import Run
from .hooks import Hooks
from .reader import Master, read_requests
from .voters import Voters


def run(context: Context) -> Job[Result]:
    name = values.choice(context.job, "quorate_job", table.MASTER_JOBS)
    return perform(replace(context, job=name), cast("Kind", name.removeprefix("master_")))


def perform(context: Context, kind: Kind) -> Job[Result]:
    """Another job may `yield from` this. A refusal is a result too, so that the caller can go on."""
    try:
        masters = read(context, kind)
    except QuorateError as error:
        return replace(refused(f"master_{kind}", str(error)), details={"masters": {}})
    return (yield from carry_out(context, masters))


def read(context: Context, kind: Kind) -> list[Master]:
    """For a job that changes what is asked, such as the candidate, before it calls `carry_out`."""
    hosts = {host: context.play.variables_of(host) for host in context.play.require(table.VOTERS_GROUP)}
    if context.job in table.MASTER_JOBS:  # any other has checked them itself
        checks.check_names(hosts, context.job, context.warn)
    return read_requests(kind, hosts, context.check)


def carry_out(context: Context, masters: Sequence[Master]) -> Job[Result]:
    """One or more masters, in the same rounds. A failure of one does not stop the others."""
    labels = {its.request.name: f"{its.request.name}: " if len(masters) > 1 else "" for its in masters}
    jobs = {its.request.name: _on_master(context, its, labels[its.request.name]) for its in masters}
    reports = yield from one_call_per_voter(side_by_side(jobs))
    return _result(f"master_{masters[0].request.kind}", reports, labels)


def _on_master(context: Context, master: Master, label: str) -> Job[Report]:
    run = Run(master.request)
    hooks = Hooks(master.hooks, run)
    voters = Voters(context.play, master.settings, lambda title: context.say(f"{label}{title}"), hooks)
    try:
        yield from voters.carry(machine.steps(run))
        yield from hooks.after_promote()
    except Exception as error:
        run.faults.append(describe(error))
        run.changed |= run.has_ordered_change  # the reply that says so may not have been read
        with suppress(Exception):  # an open promise is safe, and the report shows it
            yield from voters.carry(election.withdraw(run))
    return report(run)


def _result(job: str, reports: Mapping[str, Report], labels: Mapping[str, str]) -> Result:
    """With several masters, the keys of one master speak of the first that failed, or else of the first."""
    masters = {name: its.facts for name, its in reports.items()}
    telling = min(masters, key=lambda name: masters[name]["complete"])
    summaries = [reports[name].summary for name in sorted(reports, key=lambda name: masters[name]["complete"])]
    found = [one for facts in masters.values() for one in facts["findings"]]
    return Result(
        job,
        complete=masters[telling]["complete"],
        changed=any(facts["changed"] for facts in masters.values()),
        summary="\n\n".join(summaries).splitlines(),
        reason=" ".join(facts["reason"] for facts in masters.values() if facts["reason"]) or None,
        notes=[f"{labels[name]}{note}" for name, facts in masters.items() for note in facts["notes"]],
        problems=[f"{labels[name]}{problem}" for name, its in reports.items() for problem in its.problems],
        details={**masters[telling], "findings": found, "masters": masters},
    )
