"""A host's side of a turn: calls the module that the job asks for, and leaves its reply for the job."""

from __future__ import annotations

import base64
import json
import time
from typing import Any

from ..module_utils.errors import present
from ..plugin_utils.compat.action import Action, Silence
from ..plugin_utils.engine.errands import WORKSPACE, errand_key, reply_key
from ..plugin_utils.engine.workspace import Workspace
from ..plugin_utils.instances.declared import fence_of

RETRY_SECONDS = 2


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        workspace, host = Workspace(WORKSPACE), self.variables.host
        errand = workspace.take(errand_key(host))
        if errand is None:
            return {"skipped": True, "msg": "nothing to do here"}
        reply = self._switch(errand) if "via" in errand else self._await_agent(errand)
        workspace.put(reply_key(host), reply)
        changed = reply.get("changed") or any(result["ok"] for result in reply.get("results", ()))
        return {"changed": changed, **({"silent": reply["silent"]} if "silent" in reply else {})}

    def _await_agent(self, errand: dict[str, Any]) -> dict[str, Any]:
        deadline = time.monotonic() + errand.pop("patience", 0)
        while not (reply := self._call_agent(errand)).get("observation") and time.monotonic() < deadline:
            time.sleep(RETRY_SECONDS)
        return reply

    def _call_agent(self, request: dict[str, Any]) -> dict[str, Any]:
        # The space keeps Ansible from reading the text as a mapping.
        result = self.call_module("_host", {"request": " " + json.dumps(request)})
        if isinstance(result, Silence):
            return {"silent": result.reason}
        if "reply" not in result:
            return {"silent": str(result.get("msg", "no answer"))}
        return json.loads(base64.b64decode(result["reply"]))

    def _switch(self, errand: dict[str, Any]) -> dict[str, Any]:
        fence = present(fence_of(self.variables))
        result = self.call_module(
            "fence", {"agent": fence["agent"], "options": fence["options"], "state": errand["state"]}
        )
        if isinstance(result, Silence):
            return {"error": f"{errand['via']}, which runs the agent, does not answer ({result.reason})"}
        if result.get("failed") or errand["state"] not in ("validate", result.get("state")):
            return {"error": str(result.get("msg", "the agent did not confirm"))}
        return {"error": None, "changed": result["changed"]}
