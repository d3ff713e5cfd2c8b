"""Calls to the voter on a task's host."""

from __future__ import annotations

import base64
import json
from typing import Any

from ..compat.action import Action, Silence
from .election.job import Order, Reply


def call_voter(action: Action, orders: dict[str, tuple[dict[str, Any], Order]]) -> dict[str, Reply]:
    """Carry out one order for each named master, given with its settings."""
    request = base64.b64encode(json.dumps(orders).encode()).decode()
    result = action.call_module("_voter", {"request": request})
    if isinstance(result, Silence) or "reply" not in result:
        reason = result.reason if isinstance(result, Silence) else str(result.get("msg", "no answer"))
        return {name: {"silent": reason} for name in orders}
    return json.loads(base64.b64decode(result["reply"]))
