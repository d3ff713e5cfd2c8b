"""See modules/_job.py."""

from __future__ import annotations

import os
from typing import Any

from ..module_utils.watch.launch import leave_result
from ..plugin_utils import jobs
from ..plugin_utils.compat import output
from ..plugin_utils.compat.action import Action
from ..plugin_utils.compat.boundary import plain
from ..plugin_utils.compat.play import AnsiblePlay
from ..plugin_utils.engine import process, wire
from ..plugin_utils.engine.job import Context
from ..plugin_utils.engine.result import cut_short

_GONE = "The job's process has ended, as it does when ansible-playbook is stopped for as long as the lease lasts"


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        if self.arguments["phase"] == "start":
            job, play = self.arguments["job"], AnsiblePlay(self)
            context = Context(job, play, self.check_mode, os.getppid(), output.say, output.warn)
            return self._next_stage(process.spawn(jobs.start, context))
        last = self.variables.raw["__quorate"]
        if self.arguments["phase"] == "report":
            output.say("\n".join(["", *last["result"]["summary"], ""]))
            leave_result(plain(last["result"]))
            return {"changed": bool(last["result"]["changed"])}
        if last["ended"]:
            return plain(last)
        if self.arguments["phase"] == "hook":
            with wire.connect(str(last["socket"])) as job_process:
                job_process.ask({"op": "hook", "host": self.variables.host, "error": self.arguments.get("error")})
            return {}
        return self._next_stage(str(last["socket"]))

    def _next_stage(self, socket: str) -> dict[str, Any]:
        request = {"op": "stage", "hosts": plain(self.variables.raw["ansible_play_hosts"]), "forks": self.forks}
        try:
            with wire.connect(socket) as job_process:
                instructions = job_process.ask(request)
        except OSError:
            result = cut_short(self.arguments["job"], _GONE).as_json()
            instructions = {"ended": True, "hosts": [], "again": False, "result": result}
        if instructions["ended"]:
            result = instructions["result"]
            instructions["failure"] = output.failure_message(result["summary"][0], result["reason"])
        return {**instructions, "socket": socket}
