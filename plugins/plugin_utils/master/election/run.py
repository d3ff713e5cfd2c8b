"""What one run knows so far, and how it learns more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ....module_utils.errors import Refusal
from ....module_utils.voter.protocol import READ_ONLY, Look, Order, Reply
from ....module_utils.voter.record import Promise, Record
from ....module_utils.voter.standing import Standing
from .request import MasterRequest, Orders, Steps, Switch
from .voter_status import VoterStatus


class Run:
    standing: Standing  # as the first look found it

    def __init__(self, request: MasterRequest) -> None:
        self.request = request
        self.statuses: dict[str, VoterStatus] = {}
        self.records: dict[str, Record] = {}
        self.silent: dict[str, str] = {}  # with the reason; a silent host is not asked again
        self.degraded: set[str] = set()  # those of them that answered, but with a fault or too late
        self.unspent: list[Promise] = []  # on which nobody was told to promote
        self.seen = 0
        self.changed = False
        self.has_ordered_change = False  # whatever came of it
        self.fenced: list[str] = []
        self.unconfirmed: list[str] = []  # the hosts whose fence was called, and did not confirm
        self.consented: set[str] | None = None  # those that an unattended failover may fence
        self.headline = ""
        self.chosen: str | None = None
        self.actions: list[str] = []
        self.notes: list[str] = []
        self.faults: list[str] = []  # which fail the job without ending it

    def send(self, title: str, orders: Mapping[str, Order | Switch]) -> Steps[dict[str, Reply]]:
        """The replies of the hosts that gave one."""
        orders = {host: order for host, order in orders.items() if host not in self.silent}
        self.has_ordered_change |= not all(map(_is_read_only, orders.values()))
        replies = (yield Orders(title, orders, self.request.observe_timeout)) if orders else {}
        for host, reply in replies.items():
            if "silent" in reply:
                self.silent[host] = reply["silent"]
            elif "degraded" in reply:
                self.degrade(host, reply["degraded"])
            elif reply.get("record"):
                self.records[host] = Record.from_json(reply["record"])
                self.seen = max(self.seen, self.records[host].seen)
        return {host: reply for host, reply in replies.items() if host not in self.silent}

    def ask(self, title: str, orders: Mapping[str, Order | Switch]) -> Steps[dict[str, Reply]]:
        """Like `send`, but a refusal ends the run."""
        replies = yield from self.send(title, orders)
        for host, reply in sorted(replies.items()):
            if "refused" in reply:
                raise Refusal(f"{host} refused: {reply['refused']}")
        return replies

    def why_not(self, host: str, replies: dict[str, Reply]) -> str | None:
        """Why a host did not carry out its order."""
        return replies[host].get("failed") if host in replies else f"it {self._silence(host)}"

    def degrade(self, host: str, cause: str) -> None:
        """It is planned around like a silent host, but fenced only on a person's word."""
        self.silent[host] = cause
        self.degraded.add(host)

    def has_answered(self, host: str) -> bool:
        return host in self.statuses or host in self.degraded

    def gather(self) -> Steps[None]:
        """Look at the inventory's voters, and at any other that a record names."""
        hosts: Collection[str] = self.request.members
        while hosts:
            replies = yield from self.ask("Asking the voters", {host: {"op": "look"} for host in hosts})
            for host, reply in replies.items():
                if "failed" in reply:
                    self.degrade(host, reply["failed"])
                else:
                    self.statuses[host] = VoterStatus.of(reply)
            if self.records:
                self.standing = Standing(self.records)
            named = self.standing.voters if self.records else ()
            hosts = [host for host in named if host not in self.statuses and host not in self.silent]
        for host, status in sorted(self.statuses.items()):
            if status.forbidden:
                raise Refusal(f"On {host}, {status.forbidden}")

    def look_again(self, title: str, hosts: Iterable[str], order: Look | None = None) -> Steps[None]:
        replies = yield from self.ask(title, {host: order or {"op": "look"} for host in hosts})
        for host, reply in replies.items():
            if "failed" in reply:
                self.degrade(host, reply["failed"])
            else:
                self.learn(host, VoterStatus.of(reply))

    def learn(self, host: str, status: VoterStatus) -> None:
        """The boot stays the one first seen, and a position that can no longer be read stays known."""
        earlier = self.statuses[host]
        self.statuses[host] = status._replace(
            boot=earlier.boot,
            guard=earlier.guard,
            measured=status.measured or earlier.measured,
            position=status.position or earlier.position,
        )

    def answering(self) -> list[str]:
        return sorted(host for host in self.statuses if host not in self.silent)

    def voting(self) -> list[str]:
        return [host for host in self.answering() if host in self.records]

    def serving(self) -> list[str]:
        return [host for host in self.answering() if self.statuses[host].serving]

    def serving_master(self) -> str | None:
        """The master that the records name by now, if it serves."""
        master = Standing(self.records).master if self.records else None
        return master if master in self.serving() else None

    def address_holders(self) -> list[str]:
        return [host for host in self.answering() if self.statuses[host].has_address]

    def has_open_promise(self) -> bool:
        """A promise that a voter still holds, however old, shows a run that did not finish."""
        return any(record.promises for record in self.records.values())

    def holder(self) -> str | None:
        """The host that serves under the newest claim."""
        return next((host for host in self.standing.claimants if host in self.serving()), None)

    def absence(self, host: str) -> str:
        """Why a host casts no vote."""
        if host in self.silent:
            return f"{host} {self._silence(host)}"
        fault = self.statuses[host].fault if host in self.statuses else None
        return f"on {host}, {fault}" if fault else f"{host} has no record"

    def _silence(self, host: str) -> str:
        return f"is {'degraded' if host in self.degraded else 'silent'} ({self.silent[host]})"


def _is_read_only(order: Order | Switch) -> bool:
    return order["state"] == "validate" if order["op"] == "switch" else order["op"] in READ_ONLY


def listed(names: Iterable[str]) -> str:
    *first, last = list(names) or ["nobody"]
    return f"{', '.join(first)} and {last}" if first else last
