"""master_switchover: a planned move that loses no write and fences nobody."""

from __future__ import annotations

from ...module_utils.errors import Refusal
from . import choice, election, quorum
from .election import Failure, Term
from .failover import followers_of
from .job import Steps
from .run import Run
from .sight import gap

CATCH_UP_SECONDS = 15


def switchover(run: Run) -> Steps[None]:
    master = quorum.require_master(run)
    unfinished = any(record.promises for record in run.records.values())
    if not unfinished:
        quorum.require_serving(run, master)
    source = run.holder() or master
    candidate, why = _choose(run)
    _require_answers(run, election.rivals(run, run.standing, candidate))
    if candidate == master and not unfinished:
        run.headline = f"{master} is the master already; there is nothing to do."
        return
    if candidate != source:
        yield from _require_catching_up(run, candidate, source)
    run.chosen = candidate
    if run.job.check_mode:
        run.changed = True
        run.headline = f"Would stop {source} and promote {candidate}: {why}."
        return
    run.deeds.append(f"Chose {candidate}: {why}.")
    term = yield from election.win(run, candidate)
    try:
        yield from _hand_over(run, term, source)
    except Failure as failure:
        yield from _go_back(run, source, failure)
    run.headline = f"{candidate} took over from {master}, and no write was lost."


def _choose(run: Run) -> tuple[str, str]:
    standing = run.standing
    if run.job.candidate:
        return choice.require_eligible(run, run.job.candidate), "you named it"
    if standing.promises and standing.claimants[0] != standing.master:
        return choice.require_eligible(run, standing.claimants[0]), "an earlier run began to move to it"
    others = [host for host in standing.voters if host != standing.master]
    following = [host for host in others if host in run.sights and choice.was_following(run, host)]
    return choice.ranked(run, following or others)


def _require_answers(run: Run, hosts: list[str]) -> None:
    for host in hosts:
        if host not in run.answering():
            raise Refusal(f"{run.absence(host)}, and a switchover fences nobody; run master_failover")


def _require_catching_up(run: Run, candidate: str, source: str) -> Steps[None]:
    """Find out, while the master still serves, whether the candidate keeps up with it."""
    if not choice.was_following(run, candidate):
        raise Refusal(
            f"A stale candidate: {candidate} does not follow {source}; run master_rejoin -e quorate_target={candidate}"
        )
    if lag := (yield from _catch_up(run, candidate, source)):
        raise Refusal(f"A stale candidate: {lag}. Mend its replication, or name another in quorate_candidate")


def _catch_up(run: Run, candidate: str, source: str) -> Steps[str | None]:
    """Returns why the candidate may lack some of what the source was last seen to have."""
    goal, own = run.sights[source].position, run.sights[candidate].position
    if goal and not (own and own >= goal):
        title = f"Waiting for {candidate} to catch up"
        yield from run.look_again(title, [candidate], goal=list(goal), seconds=CATCH_UP_SECONDS)
        own = run.sights[candidate].position
    if not run.sights[candidate].measured:
        return None
    if not goal or not own:
        unread = source if own else candidate
        return f"the position of {unread} cannot be read ({run.sights[unread].warning})"
    if own >= goal:
        return None
    return f"{candidate} is behind {source} by {gap(own, goal, run.job.unit)} after {CATCH_UP_SECONDS} s"


def _hand_over(run: Run, term: Term, source: str) -> Steps[None]:
    candidate = term.promise.candidate
    stopped = election.rivals(run, term.standing, candidate)
    _require_answers(run, stopped)
    _require_answers(run, (yield from election.stop(run, term, stopped)))
    if candidate != source and run.sights[candidate].measured:
        yield from run.look_again("Reading the positions again", [source, candidate])
        if lag := (yield from _catch_up(run, candidate, source)):
            raise Failure(f"A stale candidate: {lag}. Mend its replication, or name another in quorate_candidate")
    followers = {*followers_of(run, candidate), source} - {candidate}
    yield from election.promote(run, term)
    yield from election.settle(run, term, [host for host in followers if not run.job.member(host).witness])


def _go_back(run: Run, source: str, failure: Failure) -> Steps[None]:
    """Leave the service as it was, and fail."""
    try:
        term = yield from election.win(run, source)
        stopped = election.rivals(run, term.standing, source)
        _require_answers(run, stopped)
        _require_answers(run, (yield from election.stop(run, term, stopped)))
        yield from run.look_again("Reading the positions again", run.answering())
        if cause := choice.behind(run, source):
            raise Refusal(cause)
        followers = followers_of(run, source)
        yield from election.promote(run, term)
        yield from election.settle(run, term, followers)
    except Refusal as refusal:
        raise Refusal(f"{failure}. Going back to {source} failed too: {refusal}") from None
    raise Refusal(f"The switchover was called off, and {source} is the master again. {failure}")
