"""master_check. It shares quorate_fail_on_findings with `status`, and so must know the kinds of both."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils.errors import QuorateError
from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...master import job
from .failing import fatal_kinds


def run(context: Context) -> Job[Result]:
    context = replace(context, job="master_check")
    try:
        masters = job.read(context, "check")
        fatal = tuple(fatal_kinds(context.play.variables_of(context.play.members(table.VOTERS_GROUP)[0])))
    except QuorateError as error:
        return job.bad_input("check", error)
    masters = [master._replace(request=replace(master.request, fatal_findings=fatal)) for master in masters]
    return (yield from job.carry_out(context, masters))
