"""The jobs master_init, master_check, master_switchover, master_failover and master_rejoin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import cast

from ...module_utils import values
from ...module_utils.errors import QuorateError, Refusal
from ..config import checks, table
from ..engine.batching import one_call_per_host
from ..engine.job import Context, Job, side_by_side
from ..engine.result import Result, describe, refused
from .election import election, machine, quorum
from .election.check import confirm_lag
from .election.report import Report, report
from .election.request import Kind, Steps
from .election.run import Run
from .guests import GuestFence, Guests, fenceable
from .hooks import Hooks
from .reader import Master, read_requests
from .voters import AskConsent, Voters


def run(context: Context, guest_fence: GuestFence | None = None) -> Job[Result]:
    name = values.choice(context.job, "quorate_job", table.MASTER_JOBS)
    return perform(replace(context, job=name), cast("Kind", name.removeprefix("master_")), guest_fence)


def perform(context: Context, kind: Kind, guest_fence: GuestFence | None = None) -> Job[Result]:
    """Another job may `yield from` this. A refusal is a result too, so that the caller can go on."""
    try:
        masters = read(context, kind)
    except QuorateError as error:
        return bad_input(kind, error)
    return (yield from carry_out(context, masters, guest_fence))


def bad_input(kind: Kind, error: QuorateError) -> Result:
    return replace(refused(f"master_{kind}", str(error)), details={"findings": [], "masters": {}})


def read(context: Context, kind: Kind, every: bool = False) -> list[Master]:
    """For a job that changes what is asked, such as the candidate, before it calls `carry_out`."""
    play, is_own = context.play, context.job in table.MASTER_JOBS  # any other has checked its play and names itself
    hosts = {host: play.variables_of(host) for host in (play.require if is_own else play.members)(table.VOTERS_GROUP)}
    if is_own:
        checks.check_names(hosts, context.job, context.warn)
    masters = read_requests(kind, hosts, context.check, every, set(play.members("all")))
    hypervisors = tuple(host for host in play.members(table.HOSTS_GROUP) if host in hosts)
    return [one._replace(request=replace(one.request, hypervisors=hypervisors)) for one in masters]


def survey(context: Context, masters: Sequence[Master]) -> Job[list[Run]]:
    """A look at each master's voters, which changes nothing. A refusal is among its run's faults."""

    def look(master: Master) -> Job[Run]:
        run = Run(master.request)
        try:
            yield from Voters(context.play, master.settings, lambda title: None, Hooks({}, run)).carry(_look(run))
        except Refusal as refusal:
            run.faults.append(str(refusal))
        return run

    return list((yield from one_call_per_host(side_by_side(dict(enumerate(map(look, masters)))))).values())


def _look(run: Run) -> Steps[None]:
    yield from run.gather()
    if master := run.serving_master():
        yield from confirm_lag(run, master)


def unreached(context: Context, masters: Sequence[Master], runs: Mapping[str, Run]) -> Job[dict[str, list[str]]]:
    """For each master, the silent claimants of its run that no voter reaches. A failover then need not ask again."""

    def ask(master: Master) -> Job[list[str]]:
        run = deepcopy(runs[master.request.name])
        voters = Voters(context.play, master.settings, lambda title: None, Hooks({}, run))
        with suppress(Refusal):
            return (yield from voters.carry(quorum.require_unreached(run)))
        return []

    return one_call_per_host(side_by_side({master.request.name: ask(master) for master in masters}))


def carry_out(context: Context, masters: Sequence[Master], guest_fence: GuestFence | None = None) -> Job[Result]:
    """One or more masters, in the same rounds. A failure of one does not stop the others."""
    runs = yield from runs_of(context, masters, guest_fence)
    return _result(
        f"master_{masters[0].request.kind}", {name: report(run) for name, run in runs.items()}, _labels(masters)
    )


def runs_of(
    context: Context,
    masters: Sequence[Master],
    guest_fence: GuestFence | None = None,
    consent: AskConsent | None = None,
) -> Job[dict[str, Run]]:
    """As `carry_out`, for a job that makes its own report."""
    labels = _labels(masters)
    jobs = {
        its.request.name: _on_master(context, its, labels[its.request.name], guest_fence, consent) for its in masters
    }
    return one_call_per_host(side_by_side(jobs))


def _labels(masters: Sequence[Master]) -> dict[str, str]:
    return {its.request.name: f"{its.request.name}: " if len(masters) > 1 else "" for its in masters}


def _on_master(
    context: Context, master: Master, label: str, guest_fence: GuestFence | None, consent: AskConsent | None
) -> Job[Run]:
    play, request = context.play, master.request
    run = Run(fenceable(play, request) if guest_fence else request)
    no_agent = {host: its.no_fence for host, its in request.members.items() if its.no_fence}
    guests = Guests(play, run, guest_fence, no_agent) if guest_fence else None
    hooks = Hooks(master.hooks, run)
    voters = Voters(play, master.settings, lambda title: context.say(f"{label}{title}"), hooks, guests, consent)
    try:
        yield from voters.carry(machine.steps(run))
        yield from hooks.after_promote()
    except Exception as error:
        run.faults.append(describe(error))
        run.changed |= run.has_ordered_change  # the reply that says so may not have been read
        with suppress(Exception):  # an open promise is safe, and the report shows it
            yield from voters.carry(election.withdraw(run))
    return run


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
