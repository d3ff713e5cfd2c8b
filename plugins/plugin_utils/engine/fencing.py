"""Switches hosts off and on through their fence agents."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from ...module_utils.sbd import CANNOT_SWITCH_ON, Facts
from ..config.fences import Entry, Fence
from .attempts import CONTROLLER, Attempts, Way
from .job import Call, Job, Reply, Silence, ask, side_by_side

PEER = "peer"

State = Literal["off", "on"]

_Key = TypeVar("_Key")


class Answer(NamedTuple):
    """Of one agent on one host."""

    fault: str | None = None
    runners_fault: bool = False  # another host might do better
    is_silent: bool = False
    power: str | None = None
    changed: bool = False
    sbd: Facts | None = None


class Outcome(NamedTuple):
    attempts: Attempts
    sbd: Facts | None  # if the entry that confirmed is no power switch

    @property
    def error(self) -> str | None:
        return None if self.attempts.confirmed else "; ".join(self.attempts.causes())


def ways_of(victim: str, fence: Fence, inventory: Collection[str]) -> tuple[Way, ...]:
    """In an inventory that has a host named `peer`, the word names that host, except in its own fence."""

    def way(entry: Entry) -> Way:
        on_peer = (entry.via or "").lower() == PEER and (entry.via not in inventory or entry.via == victim)
        return Way(entry.agent, None if on_peer else entry.via, on_peer, entry.number)

    return tuple(map(way, fence))


def switch(
    fences: Mapping[str, Fence],
    state: State,
    *,
    only_validate: bool,
    inventory: Collection[str],
    peers: Callable[[str], list[str]],
    before_round: Callable[[], None],
) -> Job[dict[str, Outcome]]:
    """Tries each host's entries in order. `peers` gives the hosts that may run a victim's agent, best first.

    `only_validate` finds the first entry whose agent is there, and is of a kind that can do it.
    """
    silent: set[str] = set()
    title = "check the fence agent" if only_validate else f"switch {state}"

    def runners(victim: str, way: Way) -> list[str]:
        return [host for host in peers(victim) if host not in silent] if way.on_peer else [way.via or CONTROLLER]

    def one(victim: str, fence: Fence) -> Job[Outcome]:
        attempts, sbd = Attempts(ways_of(victim, fence, inventory), partial(runners, victim)), None
        while attempt := attempts.next():
            before_round()
            login_of = None if attempt.way.on_peer else victim
            wanted = "validate" if only_validate else state
            answer = yield from run_agent(title, fence[attempt.entry], attempt.runner, wanted, login_of)
            silent.update([attempt.runner] * answer.is_silent)
            if answer.fault:
                attempts.fail(attempt, answer.fault, answer.runners_fault)
            elif state == "on" and answer.sbd:
                attempts.fail(attempt, CANNOT_SWITCH_ON, runners_fault=False)
            else:
                # An outlet that is on already says nothing of a BMC that has switched the host off.
                attempts.confirm(attempt, go_on=wanted == "on" and not answer.changed)
                sbd = answer.sbd
        return Outcome(attempts, sbd)

    return side_by_side({victim: one(victim, fence) for victim, fence in fences.items()})


def run_agent(title: str, entry: Entry, runner: str, state: str, login_of: str | None) -> Job[Answer]:
    """With `login_of`, the victim, the agent runs as the user who logs in. Otherwise it runs as the job's."""
    call = _call(entry, runner, state, login_of)
    return _answer((yield from ask(title, {runner: call}))[runner], runner, state)


def read_power(asked: Mapping[_Key, tuple[Entry, str, str | None]], seconds: float) -> Job[dict[_Key, Answer]]:
    """Switches nothing. Each has an entry, its runner, and `login_of` as in `run_agent`."""
    calls = {
        key: replace(_call(replace(entry, timeout=seconds), runner, "status", login_of), deadline=seconds)
        for key, (entry, runner, login_of) in asked.items()
    }
    replies = yield from ask("read the power", calls)
    return {key: _answer(reply, calls[key].host, "status") for key, reply in replies.items()}


def _call(entry: Entry, runner: str, state: str, login_of: str | None) -> Call:
    arguments = {"agent": entry.agent, "options": entry.options, "state": state, "timeout": entry.timeout}
    # A runner that hangs must not hold up the next one for ever.
    return Call(runner, "fence", arguments, fence_of=login_of, deadline=entry.timeout)


def _answer(reply: Reply, runner: str, state: str) -> Answer:
    if isinstance(reply, Silence):
        return Answer(f"{runner}, which runs the agent, does not answer ({reply.reason})", True, is_silent=True)
    expected = ("on", "off") if state == "status" else (state,)
    if reply.get("failed") or (state != "validate" and reply.get("state") not in expected):
        return Answer(str(reply.get("msg", "the agent did not confirm")), bool(reply.get("unavailable")))
    return Answer(power=reply.get("state"), changed=bool(reply.get("changed")), sbd=reply.get("sbd"))
