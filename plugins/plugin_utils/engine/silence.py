"""Spares a job the timeouts of hosts that are known to be silent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from .job import Call, Hook, Job, Silence

_Value = TypeVar("_Value")


def without(silent: Mapping[str, str], job: Job[_Value]) -> Job[_Value]:
    """Answers the calls to these hosts itself, each with its reason; a knock still goes out. `silent` may change."""

    def own_reply(call: Call | Hook) -> Silence | None:
        return Silence(silent[call.host]) if isinstance(call, Call) and call.host in silent and not call.knock else None

    replies: Any = None
    while True:
        try:
            round_ = job.send(replies)
        except StopIteration as end:
            return end.value
        own = [own_reply(call) for call in round_.calls]
        calls = [call for call, reply in zip(round_.calls, own, strict=True) if not reply]
        answers = iter((yield replace(round_, calls=calls)))
        replies = [reply or next(answers) for reply in own]
