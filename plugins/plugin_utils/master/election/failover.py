"""master_failover: replace a master that does not serve, or finish what another run left open."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import choice, election, quorum
from .election import Term
from .request import Steps
from .run import Run, listed

_ATTEMPTS = 3


def failover(run: Run) -> Steps[None]:
    master = quorum.require_master(run)
    yield from quorum.require_unreached(run)
    candidate, why = choice.choose(run)
    if candidate == master and not _has_work(run, master):
        run.headline = f"{master} is the master and serves; there is nothing to do."
        return
    absent = quorum.require_quorum(run, run.standing, run.voting())
    rivals = sorted({*election.rivals(run, run.standing, candidate), *absent})
    yield from election.validate_fences(run, candidate, [host for host in rivals if host in run.silent])
    for host in run.standing.claimants:
        if host != master and host in run.silent and not run.holder():
            run.notes.append(f"An unfinished run may have promoted {host}; any write that only it took is lost")
    if run.request.check_mode:
        _describe_plan(run, candidate, why, rivals)
        return
    for _attempt in range(_ATTEMPTS):
        term = yield from election.win(run, candidate)
        yield from _depose(run, term)
        best, reason = choice.choose(run)
        if best == candidate or not (choice.obstacle(run, candidate) or choice.loss(run, candidate)):
            break
        candidate, why = best, reason
    else:
        raise Refusal("The positions keep changing, so something still writes; find it, and run again")
    run.chosen = candidate
    run.actions.append(f"Chose {candidate}: {why}.")
    followers = followers_of(run, candidate)
    yield from election.promote(run, term)
    yield from election.settle(run, term, followers)
    run.headline = f"{master} is the master again." if candidate == master else f"{candidate} took over from {master}."


def followers_of(run: Run, master: str) -> list[str]:
    """The voters that can simply be repointed. Any other may hold writes that the new master lacks."""

    def is_ahead(host: str) -> bool:
        own, new = run.statuses[host].position, run.statuses[master].position
        return bool(own and new and own > new)

    claimants = run.standing.claimants
    return [
        host
        for host in run.voting()
        if host != master and run.statuses[host].follows in claimants and not is_ahead(host)
    ]


def _has_work(run: Run, master: str) -> bool:
    if run.has_open_promise() or run.standing.claimants != [master] or master not in run.serving():
        return True
    quorum.require_alone(run, master)
    return bool(run.request.address) and run.address_holders() != [master]


def _depose(run: Run, term: Term) -> Steps[None]:
    """Fences come first, so that one that fails leaves every service as it was."""
    candidate = term.promise.candidate
    rivals = sorted({*election.rivals(run, term.standing, candidate), *term.absent})
    present = [host for host in rivals if host in run.answering()]
    yield from election.fence(run, term, [host for host in rivals if host not in present])
    stopped = yield from election.stop(run, term, present)
    yield from election.fence(run, term, [host for host in present if host not in stopped])
    yield from election.enrol(run, term, [candidate])
    if rivals and not run.statuses[candidate].serving and run.statuses[candidate].measured:
        yield from run.look_again("Reading the positions again", run.answering())
    if others := [host for host in run.serving() if host != candidate]:
        raise Refusal(f"A dispute: {listed(others)} has begun to serve during this run; run master_check")


def _describe_plan(run: Run, candidate: str, why: str, rivals: list[str]) -> None:
    run.changed, run.chosen = True, candidate
    run.headline = f"Would {'keep' if candidate in run.serving() else 'promote'} {candidate}: {why}."
    for host in rivals:
        if host not in run.silent:
            run.actions.append(f"Would stop {host}.")
        elif host in run.request.confirmed_fenced:
            run.actions.append(f"Would take your word that {host} is off.")
        else:
            run.actions.append(f"Would fence {host}; this check assumes that the fence succeeds.")
    if run.request.address:
        run.actions.append(f"Would put {run.request.address} on {candidate}.")
    if followers := followers_of(run, candidate):
        run.actions.append(f"Would have {listed(followers)} follow {candidate}.")
