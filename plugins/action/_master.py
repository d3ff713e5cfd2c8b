# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives a master job: `begin`, then `act` on each host and `decide` once, round after round, then `end`."""

from __future__ import annotations

import base64
from typing import Any

from ..module_utils import values
from ..module_utils.errors import QuorateError
from ..plugin_utils.compat.action import Action
from ..plugin_utils.compat.play import check_play
from ..plugin_utils.engine.workspace import Workspace
from ..plugin_utils.master.archive import pack
from ..plugin_utils.master.calls import call_voter
from ..plugin_utils.master.election.job import Order
from ..plugin_utils.master.election.machine import KINDS
from ..plugin_utils.master.progress import Progress
from ..plugin_utils.master.request import read_fence, read_jobs
from ..plugin_utils.master.settings import GROUP, read_voter

_PROGRESS = "progress"


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        self._workspace = Workspace("master")
        stages = {"begin": self._begin, "act": self._act, "decide": self._decide, "end": self._end}
        return stages[self.arguments["stage"]]()

    def _begin(self) -> dict[str, Any]:
        self._workspace.clear()
        progress = Progress(values.choice(self.arguments["job"], "job", KINDS))
        try:
            hosts = {host: self.variables_of(host) for host in check_play(self.play, self.variables, GROUP)}
            progress.jobs, progress.settings = read_jobs(progress.kind, hosts, self.check_mode)
        except QuorateError as error:
            progress.error = str(error)
        return self._next_round(progress)

    def _decide(self) -> dict[str, Any]:
        return self._next_round(self._workspace.get(_PROGRESS))

    def _next_round(self, progress: Progress) -> dict[str, Any]:
        replies = {}
        for host in progress.hosts():
            absent = "it failed earlier in this play" if self._is_known(host) else "it is not in the inventory"
            silence = {name: {"silent": absent} for name in progress.orders_for(host)}
            replies[host] = self._workspace.take(f"reply/{host}") or silence
        progress.advance(replies)
        self._workspace.put(_PROGRESS, progress)
        in_play = self.variables.raw["ansible_play_hosts_all"]
        titles = [
            f"{name}: {its.title}" if len(progress.jobs) > 1 else its.title for name, its in progress.rounds.items()
        ]
        return {
            "title": "; ".join(titles),
            "hosts": progress.hosts(),
            "outsiders": [host for host in progress.hosts() if host not in in_play and self._is_known(host)],
        }

    def _act(self) -> dict[str, Any]:
        progress, host = self._workspace.get(_PROGRESS), self.arguments["host"]
        orders = {}
        for name, order in progress.orders_for(host).items():
            settings = progress.settings[name].get(host) or self._borrowed(progress.settings[name], host, order)
            orders[name] = (settings, self._completed(order, settings))
        replies = call_voter(self, orders)
        self._workspace.put(f"reply/{host}", replies)
        return {"silent": any("silent" in reply for reply in replies.values())}

    def _borrowed(self, settings: dict[str, Any], host: str, order: Order) -> dict[str, Any]:
        """Settings for a host outside the group: a voter that is leaving, or one that only runs a fence agent."""
        borrowed = {**next(iter(settings.values())), "host": host, "witness": True}
        if "victims" in order and "promise" not in order:  # its variables need not suit a voter
            return borrowed
        return {**borrowed, "state_dir": read_voter(self.variables_of(host)).state_dir}

    def _completed(self, order: Order, settings: dict[str, Any]) -> Order:
        """What the state machine has no need to know."""
        if "victims" in order:
            return {**order, "fences": {victim: read_fence(self.variables_of(victim)) for victim in order["victims"]}}
        if order["op"] == "equip":
            return {**order, "archive": base64.b64encode(pack(settings)).decode()}
        return order

    def _end(self) -> dict[str, Any]:
        progress = self._workspace.get(_PROGRESS)
        self._workspace.clear()
        artifact = progress.artifact()
        self.say(f"\n{progress.summary()}\n")
        return {"changed": artifact["changed"], "artifact": artifact}

    def _is_known(self, host: str) -> bool:
        return host == "localhost" or host in self.variables.raw["groups"]["all"]
