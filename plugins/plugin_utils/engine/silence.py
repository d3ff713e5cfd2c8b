"""Spares a job the timeouts of hosts that are known to be silent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from .job import Call, Hook, Job, Reply, Round, Silence, relayed

_Value = TypeVar("_Value")


def without(silent: Mapping[str, str], job: Job[_Value]) -> Job[_Value]:
    """Answers the calls to these hosts itself, each with its reason; a knock still goes out. `silent` may change."""

    def own_reply(call: Call | Hook) -> Silence | None:
        return Silence(silent[call.host]) if isinstance(call, Call) and call.host in silent and not call.knock else None

    def carry(round_: Round) -> Job[list[Reply]]:
        own = [own_reply(call) for call in round_.calls]
        calls = [call for call, reply in zip(round_.calls, own, strict=True) if not reply]
        answers = iter((yield replace(round_, calls=calls)))
        return [reply or next(answers) for reply in own]

    return relayed(job, carry)
