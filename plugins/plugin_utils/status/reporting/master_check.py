"""master_check. It shares quorate_fail_on_findings with `status`, and so must know the kinds of both."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import cast

from ....module_utils.errors import QuorateError
from ...config import table
from ...config.heal import read_heal
from ...engine.job import Context, Job
from ...engine.result import Result
from ...master import job
from ...master.election.report import Facts
from ...state.heal.stores import VoterStore
from ..findings import ShownFinding, with_fixes
from . import healing
from .failing import fatal_kinds


def run(context: Context) -> Job[Result]:
    context = replace(context, job="master_check")
    try:
        masters = job.read(context, "check")
        variables = context.play.variables_of(context.play.members(table.VOTERS_GROUP)[0])
        fatal = tuple(fatal_kinds(variables))
        read_heal(variables)
    except QuorateError as error:
        return job.bad_input("check", error)
    masters = [master._replace(request=replace(master.request, fatal_findings=fatal)) for master in masters]
    result = yield from job.carry_out(context, masters)
    if context.play.members(table.HOSTS_GROUP):  # then `status` shows it
        return result
    facts = cast("dict[str, Facts]", result.details["masters"]).values()
    states = {host: voter["state"] for one in facts for host, voter in one["voters"].items()}
    absent = {host: f"it is {state}" for host, state in states.items() if state in ("silent", "degraded")}
    return _with_heal(result, (yield from healing.collect(variables, [VoterStore(context.play, absent)])), fatal)


def _with_heal(result: Result, heal: healing.HealStatus, fatal: Collection[str]) -> Result:
    found = with_fixes(heal.findings)
    lines = [
        *(f"  Finding {one['kind']}: {one['message']}. {one['mend']}" for one in found),
        *(f"  Note: {note}" for note in heal.notes),
    ]
    problems = [f"quorate_fail_on_findings counts {one['kind']}." for one in found if one["kind"] in fatal]
    complete, reason = result.complete and not problems, " ".join(filter(None, (result.reason, *problems))) or None
    findings = [*cast("list[ShownFinding]", result.details["findings"]), *found]
    return replace(
        result,
        complete=complete,
        reason=reason,
        summary=[*result.summary, *lines, *(f"  {problem}" for problem in problems)],
        notes=[*result.notes, *heal.notes],
        problems=[*result.problems, *problems],
        details={**result.details, "findings": findings, "heal": heal.facts()},
    )
