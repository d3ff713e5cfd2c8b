"""The steps that make one host the master. Every job that changes anything is made of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ....module_utils.errors import Refusal, present
from ....module_utils.services.protocol import Details, Leader
from ....module_utils.voter.protocol import Enrol, Fence, MakePromise, Promote, Settle, Stop, ValidateFences, Withdraw
from ....module_utils.voter.record import Promise, Record
from ....module_utils.voter.standing import Standing
from . import agents
from .quorum import require_quorum
from .request import Steps, Switch
from .run import Run, listed
from .voter_status import VoterStatus


class Term(NamedTuple):
    """An epoch that this run has won."""

    promise: Promise
    standing: Standing  # from the replies to the promise
    absent: list[str]  # the voters that an override of the quorum must fence


class Failure(Refusal):
    """A host tried an order and failed, so it may be half done."""


def win(run: Run, candidate: str, voters: Iterable[str] | None = None) -> Steps[Term]:
    """Win an epoch above all seen, from a majority."""
    forced = bool(require_quorum(run, run.standing, run.voting()))
    names = tuple(sorted(voters)) if voters else run.standing.newest.voters
    promise = Promise(run.seen + 1, candidate, names, run.request.run, forced)
    run.unspent.append(promise)
    order: MakePromise = {"op": "promise", "promise": promise.to_json()}
    replies = yield from run.ask(f"Winning epoch {promise.epoch} for {candidate}", dict.fromkeys(run.voting(), order))
    for host, reply in replies.items():
        if "failed" in reply:
            run.degrade(host, f"it could not write its record: {reply['failed']}")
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
    pending = [host for host in hosts if host in run.answering() and host not in run.records]
    for host in pending:
        if run.statuses[host].foreign:
            raise Refusal(f"On {host}, {run.statuses[host].fault}")
    standing = term.standing
    record = standing.newest._replace(
        seen=term.promise.epoch, promises=tuple(standing.promises), follows=None, upstream=None, permit=None
    )
    yield from write_records(run, pending, record)


def write_records(run: Run, hosts: list[str], record: Record) -> Steps[None]:
    """Outside `enrol`, only for hosts that are on no list in force, and so have no promise to forget."""
    order: Enrol = {"op": "enrol", "record": record.to_json()}
    replies = yield from run.ask(f"Enrolling {listed(hosts)}", dict.fromkeys(hosts, order))
    if written := [host for host in hosts if not run.why_not(host, replies)]:
        run.changed = True
        run.actions.append(f"Wrote a new record on {listed(written)}.")
    for host in hosts:
        if cause := run.why_not(host, replies):
            raise Refusal(f"{host} could not be enrolled: {cause}; fix that, and run again")


def rivals(run: Run, standing: Standing, candidate: str) -> list[str]:
    """Every other host that may serve: by any claim, or as far as the look could see."""
    return sorted({*standing.claimants, *run.serving(), *run.address_holders()} - {candidate})


def _require_fences(run: Run, victims: Iterable[str]) -> None:
    for victim in victims:
        require_word(run, victim)
        if (cause := run.request.member(victim).no_fence) and not is_vouched_for(run, victim):
            if victim in run.request.confirmed_fenced:
                cause += ", and quorate_confirm_fenced does not count for a host that has answered in this run"
            raise Refusal(f"{run.absence(victim)} and cannot be fenced: {cause}. {_by_hand(victim)}")


def require_word(run: Run, victim: str) -> None:
    """A host that answers may do other work, so only a person decides that it loses its power."""
    if run.has_answered(victim) and victim not in run.request.confirmed:
        raise Refusal(
            f"{run.absence(victim)}, so it may be serving and cannot be stopped. As it has answered in this run, it is "
            f"not fenced unasked. Run again once it is well or off, or allow the fence with -e quorate_confirm={victim}"
        )


def is_vouched_for(run: Run, host: str) -> bool:
    """The user's word that a host is off was given before the run, so an answer since then disproves it."""
    return host in run.request.confirmed_fenced and not run.has_answered(host)


def _needing_agents(run: Run, victims: Collection[str]) -> list[str]:
    _require_fences(run, victims)
    return [victim for victim in victims if not is_vouched_for(run, victim)]


def validate_fences(run: Run, candidate: str, victims: Collection[str]) -> Steps[dict[str, str]]:
    """Before anything changes: an agent must be there, and must stop a host. Returns what would fence each victim."""

    def order_for(runner: str, victim: str) -> ValidateFences | Switch:
        if runner in run.records:  # as the same user as the fence itself
            return ValidateFences(op="validate_fences", victims=[victim])
        return Switch(op="switch", state="validate", victims=[victim])

    plans = {}
    for victim in _needing_agents(run, victims):
        title = f"Checking the fence of {victim}"
        outcome = yield from agents.try_in_order(run, title, candidate, victim, victims, order_for)
        if outcome.error:
            raise Refusal(f"{victim} cannot be fenced. {outcome.error}. {_by_hand(victim)}")
        run.notes += outcome.attempts.notes(victim) if run.request.check_mode else []
        plans[victim] = outcome.attempts.plan()
    return plans


def fence(run: Run, term: Term, victims: Collection[str]) -> Steps[None]:
    def order_for(runner: str, victim: str) -> Fence | Switch:
        if runner in run.records:
            return Fence(op="fence", promise=term.promise.to_json(), victims=[victim], boot=run.statuses[runner].boot)
        return Switch(op="switch", state="off", victims=[victim])

    needing = _needing_agents(run, victims)
    run.actions += [f"Took your word that {victim} is off." for victim in victims if victim not in needing]
    for victim in needing:
        title = f"Fencing {victim}"
        outcome = yield from agents.try_in_order(run, title, term.promise.candidate, victim, victims, order_for)
        if outcome.error:
            run.unconfirmed.append(victim)
            raise Refusal(
                f"The fence of {victim} did not confirm, so nobody was promoted. {outcome.error}. {_by_hand(victim)}"
            )
        run.changed = True
        run.notes += outcome.attempts.notes(victim)
        run.actions.append(f"Fenced {victim} {outcome.how}.")
        run.fenced.append(victim)
        run.silent[victim] = "it was fenced"
        run.degraded.discard(victim)


def stop(run: Run, term: Term, hosts: Collection[str], look: bool = False) -> Steps[dict[str, VoterStatus | None]]:
    """Returns the hosts that confirmed it. With `look`, each comes with its status from after the stop."""
    yield from enrol(run, term, hosts)
    order: Stop = {"op": "stop", "promise": term.promise.to_json(), "look": look}
    replies = yield from run.ask(f"Stopping {listed(hosts)}", dict.fromkeys(hosts, order))
    stopped = {host: reply for host, reply in replies.items() if "failed" not in reply}
    for host, reply in sorted(stopped.items()):
        if reply["stopped"] or run.statuses[host].has_address:
            run.changed = True
            how = f" {force}" if (force := reply.get("force")) else ""
            run.actions.append(f"Stopped {host}{how}." if reply["stopped"] else f"Took the address off {host}.")
        run.statuses[host] = run.statuses[host]._replace(serving=False, unsure=False, has_address=False)
    for host in sorted(set(hosts) - set(stopped)):
        run.changed = True  # it may be half done
        run.actions.append(f"Tried to stop {host}: {run.why_not(host, replies)}.")
    for host in sorted(set(replies) - set(stopped)):
        is_failover = run.request.kind == "failover"
        if not (is_failover and host in run.request.confirmed):
            fix = f", or allow its fence with -e quorate_confirm={host}" if is_failover else ""
            raise Failure(
                f"{host} could not be stopped: {replies[host]['failed']}. Stop it by hand or switch it off, "
                f"then run master_failover{fix}"
            )
    return {host: VoterStatus.of(present(reply["status"])) if look else None for host, reply in stopped.items()}


def stop_rivals(run: Run, term: Term, look: bool = False) -> Steps[dict[str, VoterStatus | None]]:
    """For the jobs that fence nobody."""
    hosts = rivals(run, term.standing, term.promise.candidate)
    require_answers(run, hosts)
    stopped = yield from stop(run, term, hosts, look)
    require_answers(run, hosts)
    return stopped


def require_answers(run: Run, hosts: Iterable[str]) -> None:
    for host in hosts:
        if host not in run.answering():
            fix = "bring it back and run again" + (", or run master_failover" if run.standing.master else "")
            raise Refusal(f"{run.absence(host)}, and this job fences nobody; {fix}")


def promote(run: Run, term: Term) -> Steps[None]:
    candidate, address = term.promise.candidate, run.request.address
    status = run.statuses[candidate]
    run.unspent.remove(term.promise)
    run.changed = True
    order = Promote(op="promote", promise=term.promise.to_json(), boot=status.boot, followers=_details(run, candidate))
    title = f"Confirming {candidate}" if status.serving else f"Promoting {candidate}"
    replies = yield from run.ask(title, {candidate: order})
    if cause := run.why_not(candidate, replies):
        raise Failure(
            f"{candidate} could not be promoted: {cause}. Fix that and run master_failover, "
            "or name another in quorate_candidate"
        )
    if not status.serving:
        run.actions.append(f"Promoted {candidate}.")
    if fault := replies[candidate].get("address_fault"):
        run.faults.append(
            f"{candidate} serves, but the address {address} did not move to it: {fault}. "
            "Fix that, and run master_failover"
        )
    elif address and not status.has_address:
        run.actions.append(f"Put {address} on {candidate}, and announced it.")
    fresh = VoterStatus.of(present(replies[candidate]["status"]))
    run.statuses[candidate] = fresh._replace(boot=status.boot, serving=True, guard=status.guard)


def settle(run: Run, term: Term, followers: Collection[str], rejoin: bool = False) -> Steps[None]:
    """Record the master on every voter, and have `followers` follow it."""
    master = term.promise.candidate
    leader = as_leader(run, master)
    orders = {host: Settle(op="settle", promise=term.promise.to_json()) for host in run.voting()}
    for host in orders.keys() & followers:
        orders[host].update({"follow": leader, "rejoin": rejoin, "recopy": host in run.request.confirmed})
    replies = yield from run.ask(f"Recording {master} as the master", orders)
    recorded = [host for host in orders if not run.why_not(host, replies)]
    if recorded:
        run.actions.append(f"Recorded {master} as the master, in epoch {term.promise.epoch}, on {listed(recorded)}.")
    if master not in recorded or not term.standing.is_majority([*recorded, *term.absent]):
        run.faults.append(f"{master} serves, but too few voters have recorded that; run master_failover again")
    for host in sorted(followers):
        if cause := run.why_not(host, replies) or replies[host].get("follow_fault"):
            fix = "" if rejoin else f". Run master_rejoin -e quorate_target={host}"
            run.faults.append(f"{master} serves, but {host} does not follow it: {cause}{fix}")
        elif run.statuses[host].replicates or run.statuses[host].unfit:
            run.statuses[host] = run.statuses[host]._replace(
                follows=master, replicates=True, running=True, connected=True, unfit=None
            )
            run.actions.append(f"{host} follows {master}" + (f" ({how})." if (how := replies[host]["how"]) else "."))


def as_leader(run: Run, master: str) -> Leader:
    status = run.statuses[master]
    return {
        "host": master,
        "address": run.request.member(master).address,
        "position": status.position,
        "details": status.details or {},
        "followers": _details(run, master),
    }


def withdraw(run: Run) -> Steps[None]:
    """After a refusal: an open promise would keep the master from serving after its next boot."""
    order: Withdraw = {"op": "withdraw", "promises": [promise.to_json() for promise in run.unspent]}
    hosts = [host for host in run.voting() if set(run.unspent) & set(run.records[host].promises)]
    yield from run.send("Withdrawing the promise", dict.fromkeys(hosts, order))


def _details(run: Run, master: str) -> list[Details]:
    return [status.details for host, status in sorted(run.statuses.items()) if host != master and status.details]


def _by_hand(victims: str) -> str:
    return f"Fix the fence; or switch the power off by hand, and add -e quorate_confirm_fenced={victims}"
