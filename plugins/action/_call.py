"""See modules/_call.py."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ..plugin_utils.compat.action import Action
from ..plugin_utils.engine import wire
from ..plugin_utils.engine.job import Reply, Silence

RETRY_SECONDS = 2


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        stage, replies = self.variables.raw["__quorate"], []
        request = {"op": "calls", "host": self.variables.host, "delegate": self.arguments.get("delegate")}
        # If the job's process has ended, the next task says so.
        with suppress(OSError), wire.connect(str(stage["socket"])) as job_process:
            call = job_process.ask(request)
            while call:
                replies.append(reply := self._make(call))
                call = job_process.ask({"silence": asdict(reply)} if isinstance(reply, Silence) else {"result": reply})
        self.remove_remote_files()
        answers = [reply for reply in replies if not isinstance(reply, Silence)]
        changed = any(answer.get("changed") for answer in answers)
        if changed or (replies and _is_ready(replies[-1], default=True)):
            return {"changed": changed}
        return {"skipped": True, "msg": "no answer, or a fault; see the summary" if replies else "nothing to do here"}

    def _make(self, call: Mapping[str, Any]) -> Reply:
        if call["knock"] and self.is_over_ssh:
            return self.knock(call["knock"])
        deadline = time.monotonic() + call["patience"]
        while True:
            reply = self.call_module(call["module"], call["arguments"], call["deadline"])
            if time.monotonic() >= deadline or _is_ready(reply, default=False):
                return reply
            time.sleep(RETRY_SECONDS)


def _is_ready(reply: Reply, default: bool) -> bool:
    """`default` is for a module that does not say."""
    return not isinstance(reply, Silence) and bool(reply.get("ready", default))
