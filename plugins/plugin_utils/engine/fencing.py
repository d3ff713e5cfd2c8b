"""Switches hosts off and on through their fence agents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from .job import Call, Job, Reply, Silence, ask

State = Literal["off", "on", "validate"]


def switch(fences: Mapping[str, Mapping[str, Any]], state: State) -> Job[dict[str, str | None]]:
    """`fences` are the hosts' checked `quorate_fence`. Returns for each host why it is not confirmed, or None.

    `validate` only makes sure that the agent is there and switches power.
    """
    calls = {
        host: Call(
            fence["via"] or "localhost",
            "fence",
            {"agent": fence["agent"], "options": fence["options"], "state": state},
            fence_of=host,
        )
        for host, fence in fences.items()
    }
    replies = yield from ask("check the fence agent" if state == "validate" else f"switch {state}", calls)
    return {host: _why_not(reply, calls[host].host, state) for host, reply in replies.items()}


def _why_not(reply: Reply, runner: str, state: State) -> str | None:
    if isinstance(reply, Silence):
        return f"{runner}, which runs the agent, does not answer ({reply.reason})"
    if reply.get("failed") or state not in ("validate", reply.get("state")):
        return str(reply.get("msg", "the agent did not confirm"))
    return None
