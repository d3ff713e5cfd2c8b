"""Switches hosts off and on through their fence agents."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from .job import Call, Job, Reply, Silence, ask

State = Literal["off", "on", "validate"]


class Reading(NamedTuple):
    power: str | None
    fault: str | None = None


def switch(fences: Mapping[str, Mapping[str, Any]], state: State) -> Job[dict[str, str | None]]:
    """`fences` are the hosts' checked `quorate_fence`. Returns for each host why it is not confirmed, or None.

    `validate` only makes sure that the agent is there and switches power.
    """
    calls = {host: _call(fence, host, state=state) for host, fence in fences.items()}
    replies = yield from ask("check the fence agent" if state == "validate" else f"switch {state}", calls)
    return {host: _why_not(reply, calls[host].host, state) for host, reply in replies.items()}


def read_power(
    fences: Mapping[str, Mapping[str, Any]], seconds: float, become: bool = False
) -> Job[dict[str, Reading]]:
    """Switches nothing. With `become` an agent runs as the job's user, as on a voter in a change of master."""
    calls = {
        host: replace(_call(fence, None if become else host, state="status", timeout=seconds), deadline=seconds)
        for host, fence in fences.items()
    }
    replies = yield from ask("read the power", calls)
    return {host: _reading(reply, calls[host].host) for host, reply in replies.items()}


def _reading(reply: Reply, runner: str) -> Reading:
    if isinstance(reply, Silence) or reply.get("state") not in ("on", "off"):
        return Reading(None, _why_not(reply, runner, "on"))
    return Reading(reply["state"])


def _call(fence: Mapping[str, Any], fence_of: str | None, **arguments: object) -> Call:
    device = {"agent": fence["agent"], "options": fence["options"]}
    return Call(fence["via"] or "localhost", "fence", {**device, **arguments}, fence_of=fence_of)


def _why_not(reply: Reply, runner: str, state: State) -> str | None:
    if isinstance(reply, Silence):
        return f"{runner}, which runs the agent, does not answer ({reply.reason})"
    if reply.get("failed") or state not in ("validate", reply.get("state")):
        return str(reply.get("msg", "the agent did not confirm"))
    return None
