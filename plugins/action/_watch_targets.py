"""See modules/_watch_targets.py."""

from __future__ import annotations

from typing import Any

from ..module_utils.errors import QuorateError
from ..module_utils.watch.launch import VERSION, leave_result
from ..plugin_utils.compat.action import Action
from ..plugin_utils.compat.play import AnsiblePlay
from ..plugin_utils.watch.listing import list_cluster


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        try:
            leave_result(list_cluster(AnsiblePlay(self), bool(self.arguments.get("trial"))))
        except QuorateError as error:
            leave_result({"version": VERSION, "error": str(error)})
            raise
        return {"changed": False}
