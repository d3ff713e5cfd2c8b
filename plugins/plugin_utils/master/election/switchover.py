"""master_switchover: a planned move that loses no write and fences nobody."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from ....module_utils.voter.protocol import TryLogin
from . import choice, commits, election, limits, quorum
from .election import Failure, Term
from .failover import describe_promotion, followers_of, tell_of_earlier_promotion
from .request import Steps
from .run import Run, listed
from .voter_status import VoterStatus, gap

CATCH_UP_SECONDS = 15


def switchover(run: Run) -> Steps[None]:
    master = quorum.require_master(run)
    unfinished = run.has_open_promise()
    quorum.require_seen(run, run.standing.claimants)
    if not unfinished:
        quorum.require_serving(run, master)
    source = run.holder() or _last_to_serve(run, master)
    quorum.require_alone(run, source)
    candidate, why = _choose(run)
    if candidate == master and not unfinished:
        run.headline = f"{master} is the master already; there is nothing to do."
        return
    quorum.require_writers(run, candidate)
    election.require_answers(run, election.rivals(run, run.standing, candidate))
    if candidate != source:
        yield from _require_catching_up(run, candidate, source)
        yield from _require_followers(run, candidate, source)
    run.chosen = candidate
    if run.request.check_mode:
        run.changed = True
        verb = "keep" if candidate == source else f"stop {source} and promote"
        run.headline = f"Would {verb} {candidate}: {why}."
        describe_promotion(run, candidate, _followers(run, candidate, source))
        return
    run.actions.append(f"Chose {candidate}: {why}.")
    term = yield from election.win(run, candidate)
    try:
        proven = yield from _hand_over(run, term, source)
    except Failure as failure:
        yield from _go_back(run, source, candidate, failure)
    outcome = f"{master} is the master again" if candidate == master else f"{candidate} took over from {master}"
    # If an earlier run promoted the source, this one has not compared that with the recorded master.
    run.headline = f"{outcome}, and no write was lost." if proven and source == master else f"{outcome}."
    tell_of_earlier_promotion(run, source)


def _last_to_serve(run: Run, master: str) -> str:
    """The candidate of an unfinished run may have been promoted, and have taken writes before it went down."""
    positions = {host: run.statuses[host].position or () for host in run.standing.claimants if host in run.statuses}
    return max(positions, key=lambda host: (positions[host], host == master), default=master)


def _choose(run: Run) -> tuple[str, str]:
    standing = run.standing
    if run.request.candidate:
        return choice.require_eligible(run, run.request.candidate), "you named it"
    if standing.promises and standing.claimants[0] != standing.master:
        return choice.require_eligible(run, standing.claimants[0]), "an earlier run began to move to it"
    others = [host for host in standing.voters if host != standing.master]
    following = [host for host in others if not choice.obstacle(run, host) and choice.was_following(run, host)]
    return choice.ranked(run, following or others)


def _require_catching_up(run: Run, candidate: str, source: str) -> Steps[None]:
    """Find out, while the master still serves, whether the candidate keeps up with it."""
    if not choice.was_following(run, candidate):
        raise Refusal(
            f"A stale candidate: {candidate} does not follow {source}; run master_rejoin -e quorate_target={candidate}"
        )
    if lag := (yield from _catch_up(run, candidate, source)):
        raise Refusal(_stale(lag))


def _followers(run: Run, candidate: str, source: str) -> list[str]:
    hosts = {*followers_of(run, candidate), source} - {candidate}
    return sorted(host for host in hosts if not run.request.member(host).witness)


def _require_followers(run: Run, candidate: str, source: str) -> Steps[None]:
    """Find out, while the master still serves, whether all could follow the candidate, and its commits complete."""
    if not run.statuses[candidate].replication:
        return
    # Those that trail the source will trail the candidate too, once it has caught up.
    streaming = [host for host in run.voting() if run.statuses[host].follows == source and host != candidate]
    followers = sorted({*_followers(run, candidate, source), *streaming})
    order: TryLogin = {"op": "try_login", "leader": election.as_leader(run, candidate)}
    replies = yield from run.ask(f"Trying to log in to {candidate}", dict.fromkeys(followers, order))
    if causes := {host: cause for host in followers if (cause := run.why_not(host, replies))}:
        raise Refusal(
            f"{listed(causes)} could not follow {candidate}. On {min(causes)}: {causes[min(causes)]}. "
            f"Allow the login in pg_hba.conf on {candidate}, or give it in quorate_master.conninfo or ~/.pgpass"
        )
    if cause := limits.could_not_replay(run, candidate, followers):
        raise Refusal(f"{cause}. Change that, or name another in quorate_candidate")
    if cause := commits.will_block(run, candidate, followers):
        raise Refusal(
            f"Commits on {candidate} would not complete: {cause}. Bring a standby back with master_rejoin, "
            f"set application_name in quorate_master.conninfo, or change that setting on {candidate}"
        )
    commits.tell_of_lost_rule(run, candidate, source)


def _stale(lag: str) -> str:
    return f"A stale candidate: {lag}. Fix its replication, or name another in quorate_candidate"


def _catch_up(run: Run, candidate: str, source: str) -> Steps[str | None]:
    """Returns why the candidate may lack some of what the source was last seen to have."""
    goal, own = run.statuses[source].position, run.statuses[candidate].position
    if goal and not (own and own >= goal):
        title = f"Waiting for {candidate} to catch up"
        yield from run.look_again(title, [candidate], {"op": "look", "goal": goal, "seconds": CATCH_UP_SECONDS})
        own = run.statuses[candidate].position
    if not run.statuses[candidate].measured:
        return None
    if not goal or not own:
        unread = source if own else candidate
        return f"the position of {unread} cannot be read ({_why_unread(run.statuses[unread])})"
    if own >= goal:
        return None
    return f"{candidate} is behind {source} by {gap(own, goal, run.request.unit)} after {CATCH_UP_SECONDS} s"


def _why_unread(status: VoterStatus) -> str | None:
    return status.unfit or status.forbidden or status.warning


def _hand_over(run: Run, term: Term, source: str) -> Steps[bool]:
    """Returns whether the positions prove that no write was lost."""
    candidate = term.promise.candidate
    proven = run.statuses[candidate].measured
    stopped = yield from election.stop_rivals(run, term, look=proven)
    if at_rest := stopped.get(source):
        proven = bool(at_rest.position)
        if not proven and not run.request.accept_loss:
            raise Failure(
                f"The position of {source} cannot be read once it is stopped ({_why_unread(at_rest)}), so {candidate} "
                "may lack its last writes. Fix that, or accept the loss with -e quorate_accept_loss=true"
            )
        run.learn(source, at_rest)
        if lag := (yield from _catch_up(run, candidate, source)):
            raise Failure(_stale(lag))
    if candidate in run.silent:
        raise Failure(f"The candidate {run.absence(candidate)}")
    followers = _followers(run, candidate, source)
    yield from election.promote(run, term)
    yield from election.settle(run, term, followers)
    return proven


def _go_back(run: Run, source: str, candidate: str, failure: Failure) -> Steps[None]:
    """End with a master, and fail. It is the source, unless a half-done promotion has put the candidate ahead."""
    was_told = not run.unspent
    try:
        yield from election.withdraw(run)  # a candidate that was never told to promote need not be stopped
        master = source
        term = yield from _clear_way(run, source)
        if was_told and choice.behind(run, source) and not choice.behind(run, candidate):
            master = candidate
            term = yield from _clear_way(run, candidate)
        if cause := choice.loss(run, source) if master == source else choice.behind(run, master):
            raise Refusal(cause)
        followers = _followers(run, master, source if master == candidate else candidate)
        yield from election.promote(run, term)
        yield from election.settle(run, term, [host for host in followers if host in run.answering()])
    except Refusal as refusal:
        raise Refusal(f"{failure}. Going back to {source} failed too: {refusal}") from None
    if master == candidate:
        raise Refusal(f"{candidate} is the master, but only at the second try. The first ended so: {failure}")
    raise Refusal(f"The switchover was called off, and {source} is the master again. {failure}")


def _clear_way(run: Run, master: str) -> Steps[Term]:
    term = yield from election.win(run, master)
    stopped = yield from election.stop_rivals(run, term)
    yield from run.look_again("Reading the positions again", run.answering())
    election.require_answers(run, stopped)
    return term
