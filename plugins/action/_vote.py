"""See modules/_vote.py."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.compat.action import Action
from ..plugin_utils.master import status_votes


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        status_votes.ask(self)
        return {"changed": False}
