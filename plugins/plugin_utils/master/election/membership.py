"""master_init and master_rejoin: the jobs that take hosts in, while the master stays where it is."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.errors import Refusal
from ....module_utils.voter.protocol import ForeseeRejoin
from ....module_utils.voter.record import Record
from ....module_utils.voter.standing import Standing
from . import choice, election, quorum
from .election import Term
from .failover import failover
from .guard_install import install_guards, outdated_guards
from .request import Steps
from .run import Run, listed


def init(run: Run) -> Steps[None]:
    if not (run.records and run.standing.master):
        yield from _found(run)
        return
    if run.request.candidate and not run.silent and not run.serving():
        yield from failover(run)
        if run.request.check_mode or run.faults:
            return
        run.standing = Standing(run.records)
    yield from _update(run)


def rejoin(run: Run) -> Steps[None]:
    master, targets = _settled_master(run), run.request.targets
    for host in targets:
        if host not in run.standing.voters:
            raise Refusal(f"{host} is not a recorded voter; master_init adds it")
    _require_writable(run, targets)
    pending = [host for host in targets if not is_in_line(run, host, master)]
    if not pending and not outdated_guards(run, targets):
        run.headline = f"{listed(targets)}: in line with the master {master} already; there is nothing to do."
        return
    if pending:
        quorum.require_writers(run, master)
    if run.request.check_mode:
        run.changed = True
        run.headline = f"Would bring {listed(targets)} in line with the master {master}."
        run.actions += [f"Would stop {host}." for host in pending if host != master and host in run.serving()]
        yield from _foresee(run, master, _followers(run, pending, master))
        return
    yield from install_guards(run, targets)
    if pending:
        term = yield from _win_unopposed(run, master)
        yield from election.enrol(run, term, [master, *pending])
        yield from election.stop(run, term, [h for h in election.rivals(run, term.standing, master) if h in pending])
        yield from election.promote(run, term)
        yield from election.settle(run, term, _followers(run, pending, master), rejoin=True)
    run.headline = f"{listed(targets)} rejoined; the master is {master}."


def _foresee(run: Run, master: str, hosts: list[str]) -> Steps[None]:
    leader = election.as_leader(run, master)
    orders = {
        host: ForeseeRejoin(op="foresee_rejoin", leader=leader, recopy=host in run.request.confirmed) for host in hosts
    }
    replies = yield from run.ask(f"Comparing {listed(hosts)} with {master}", orders)
    for host in hosts:
        if cause := run.why_not(host, replies):
            run.faults.append(f"{host} could not follow {master}: {cause}")
        else:
            run.actions.append(
                f"Would have {host} follow {master}" + (f" ({how})." if (how := replies[host]["how"]) else ".")
            )


def is_in_line(run: Run, host: str, master: str) -> bool:
    """Whether a host has recorded the master, and follows it."""
    record, status = run.records.get(host), run.statuses[host]
    if not record or record.master != master or record.promises:
        return False
    if host == master:
        return True
    follows = not status.replicates or status.is_following(master)
    return follows and not (status.serving or status.has_address or status.unfit)


def _found(run: Run) -> Steps[None]:
    """The first master_init. A silent host might have a record, or serve, so all must answer."""
    voters = sorted(run.request.members)
    _require_writable(run, voters)
    for host in voters:
        if cause := run.statuses[host].unfit:
            raise Refusal(f"On {host}, {cause}")
        if run.statuses[host].fault:
            raise Refusal(f"The record on {host} is damaged, and no sound one names a master; remove it, and run again")
    blank = Record(run.request.cluster, tuple(voters))
    newcomers = [host for host in voters if host not in run.records]
    run.standing = Standing({**dict.fromkeys(newcomers, blank), **run.records})
    candidate = _first_master(run)
    run.chosen = candidate
    taken_over = candidate in run.serving()
    if run.request.check_mode:
        run.changed = True
        verb = "take over" if taken_over else "promote"
        run.headline = f"Would {verb} {candidate} as the master, with the voters {listed(voters)}."
        return
    yield from election.write_records(run, newcomers, blank)
    term = yield from election.win(run, candidate, voters)
    yield from election.stop_rivals(run, term)
    yield from election.promote(run, term)
    yield from election.settle(run, term, _followers(run, voters, candidate))
    yield from install_guards(run, voters)
    how = ", taken over as it was" if taken_over else ""
    run.headline = f"{candidate} is the master{how}. The voters are {listed(voters)}."


def _first_master(run: Run) -> str:
    serving, named = run.serving(), run.request.candidate
    if len(serving) > 1:
        raise Refusal(f"A dispute: {listed(serving)} all serve. Stop all but one, and run again")
    if serving and named not in (None, serving[0]):
        raise Refusal(f"{serving[0]} serves already. Run without quorate_candidate, then master_switchover to {named}")
    candidate = serving[0] if serving else named
    if not candidate:
        raise Refusal("No voter serves; name the first master in quorate_candidate")
    if run.request.members[candidate].witness:
        raise Refusal(f"{candidate} is a witness, and never serves; name another in quorate_candidate")
    if not serving and not run.request.members[candidate].promotable:
        raise Refusal(f"{candidate} has quorate_voter.promotable set to false; name another in quorate_candidate")
    if cause := choice.address_obstacle(run, candidate):
        raise Refusal(f"The master cannot take its address: {cause}. Fix that, or quorate_master.address")
    stale = not serving and run.statuses[candidate].position and choice.behind(run, candidate)
    if stale and not run.request.accept_loss:
        raise Refusal(f"A stale candidate: {stale}. Name that one, or accept the loss with -e quorate_accept_loss=true")
    return candidate


def _update(run: Run) -> Steps[None]:
    """A later master_init: change the voters, replace lost records, and renew the guards."""
    master, voters = _settled_master(run), sorted(run.request.members)
    if master not in voters:
        raise Refusal(f"The master {master} is not in the group quorate_voters; run master_switchover before it leaves")
    if run.request.candidate not in (None, master):
        run.notes.append(f"quorate_candidate was not used, since {master} serves; master_switchover moves a master")
    newcomers = [host for host in voters if host not in run.standing.voters]
    _require_writable(run, newcomers)
    present = [host for host in voters if host in run.answering()]
    _require_writable(run, present)
    quorum.require_alone(run, master)
    joining = [h for h in present if h not in run.records or h not in run.standing.newest.voters]
    misplaced = bool(run.request.address) and not run.statuses[master].has_address
    must_vote = joining or run.has_open_promise() or misplaced or list(run.standing.newest.voters) != voters
    if not (must_vote or run.changed or outdated_guards(run, present)):
        run.headline = f"{master} is the master of {listed(voters)} already; there is nothing to do."
        return
    if run.request.check_mode:
        run.changed = True
        run.headline = f"Would keep {master} as the master, with the voters {listed(voters)}, and renew the guards."
        return
    if must_vote:
        yield from _change_voters(run, master, newcomers, joining)
    yield from install_guards(run, present)
    run.headline = f"{master} is the master. The voters are {listed(voters)}."


def _change_voters(run: Run, master: str, newcomers: list[str], joining: list[str]) -> Steps[None]:
    copy = run.standing.newest._replace(seen=run.seen, follows=None, upstream=None, permit=None)
    yield from election.write_records(run, [host for host in newcomers if host not in run.records], copy)
    term = yield from _win_unopposed(run, master, run.request.members)
    yield from election.enrol(run, term, joining)
    yield from election.stop_rivals(run, term)
    yield from election.promote(run, term)
    unled = [host for host in run.request.members if host in run.voting() and not run.statuses[host].follows]
    yield from election.settle(run, term, _followers(run, [h for h in unled if not _was_deposed(run, h)], master))


def _was_deposed(run: Run, host: str) -> bool:
    return run.records[host].master == host


def _settled_master(run: Run) -> str:
    master = quorum.require_master(run)
    quorum.require_no_rival(run, master)
    quorum.require_serving(run, master)
    return master


def _win_unopposed(run: Run, master: str, voters: Collection[str] | None = None) -> Steps[Term]:
    term = yield from election.win(run, master, voters)
    if term.standing.claimants != [master]:
        raise Refusal("Another run is changing the master; let it end, then run master_check")
    return term


def _require_writable(run: Run, hosts: Collection[str]) -> None:
    for host in hosts:
        if host not in run.answering():
            raise Refusal(f"{run.absence(host)}, and this job needs it; bring it back, and run again")
        if run.statuses[host].foreign or run.statuses[host].unwritable:
            raise Refusal(f"On {host}, {run.statuses[host].fault or run.statuses[host].unwritable}")


def _followers(run: Run, hosts: Collection[str], master: str) -> list[str]:
    return [host for host in hosts if host != master and not run.request.member(host).witness]
