"""The tally of the voters' answers, and what it says about the master."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from ....module_utils import values
from ....module_utils.errors import InputError


class Count(TypedDict):
    master: str | None  # None for the voters that gave no vote
    count: int


class Verdict(TypedDict):
    outcome: Literal["agreed", "disputed", "no_quorum"]
    master: str | None
    quorum: int
    votes: list[Count]
    silent: list[str]
    dissenting: list[str]


class _Answer(NamedTuple):
    master: str
    epoch: int
    promised: int


def master_votes(answers: Any, voters: Any, myself: Any = None) -> Verdict:
    """The verdict, from input as a user gives it."""
    names = [values.name(entry, "voters") for entry in values.entries(voters, "voters")]
    if not names:
        raise InputError("voters", "the list is empty; name the hosts that vote")
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError("voters", f"{values.shown(name)} is named {count} times; name each voter once")
    by_voter = {str(voter).strip(): answer for voter, answer in values.mapping(answers, "answers").items()}
    return verdict(by_voter, names, None if values.is_empty(myself) else values.text(myself, "myself"))


def verdict(answers: Mapping[str, object], voters: Sequence[str], myself: str | None = None) -> Verdict:
    heard = {voter: answer for voter in voters if (answer := _read(answers.get(voter)))}
    quorum = len(voters) // 2 + 1
    master = _agreed_master(list(heard.values()), quorum)
    tally = Counter(heard[voter].master if voter in heard else "" for voter in voters if voter != myself)
    ranked = sorted(((count, name) for name, count in tally.items()), reverse=True)
    return {
        "outcome": "agreed" if master else "no_quorum" if len(heard) < quorum else "disputed",
        "master": master,
        "quorum": quorum,
        "votes": [{"master": name or None, "count": count} for count, name in ranked],
        "silent": sorted(set(voters) - set(heard)),
        "dissenting": sorted(voter for voter, answer in heard.items() if master and answer.master != master),
    }


def _agreed_master(answers: list[_Answer], quorum: int) -> str | None:
    for master, count in Counter(answer.master for answer in answers).most_common(1):
        newest = max(answer.epoch for answer in answers if answer.master == master)
        if count >= quorum and all(max(answer.epoch, answer.promised) <= newest for answer in answers):
            return master
    return None


def _read(answer: Any) -> _Answer | None:
    if isinstance(answer, str):
        answer = {"master": answer}
    if not isinstance(answer, Mapping):
        return None
    try:
        master = values.text(answer.get("master"), "master")
        epoch, promised = (values.whole(answer.get(key) or 0, key) for key in ("epoch", "promised"))
    except InputError:
        return None
    return _Answer(master, epoch, promised) if master else None
