"""master_failover: replace a master that does not serve, or finish what another run left open."""

from __future__ import annotations

from ....module_utils.errors import Refusal
from . import choice, commits, election, limits, loss, quorum
from .election import Term
from .request import Consent, Orders, Steps
from .run import Run, listed

_ATTEMPTS = 3


def failover(run: Run) -> Steps[None]:
    master = quorum.require_master(run)
    _give_up_unseen(run)
    yield from quorum.require_unreached(run)
    candidate, why = choice.choose(run)
    if candidate == master and not has_work(run, master):
        quorum.require_alone(run, master)
        run.headline = f"{master} is the master and serves; there is nothing to do."
        return
    absent = quorum.require_writers(run, candidate)
    rivals = sorted({*election.rivals(run, run.standing, candidate), *absent})
    victims = [host for host in rivals if host in run.silent or _is_fenced_if_need_be(run, host)]
    fences = yield from election.validate_fences(run, candidate, victims)
    yield from _require_consent(run, candidate, victims)
    for host in run.standing.claimants:
        if host != master and host in run.silent and not run.holder():
            run.notes.append(f"An unfinished run may have promoted {host}; any write that only it took is lost")
    _tell_of_the_cluster(run, candidate, victims)
    if candidate == run.holder() or _has_a_later_timeline(run, candidate, master):
        tell_of_earlier_promotion(run, candidate)
    if run.request.check_mode:
        _describe_plan(run, candidate, why, rivals, fences)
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
    outlook = _outlook(run, candidate)
    _tell_of_low_limits(run, candidate, followers)
    try:
        yield from election.promote(run, term)
    finally:  # one that fails may be half done, and the run that finishes it can no longer tell
        _tell(run, candidate, outlook)
    yield from election.settle(run, term, followers)
    run.headline = f"{master} is the master again." if candidate == master else f"{candidate} took over from {master}."


def _tell_of_the_cluster(run: Run, candidate: str, victims: list[str]) -> None:
    if candidate in run.request.in_maintenance:
        run.notes.append(
            f"{candidate} is the best candidate, but is in maintenance; run master_switchover before you work on it"
        )
    for host in victims:
        if host in run.request.hypervisors and not run.request.is_unattended:  # heal restarts them itself
            run.notes.append(
                f"A fence of {host} takes its guests down too; to restart them elsewhere, run"
                f" quorate.cluster.evacuate -e quorate_target={host}"
            )


def _give_up_unseen(run: Run) -> None:
    """Only a person's word makes "does not serve" of "cannot look"."""
    claimants, confirmed = run.standing.claimants, run.request.confirmed
    quorum.require_seen(run, [host for host in claimants if host not in confirmed])
    for host in claimants:
        if host in run.degraded:
            election.require_word(run, host)
        elif host in run.answering() and run.statuses[host].may_serve_unseen:
            run.statuses[host] = run.statuses[host]._replace(serving=False)


def _has_a_later_timeline(run: Run, host: str, master: str) -> bool:
    own, old = (run.statuses[one].position if one in run.statuses else None for one in (host, master))
    return bool(own and old and own[0] > old[0])


def tell_of_earlier_promotion(run: Run, host: str) -> None:
    """The run that judged the loss may have died before it told anybody."""
    if host != (master := run.standing.master) and run.statuses[host].measured:
        run.notes.append(
            f"An earlier run promoted {host}, so this one cannot tell whether writes of {master} were lost; "
            f"master_rejoin -e quorate_target={master} --check can"
        )


def _is_fenced_if_need_be(run: Run, host: str) -> bool:
    return host in run.request.confirmed and not run.request.member(host).no_fence


def _outlook(run: Run, candidate: str) -> loss.Outlook | None:
    return None if candidate == run.holder() else loss.outlook(run, candidate, choice.loss(run, candidate))


def _tell(run: Run, candidate: str, outlook: loss.Outlook | None) -> None:
    """A promotion replays all that was received, so only after it is the last transaction final."""
    commits.tell_of_lost_rule(run, candidate, run.standing.master or "")
    if not outlook:
        return
    run.notes.append(outlook.text)
    if outlook.may_lose and (own := run.statuses[candidate].replication):
        when = f"is of {own['last_transaction']}" if own["last_transaction"] else "is from before its last start"
        run.notes.append(f"The last transaction that {candidate} replayed {when}")


def _tell_of_low_limits(run: Run, candidate: str, followers: list[str]) -> None:
    if cause := limits.could_not_replay(run, candidate, followers):
        run.notes.append(cause)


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


def is_unfinished(run: Run, master: str) -> bool:
    """Another run has begun to change the master."""
    return run.has_open_promise() or run.standing.claimants != [master]


def has_work(run: Run, master: str) -> bool:
    if is_unfinished(run, master) or master not in run.serving():
        return True
    return run.serving() == [master] and bool(run.request.address) and run.address_holders() != [master]


def _require_consent(run: Run, candidate: str, victims: list[str]) -> Steps[None]:
    if run.request.is_unattended and (run.consented is None or not run.consented.issuperset(victims)):
        replies = yield Orders("Weighing the budgets", {candidate: Consent(op="consent", victims=victims)})
        if cause := replies[candidate].get("refused"):
            raise Refusal(cause)
        run.consented = {*(run.consented or ()), *victims}


def _depose(run: Run, term: Term) -> Steps[None]:
    """Fences come first, so that one that fails leaves every service as it was."""
    candidate = term.promise.candidate
    rivals = sorted({*election.rivals(run, term.standing, candidate), *term.absent})
    present = [host for host in rivals if host in run.answering()]
    absent = [host for host in rivals if host not in present]
    yield from _require_consent(run, candidate, absent)  # the promises may have named another
    yield from election.fence(run, term, absent)
    stopped = yield from election.stop(run, term, present)
    yield from election.fence(run, term, [host for host in present if host not in stopped])
    yield from election.enrol(run, term, [candidate])
    if rivals and not run.statuses[candidate].serving and run.statuses[candidate].measured:
        yield from run.look_again("Reading the positions again", run.answering())
    if others := [host for host in run.serving() if host != candidate]:
        raise Refusal(f"A dispute: {listed(others)} has begun to serve during this run; run master_check")


def _describe_plan(run: Run, candidate: str, why: str, rivals: list[str], fences: dict[str, str]) -> None:
    run.changed, run.chosen = True, candidate
    run.headline = f"Would {'keep' if candidate in run.serving() else 'promote'} {candidate}: {why}."
    for host in rivals:
        if host not in run.silent:
            fence = f", and fence {host}{fences[host]} if that fails" if host in fences else ""
            run.actions.append(f"Would stop {host}{fence}.")
        elif election.is_vouched_for(run, host):
            run.actions.append(f"Would take your word that {host} is off.")
        else:
            run.actions.append(f"Would fence {host}{fences[host]}; this check assumes that the fence succeeds.")
    followers = followers_of(run, candidate)
    describe_promotion(run, candidate, followers)
    _tell_of_low_limits(run, candidate, followers)
    _tell(run, candidate, _outlook(run, candidate))
    if candidate not in run.serving() and (cause := commits.will_block(run, candidate, followers)):
        run.notes.append(f"Commits on {candidate} would not complete: {cause}")


def describe_promotion(run: Run, candidate: str, followers: list[str]) -> None:
    if run.request.address and not run.statuses[candidate].has_address:
        run.actions.append(f"Would put {run.request.address} on {candidate}.")
    if followers:
        run.actions.append(f"Would have {listed(followers)} follow {candidate}.")
