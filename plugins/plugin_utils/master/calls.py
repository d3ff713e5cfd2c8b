"""Calls to the module `_voter`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from ...module_utils.encoding import decoded, encoded
from ...module_utils.voter.protocol import Reply, Request
from ..engine import job as engine
from ..engine.job import Call, Hook, Job, Silence, ask

_MODULE = "_voter"

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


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


def one_call_per_voter(job: Job[_Value]) -> Job[_Value]:
    """Join each round's requests to one host, so that a dead host costs one timeout, and not one for each master."""
    replies: Any = None
    while True:
        try:
            round_ = job.send(replies)
        except StopIteration as end:
            return end.value
        batches: dict[tuple[str, str] | int, list[int]] = {}
        for index, call in enumerate(round_.calls):
            key = (call.host, call.module) if isinstance(call, Call) and "requests" in call.arguments else index
            batches.setdefault(key, []).append(index)
        calls = [_joined([round_.calls[index] for index in batch]) for batch in batches.values()]
        by_index: dict[int, engine.Reply] = {}
        for batch, reply in zip(batches.values(), (yield replace(round_, calls=calls)), strict=True):
            by_index |= zip(batch, _split(reply, len(batch)), strict=True)
        replies = [by_index[index] for index in sorted(by_index)]


def _joined(calls: Sequence[Call | Hook]) -> Call | Hook:
    if len(calls) == 1:
        return calls[0]
    requests = [text for call in cast("list[Call]", calls) for text in cast("list[str]", call.arguments["requests"])]
    deadlines = [call.deadline or 0 for call in cast("list[Call]", calls)]  # the host takes them in turn
    deadline = sum(deadlines) if all(deadlines) else None
    return replace(cast(Call, calls[0]), arguments={"requests": requests}, deadline=deadline)


def _split(reply: engine.Reply, count: int) -> list[engine.Reply]:
    if isinstance(reply, Silence) or "replies" not in reply:
        return [reply] * count
    return [{"replies": [text]} for text in reply["replies"]]
