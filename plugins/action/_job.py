"""The controller's side of a job: each call advances the run, and says what the hosts are to do next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..module_utils.errors import QuorateError
from ..plugin_utils.compat.action import Action
from ..plugin_utils.compat.boundary import plain
from ..plugin_utils.compat.play import check_play
from ..plugin_utils.config.variables import Variables
from ..plugin_utils.engine import driver, errands
from ..plugin_utils.engine.workspace import Workspace
from ..plugin_utils.instances import runner
from ..plugin_utils.state.connect import connect

GROUP = "quorate_hosts"


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        workspace, phase = Workspace(errands.WORKSPACE), self.arguments["phase"]
        if phase == "hook":
            workspace.put(errands.reply_key(self.variables.host), {"error": self.arguments.get("error")})
            return {}
        if phase == "report":
            result = plain(self.variables.raw["__quorate"])
            self.say("\n".join(["", *result["summary"], ""]))
            return {"changed": result["artifact"]["changed"]}
        if phase != "open" and self.variables.raw["__quorate"]["ended"]:
            return plain(self.variables.raw["__quorate"])
        try:
            return self._drive(workspace, phase)
        except QuorateError as error:
            job = self.arguments["job"]
            artifact = {"job": job, "complete": False, "changed": False, "notes": [], "problems": [str(error)]}
            return driver.ended(artifact, [f"{job}: refused, and nothing changed", f"  {error}"], [str(error)])

    def _drive(self, workspace: Workspace, phase: str) -> dict[str, Any]:
        if phase == "open":
            workspace.clear()
            hosts = {host: self.variables_of(host) for host in check_play(self.play, self.variables, GROUP)}
            run = runner.open_run(self.arguments["job"], hosts, lambda: self._everyone(hosts), self.check_mode)
            state = driver.Driver(run)
        else:
            state = workspace.get("driver")
        first = next(iter(state.run.hosts))
        with connect(self.variables if first == self.variables.host else self.variables_of(first)) as ledger:
            state.run.ledger, state.run.say = ledger, self.say
            result = state.next_turn(workspace) if phase == "turn" else state.open_round(workspace)
        workspace.put("driver", state)
        return result

    def _everyone(self, known: dict[str, Variables]) -> Iterator[Variables]:
        return (known.get(host) or self.variables_of(host) for host in self.variables.members("all"))
