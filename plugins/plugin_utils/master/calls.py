"""Calls to the module `_voter`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from ...module_utils.encoding import decoded, encoded
from ...module_utils.voter.protocol import Reply, Request
from ..engine import job as engine
from ..engine.job import Call, Job, Silence, ask

_MODULE = "_voter"

_Key = TypeVar("_Key")


def ask_voters(title: str, requests: Mapping[_Key, Request]) -> Job[dict[_Key, Reply]]:
    """Each request goes to the host that its settings name. Silence is a reply too."""
    calls = {
        key: Call(its["settings"]["host"], _MODULE, {"requests": [encoded(its)]}, deadline=its.get("deadline"))
        for key, its in requests.items()
    }
    replies = yield from ask(title, calls)
    return {key: _decoded(reply) for key, reply in replies.items()}


def _decoded(reply: engine.Reply) -> Reply:
    if isinstance(reply, Silence):
        return {"degraded": reply.reason} if reply.degraded else {"silent": reply.reason}
    if "replies" not in reply:
        return {"degraded": str(reply.get("msg", "no answer"))}
    return decoded(reply["replies"][0])
