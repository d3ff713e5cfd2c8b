"""The steps that make one host the master. Every job that changes anything is made of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from ....module_utils.errors import Refusal
from ....module_utils.voter.record import Promise
from ....module_utils.voter.standing import Standing
from .job import Order, Steps
from .quorum import require_quorum
from .run import Run, listed
from .voter_status import Sight


class Term(NamedTuple):
    """An epoch that this run has won."""

    promise: Promise
    standing: Standing  # from the replies to the promise
    absent: list[str]  # the voters that an override of the quorum must fence

    def order(self, op: str, **more: Any) -> Order:
        return {"op": op, "promise": self.promise.to_json(), **more}


class Failure(Refusal):
    """A host tried an order and failed, so it may be half done."""


def win(run: Run, candidate: str, voters: Iterable[str] | None = None) -> Steps[Term]:
    """Win an epoch above all seen, from a majority."""
    forced = bool(require_quorum(run, run.standing, run.voting()))
    names = tuple(sorted(voters)) if voters else run.standing.newest.voters
    promise = Promise(run.seen + 1, candidate, names, run.job.run, forced)
    run.unspent.append(promise)
    order = {"op": "promise", "promise": promise.to_json()}
    replies = yield from run.ask(f"Winning epoch {promise.epoch} for {candidate}", dict.fromkeys(run.voting(), order))
    for host, reply in replies.items():
        if "failed" in reply:
            run.silent[host] = f"it could not write its record: {reply['failed']}"
    backers = [host for host in replies if host not in run.silent]
    standing = Standing({host: run.records[host] for host in backers}) if backers else run.standing
    absent = require_quorum(run, standing, backers)
    if absent and not forced:
        raise Refusal(f"No majority: {listed(absent)} fell silent during the vote; run the job again")
    if standing.newest.epoch > run.standing.newest.epoch:
        raise Refusal(f"Another run has just recorded {standing.master} as the master; run master_check")
    if candidate in run.silent:
        raise Refusal(f"The candidate {run.absence(candidate)}; run the job again")
    return Term(promise, standing, absent)


def enrol(run: Run, term: Term, hosts: Iterable[str]) -> Steps[None]:
    """Give hosts without a sound record what the majority has just said. Only now can they forget no promise."""
    needy = [host for host in hosts if host in run.answering() and host not in run.records]
    for host in needy:
        if run.sights[host].foreign:
            raise Refusal(f"On {host}, {run.sights[host].fault}")
    standing = term.standing
    record = standing.newest._replace(
        seen=term.promise.epoch, promises=tuple(standing.promises), follows=None, upstream=None, permit=None
    )
    order = {"op": "enrol", "record": record.to_json()}
    replies = yield from run.ask(f"Writing a new record on {listed(needy)}", dict.fromkeys(needy, order))
    for host in needy:
        if cause := run.why_not(host, replies):
            raise Refusal(f"{host} got no new record: {cause}; mend that, and run again")
        run.changed = True
        run.deeds.append(f"Wrote a new record on {host}.")


def rivals(run: Run, standing: Standing, candidate: str) -> list[str]:
    """Every other host that may serve: by any claim, or as far as the look could see."""
    return sorted({*standing.claimants, *run.serving(), *run.address_holders()} - {candidate})


def _require_fences(run: Run, victims: Iterable[str]) -> None:
    for victim in victims:
        if (cause := run.job.member(victim).no_fence) and not _is_vouched_for(run, victim):
            if victim in run.job.confirmed_fenced:
                cause += ", and quorate_confirm_fenced does not count for a host that has answered in this run"
            raise Refusal(f"{run.absence(victim)} and cannot be fenced: {cause}. {_by_hand(victim)}")


def _is_vouched_for(run: Run, host: str) -> bool:
    """The user's word that a host is off was given before the run, so an answer since then disproves it."""
    return host in run.job.confirmed_fenced and host not in run.sights


def _by_runner(run: Run, candidate: str, victims: Collection[str]) -> dict[str, list[str]]:
    """The victims that need an agent, by the host that runs it."""
    _require_fences(run, victims)
    by_runner: dict[str, list[str]] = {}
    for victim in victims:
        if not _is_vouched_for(run, victim):
            via = run.job.member(victim).fence_via
            by_runner.setdefault(via if via and via not in run.silent else candidate, []).append(victim)
    return by_runner


def validate_fences(run: Run, candidate: str, victims: Collection[str]) -> Steps[None]:
    """Before anything changes: each agent must be there, and must switch power."""
    by_runner = _by_runner(run, candidate, victims)
    orders = {runner: {"op": "validate_fences", "victims": its} for runner, its in by_runner.items()}
    replies = yield from run.ask(f"Checking the fence of {listed(victims)}", orders)
    for runner, its in sorted(by_runner.items()):
        if cause := run.why_not(runner, replies):
            raise Refusal(f"{listed(its)} cannot be fenced. On {runner}: {cause}. {_by_hand(','.join(its))}")


def fence(run: Run, term: Term, victims: Collection[str]) -> Steps[None]:
    by_runner = _by_runner(run, term.promise.candidate, victims)
    run.deeds += [f"Took your word that {victim} is off." for victim in victims if _is_vouched_for(run, victim)]
    orders = {
        runner: term.order("fence", victims=its, boot=run.sights[runner].boot)
        if runner in run.records
        else {"op": "fence", "victims": its}
        for runner, its in by_runner.items()
    }
    replies = yield from run.ask(f"Fencing {listed(victims)}", orders)
    causes = {runner: run.why_not(runner, replies) for runner in sorted(by_runner)}
    for runner in (runner for runner, cause in causes.items() if not cause):
        run.changed = True
        run.deeds.append(f"Fenced {listed(by_runner[runner])} from {runner}: the power is off.")
    for runner in (runner for runner, cause in causes.items() if cause):
        raise Refusal(
            f"The fence of {listed(by_runner[runner])} did not confirm, so nobody was promoted. "
            f"On {runner}: {causes[runner]}. {_by_hand(','.join(by_runner[runner]))}"
        )


def stop(run: Run, term: Term, hosts: Collection[str], look: bool = False) -> Steps[dict[str, Sight | None]]:
    """Returns the hosts that confirmed it. With `look`, each comes with its sight from after the stop."""
    yield from enrol(run, term, hosts)
    replies = yield from run.ask(f"Stopping {listed(hosts)}", dict.fromkeys(hosts, term.order("stop", look=look)))
    for host, reply in sorted(replies.items()):
        if "failed" in reply:
            raise Failure(
                f"{host} could not be stopped: {reply['failed']}. Stop it by hand or switch it off, "
                "then run master_failover"
            )
        if reply["stopped"] or run.sights[host].has_address:
            run.changed = True
            run.deeds.append(f"Stopped {host}." if reply["stopped"] else f"Took the address off {host}.")
        run.update(host, serving=False, has_address=False)
    return {host: Sight.of(reply["sight"]) if look else None for host, reply in replies.items()}


def stop_rivals(run: Run, term: Term, look: bool = False) -> Steps[dict[str, Sight | None]]:
    """For the jobs that fence nobody."""
    hosts = rivals(run, term.standing, term.promise.candidate)
    require_answers(run, hosts)
    stopped = yield from stop(run, term, hosts, look)
    require_answers(run, hosts)
    return stopped


def require_answers(run: Run, hosts: Iterable[str]) -> None:
    for host in hosts:
        if host not in run.answering():
            mend = "bring it back and run again" + (", or run master_failover" if run.standing.master else "")
            raise Refusal(f"{run.absence(host)}, and this job fences nobody; {mend}")


def promote(run: Run, term: Term) -> Steps[None]:
    candidate, address = term.promise.candidate, run.job.address
    sight = run.sights[candidate]
    run.unspent.remove(term.promise)
    run.changed = True
    order = term.order("promote", boot=sight.boot, followers=_details(run, candidate))
    title = f"Confirming {candidate}" if sight.serving else f"Promoting {candidate}"
    replies = yield from run.ask(title, {candidate: order})
    if cause := run.why_not(candidate, replies):
        raise Failure(
            f"{candidate} could not be promoted: {cause}. Mend that and run master_failover, "
            "or name another in quorate_candidate"
        )
    if not sight.serving:
        run.deeds.append(f"Promoted {candidate}.")
    if fault := replies[candidate].get("address_fault"):
        run.faults.append(
            f"{candidate} serves, but the address {address} did not move to it: {fault}. "
            "Mend that, and run master_failover"
        )
    elif address and not sight.has_address:
        run.deeds.append(f"Put {address} on {candidate}, and announced it.")
    fresh = Sight.of(replies[candidate]["sight"])
    run.sights[candidate] = fresh._replace(boot=sight.boot, serving=True, guard=sight.guard)


def settle(run: Run, term: Term, followers: Collection[str], rejoin: bool = False) -> Steps[None]:
    """Record the master on every voter, and have `followers` follow it."""
    master = term.promise.candidate
    sight = run.sights[master]
    leader = {"host": master, "address": run.job.member(master).address, "position": sight.position}
    leader.update(details=sight.details, followers=_details(run, master))  # type: ignore[call-overload]
    orders = {host: term.order("settle") for host in run.voting()}
    for host in orders.keys() & followers:
        orders[host].update(follow=leader, rejoin=rejoin, recopy=host in run.job.confirmed)
    replies = yield from run.ask(f"Recording {master} as the master", orders)
    recorded = [host for host in orders if not run.why_not(host, replies)]
    run.deeds.append(f"Recorded {master} as the master, in epoch {term.promise.epoch}, on {listed(recorded)}.")
    if master not in recorded or not term.standing.is_majority([*recorded, *term.absent]):
        run.faults.append(f"{master} serves, but too few voters have recorded that; run master_failover again")
    for host in sorted(followers):
        if cause := run.why_not(host, replies) or replies[host].get("follow_fault"):
            mend = "" if rejoin else f". Run master_rejoin -e quorate_target={host}"
            run.faults.append(f"{master} serves, but {host} does not follow it: {cause}{mend}")
        elif run.sights[host].replicates or run.sights[host].unfit:
            run.update(host, follows=master, replicates=True, running=True, connected=True, unfit=None)
            run.deeds.append(f"{host} follows {master}" + (f" ({how})." if (how := replies[host]["how"]) else "."))


def withdraw(run: Run) -> Steps[None]:
    """After a refusal: an open promise would keep the master from serving after its next boot."""
    order = {"op": "withdraw", "promises": [promise.to_json() for promise in run.unspent]}
    hosts = [host for host in run.voting() if set(run.unspent) & set(run.records[host].promises)]
    yield from run.send("Withdrawing the promise", dict.fromkeys(hosts, order))


def _details(run: Run, master: str) -> list[dict[str, Any]]:
    return [sight.details for host, sight in sorted(run.sights.items()) if host != master and sight.details]


def _by_hand(victims: str) -> str:
    return f"Mend the fence; or switch the power off by hand, and add -e quorate_confirm_fenced={victims}"
