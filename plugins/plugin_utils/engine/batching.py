"""Fewer calls of a module that takes a list of `requests`, and returns as many `replies`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar, cast

from .job import Call, Hook, Job, Reply, Round, Silence, relayed

_Value = TypeVar("_Value")


def one_call_per_host(job: Job[_Value]) -> Job[_Value]:
    """Join each round's requests to one host, so that a dead host costs one timeout, and not one for each."""
    return relayed(job, _in_batches)


def _in_batches(round_: Round) -> Job[list[Reply]]:
    batches: dict[tuple[str, str] | int, list[int]] = {}
    for index, call in enumerate(round_.calls):
        key = (call.host, call.module) if isinstance(call, Call) and "requests" in call.arguments else index
        batches.setdefault(key, []).append(index)
    calls = [_joined([round_.calls[index] for index in batch]) for batch in batches.values()]
    by_index: dict[int, Reply] = {}
    for batch, reply in zip(batches.values(), (yield replace(round_, calls=calls)), strict=True):
        by_index |= zip(batch, _split(reply, len(batch)), strict=True)
    return [by_index[index] for index in sorted(by_index)]


def _joined(calls: Sequence[Call | Hook]) -> Call | Hook:
    if len(calls) == 1:
        return calls[0]
    requests = [text for call in cast("list[Call]", calls) for text in cast("list[str]", call.arguments["requests"])]
    deadlines = [call.deadline or 0 for call in cast("list[Call]", calls)]  # the host takes them in turn
    deadline = sum(deadlines) if all(deadlines) else None
    return replace(cast(Call, calls[0]), arguments={"requests": requests}, deadline=deadline)


def _split(reply: Reply, count: int) -> list[Reply]:
    if isinstance(reply, Silence) or "replies" not in reply:
        return [reply] * count
    return [{"replies": [text]} for text in reply["replies"]]
