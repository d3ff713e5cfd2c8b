"""Carries an election's orders to the hosts, as rounds of the engine. The election itself knows nothing of it."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from ...module_utils.errors import present
from ...module_utils.voter.protocol import TIMED, FenceChoice, Order, Reply, Request, Settings
from ..config.fences import Entry
from ..engine.fencing import run_agent
from ..engine.job import Job, Play, relayed, side_by_side
from .archive import pack
from .calls import ask_voters
from .election.request import Orders, Steps, Switch
from .election.run import Run
from .guests import Guests
from .hooks import Hooks
from .reader import read_fence
from .settings import read_voter

_Value = TypeVar("_Value")

AskConsent = Callable[[Run, list[str]], Job[str | None]]  # is given the victims, and returns why not


@dataclass(frozen=True)
class Voters:
    """The hosts of one master."""

    play: Play
    settings: Mapping[str, Settings]  # of each member of the group
    say: Callable[[str], None]
    hooks: Hooks
    guests: Guests | None = None
    consent: AskConsent | None = None

    def carry(self, steps: Steps[_Value]) -> Job[_Value]:
        return relayed(steps, self._carry_orders)

    def _carry_orders(self, orders: Orders) -> Job[dict[str, Reply]]:
        if promoted := next((host for host, order in orders.by_host.items() if order["op"] == "promote"), None):
            return self._promote(promoted, orders)
        return self.guests.send(orders, self._send) if self.guests else self._send(orders)

    def _promote(self, host: str, orders: Orders) -> Job[dict[str, Reply]]:
        if cause := (yield from self.hooks.before_promote(host)):
            return {host: {"failed": cause}}
        replies = yield from self._send(orders)
        if "status" in replies[host]:
            self.hooks.note_promotion(host)
        return replies

    def _send(self, orders: Orders) -> Job[dict[str, Reply]]:
        """A record may name a host that has left the inventory. Its name may be another machine's by now."""
        self.say(orders.title)
        known = {*self.play.members("all"), "localhost"}
        replies: dict[str, Reply] = {}
        requests: dict[str, Request] = {}
        jobs = [ask_voters(orders.title, requests)]
        for host, order in orders.by_host.items():
            if host not in known:
                replies[host] = {"silent": "it is not in the inventory"}
            elif order["op"] == "consent":
                cause = yield from present(self.consent)(self.hooks.run, order["victims"])
                replies[host] = {"refused": cause} if cause else {}
            elif order["op"] == "switch":
                jobs.append(self._switch(host, order))
            else:
                settings = self.settings.get(host) or self._borrowed_settings(host)
                requests[host] = {"settings": settings, "order": self._completed(order, settings)}
                if orders.observe_timeout and order["op"] in TIMED:
                    waiting = order.get("seconds", 0) if order["op"] == "look" or order["op"] == "listen" else 0
                    requests[host]["deadline"] = orders.observe_timeout + waiting
        for found in (yield from side_by_side(dict(enumerate(jobs)))).values():
            replies |= found
        return {host: replies[host] for host in orders.by_host}

    def _switch(self, runner: str, order: Switch) -> Job[dict[str, Reply]]:
        if not order["victims"]:
            return {runner: {}}
        (victim,) = order["victims"]
        title = "switch off" if order["state"] == "off" else "check the fence agent"
        login_of = None if order["on_peer"] else victim
        answer = yield from run_agent(title, self._entry(victim, order), runner, order["state"], login_of)
        if answer.fault:
            return {runner: {"failed": answer.fault, "unavailable": answer.runners_fault}}
        return {runner: {"sbd_wait": answer.sbd["wait"]} if answer.sbd else {}}

    def _borrowed_settings(self, host: str) -> Settings:
        """For a voter that is leaving, and so is no longer in the group."""
        state_dir = read_voter(self.play.variables_of(host)).state_dir
        return {**next(iter(self.settings.values())), "host": host, "witness": True, "state_dir": state_dir}

    def _completed(self, order: Order, settings: Settings) -> Order:
        """With what the election has no need to know."""
        if order["op"] == "fence" or order["op"] == "validate_fences":
            order = order.copy()
            order["fences"] = {}
            for victim in order["victims"]:
                entry = self._entry(victim, order)
                order["fences"][victim] = {"agent": entry.agent, "options": entry.options, "timeout": entry.timeout}
        elif order["op"] == "install_guard":
            return {"op": "install_guard", "archive": base64.b64encode(pack(settings)).decode()}
        return order

    def _entry(self, victim: str, order: FenceChoice) -> Entry:
        return read_fence(self.play.variables_of(victim))[order["entry"]]
