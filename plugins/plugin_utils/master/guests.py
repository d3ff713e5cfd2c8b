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
    state: Literal["off", "validate", "locate"]
    alive: Collection[str]  # the voters that answer
    reached_from: Callable[[str], Job[list[str]]]  # those of them that can connect to a host


class Outcome(NamedTuple):
    error: str | None
    changed: bool
    notes: list[str]
    host: str | None = None  # where the ledger has it, for `locate`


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
        host: replace(member, no_fence=None, may_be_guest=True) if may_be_guest(play, host) else member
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
        outgoing, own = dict(orders.by_host), {}
        unfit: dict[str, Reply] = {}
        for runner, order in orders.by_host.items():
            if order["op"] == "fence" or order["op"] == "validate_fences" or order["op"] == "switch":
                if "entry" not in order:
                    own[runner] = order
                    outgoing[runner] = bare = order.copy()
                    bare["victims"] = []
                elif order["on_peer"] and (yield from self._is_guest_of(runner, order["victims"][0], send)):
                    unfit[runner] = {"failed": f"it is a guest of {order['victims'][0]}", "unavailable": True}
                    del outgoing[runner]
        replies = (yield from send(orders._replace(by_host=outgoing))) | unfit
        if any("refused" in reply for reply in replies.values()):
            return replies
        for runner, order in own.items():
            if not {"silent", "degraded"} & replies[runner].keys():
                replies[runner] = yield from self._through_host(order, replies[runner], send)
        return replies

    def _is_guest_of(self, voter: str, host: str, send: Send) -> Job[bool]:
        """A ledger that is out of reach says no: the worst that such a runner does is to die before it confirms."""
        if host not in self.play.members(table.HOSTS_GROUP) or not may_be_guest(self.play, voter):
            return False
        outcome = yield from self.fence(Victim(voter, "locate", (), partial(self._knock, send)))
        return bool(outcome and outcome.host == host)

    def _through_host(self, order: Fence | ValidateFences | Switch, reply: Reply, send: Send) -> Job[Reply]:
        (voter,) = order["victims"]
        is_off = order["op"] == "fence" or (order["op"] == "switch" and order["state"] == "off")
        victim = Victim(voter, "off" if is_off else "validate", self.run.answering(), partial(self._knock, send))
        outcome, cause = (yield from self.fence(victim)), self.no_agent.get(voter)
        if outcome is None and (is_off or not cause or voter in self.run.silent):
            return {**reply, "failed": cause or f"{voter} is no guest that its host could fence"}
        if outcome:  # otherwise it answers, so it needs a fence only if it cannot be stopped
            self.run.changed |= outcome.changed
            self.run.notes += outcome.notes
            if outcome.error:
                return {**reply, "failed": f"{cause}; and {outcome.error}" if cause else outcome.error}
        done: Reply = {**reply}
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
