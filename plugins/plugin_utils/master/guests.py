"""Fences a voter that is one of the cluster's own guests through its host, if no agent of its own does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, Protocol

from ...module_utils.voter.protocol import Fence, Reach, Reply, ValidateFences
from ..config import table
from ..engine.job import Job, Play
from .election.request import MasterRequest, Orders, Switch
from .election.run import Run
from .settings import read_voter

Send = Callable[[Orders], Job[dict[str, Reply]]]


class Victim(NamedTuple):
    voter: str
    state: Literal["off", "validate"]
    alive: Collection[str]  # the voters that answer
    reached_from: Callable[[str], Job[list[str]]]  # those of them that can connect to a host


class Outcome(NamedTuple):
    error: str | None
    changed: bool
    notes: list[str]


class GuestFence(Protocol):
    """The jobs on instances provide it."""

    def __call__(self, victim: Victim) -> Job[Outcome | None]:
        """None if the voter is no guest of the cluster."""


def may_be_guest(play: Play, voter: str) -> bool:
    """Only the ledger can tell, and a failover that needs no fence must not wait for that."""
    hosts = play.members(table.HOSTS_GROUP)
    return bool(hosts) and voter not in hosts


def fenceable(play: Play, request: MasterRequest) -> MasterRequest:
    members = {
        host: replace(member, no_fence=None) if may_be_guest(play, host) else member
        for host, member in request.members.items()
    }
    return replace(request, members=members)


@dataclass(frozen=True)
class Guests:
    play: Play
    run: Run
    fence: GuestFence
    no_agent: Mapping[str, str]  # with why

    def send(self, orders: Orders, send: Send) -> Job[dict[str, Reply]]:
        """An order with no victim left still goes out, so a run that another has overtaken is refused first."""
        fences: dict[str, Fence | ValidateFences | Switch] = {}
        for runner, order in orders.by_host.items():
            if order["op"] == "fence" or order["op"] == "validate_fences" or order["op"] == "switch":
                fences[runner] = order
        own = {runner: order.copy() for runner, order in fences.items()}
        for order in own.values():
            order["victims"] = [victim for victim in order["victims"] if victim not in self.no_agent]
        replies = yield from send(orders._replace(by_host={**orders.by_host, **own}))
        if any("refused" in reply for reply in replies.values()):
            return replies
        for runner, order in fences.items():
            replies[runner] = yield from self._finish(order, replies[runner], send)
        return replies

    def _finish(self, order: Fence | ValidateFences | Switch, reply: Reply, send: Send) -> Job[Reply]:
        failed = reply.get("failed")
        victims = [victim for victim in order["victims"] if failed or victim in self.no_agent]
        if not victims or {"silent", "degraded"} & reply.keys():
            return reply
        is_off = order["op"] == "fence" or (order["op"] == "switch" and order["state"] == "off")
        for voter in victims:
            victim = Victim(voter, "off" if is_off else "validate", self.run.answering(), partial(self._knock, send))
            outcome = (yield from self.fence(victim)) if may_be_guest(self.play, voter) else None
            cause = self.no_agent.get(voter) or failed or ""
            if outcome is None and not (is_off or failed or voter in self.run.silent):
                continue  # it answers, so it needs a fence only if it cannot be stopped
            if outcome is None:
                return {**reply, "failed": cause}
            self.run.changed |= outcome.changed
            self.run.notes += outcome.notes
            if outcome.error:
                return {**reply, "failed": f"{cause}; and {outcome.error}"}
        done: Reply = {**reply, "how": "through its host"} if victims == order["victims"] else {**reply}
        done.pop("failed", None)
        return done

    def _knock(self, send: Send, host: str) -> Job[list[str]]:
        target = read_voter(self.play.variables_of(host))
        if not target.ssh_port:
            return []
        order: Reach = {"op": "reach", "endpoints": [(target.address, target.ssh_port)], "silent": []}
        orders = dict.fromkeys(self.run.answering(), order)
        replies = yield from send(Orders(f"Asking who still reaches {host}", orders, self.run.request.observe_timeout))
        return [voter for voter, reply in replies.items() if reply.get("open") or reply.get("closed")]
