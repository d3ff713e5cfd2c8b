"""Each named master's verdict, for jobs that only report it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils.voter.record import Record
from ...module_utils.voter.standing import Standing
from ..compat.action import Action
from .calls import call_voter
from .election.job import Reply
from .election.verdict import verdict
from .settings import read_masters


def ask_voter(action: Action) -> dict[str, Reply]:
    """The task's host's reply for each master that it declares. It changes nothing, and silence is a reply."""
    masters = read_masters(action.variables)
    return call_voter(action, {name: (its, {"op": "vote"}) for name, its in masters.items()}) if masters else {}


def verdicts(replies: Mapping[str, Mapping[str, Reply] | None]) -> dict[str, dict[str, Any]]:
    """From what `ask_voter` gave on each voter, by host, to each master's verdict among its recorded voters."""
    heard = {host: its for host, its in replies.items() if its}
    found = {}
    for name in sorted({name for its in heard.values() for name in its}):
        stored = {host: its.get(name, {}).get("record") for host, its in heard.items()}
        records = {host: Record.from_json(record) for host, record in stored.items() if record}
        voters = Standing(records).newest.voters if records else sorted(replies)
        found[name] = verdict({host: record.answer() for host, record in records.items()}, voters)
    return found
