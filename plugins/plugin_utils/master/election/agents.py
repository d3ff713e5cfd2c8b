"""Takes one voter through the entries of its fence and then, if it may be a guest, to its host."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from ....module_utils.voter.protocol import Fence, Reply, ValidateFences
from ...engine.attempts import Attempt, Attempts, Way, by_watchdog, peers_of
from .request import Steps, Switch
from .run import Run

OrderFor = Callable[[str, str], Fence | ValidateFences | Switch]  # of the runner and the victim


class Outcome(NamedTuple):
    attempts: Attempts
    error: str | None = None
    how: str = ""  # it follows "Fenced" and the name


def try_in_order(
    run: Run, title: str, candidate: str, victim: str, victims: Collection[str], order_for: OrderFor
) -> Steps[Outcome]:
    def runners(way: Way) -> list[str]:
        if way.on_peer:
            peers = peers_of(victim, set(run.answering()) - set(victims))
            return sorted(peers, key=lambda host: host != candidate)
        return [way.via if way.via and way.via not in run.silent else candidate]

    member = run.request.member(victim)
    attempts = Attempts(member.fence, runners)
    while attempt := attempts.next():
        order = order_for(attempt.runner, victim)
        order["entry"], order["on_peer"] = attempt.entry, attempt.way.on_peer
        replies = yield from run.ask(title, {attempt.runner: order})
        reply = replies.get(attempt.runner)
        if cause := run.why_not(attempt.runner, replies):
            attempts.fail(attempt, cause, runners_fault=reply is None or bool(reply.get("unavailable")))
        else:
            attempts.confirm(attempt)
            return Outcome(attempts, how=_how(attempt, replies[attempt.runner]))
    only = attempts.failures[0][0] if attempts.failures else None
    opening = f"On {only.runner}: " if isinstance(only, Attempt) and only.is_only else "Tried "
    causes = opening + "; ".join(attempts.causes()) if only else ""
    if member.may_be_guest:
        replies = yield from run.ask(title, {candidate: order_for(candidate, victim)})
        if not (cause := run.why_not(candidate, replies)):
            return Outcome(attempts, how="through its host")
        causes = f"{causes}; and {cause}" if causes else f"On {candidate}: {cause}"
    return Outcome(attempts, causes)


def _how(attempt: Attempt, reply: Reply) -> str:
    effect = by_watchdog(reply["sbd_wait"]) if "sbd_wait" in reply else "the power is off"
    return f"{f'from {attempt.runner}' if attempt.is_only else f'by {attempt}'}: {effect}"
