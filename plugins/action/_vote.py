"""See modules/_vote.py."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.reporting import votes
from ..plugin_utils.runtime.action import Action


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        votes.ask(self)
        return {"changed": False}
