"""Where a job leaves its calls and the role's tasks fetch them. The job and each task use it from their own thread.

A play goes through *stages*, each one task file of the role. A task that has made its host's call waits for the next
one, if Ansible has forks enough for all hosts of the stage. So a small cluster's whole job is one task.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, TypedDict

from .job import Call, Hook, Reply, Round, Silence
from .result import Result

Kind = Literal["hosts", "outside", "fence", "hook"]

ARRIVAL_SECONDS = 15  # after which no task waits for that of another host, which may have failed to start
MAX_NESTING = 8  # of includes, which get slower with each level


class Instructions(TypedDict, total=False):
    """What the role needs to know of a stage, or of the end."""

    ended: bool
    kind: Kind  # the task file
    hosts: list[str]  # whose tasks take part
    again: bool  # it is of the last stage's kind, and needs no other host
    repeat: int  # how many stages to include at once
    delegates: dict[str, list[str]]  # by the task's host
    hooks: dict[str, dict[str, object]]
    title: str
    result: dict[str, object]
    socket: str


@dataclass
class _Stage:
    kind: Kind
    hosts: set[str]
    owed: list[int]  # the calls that it was begun for
    tasks_wait: bool
    nesting: int
    began: float = field(default_factory=time.monotonic)
    arrived: set[str] = field(default_factory=set)
    over: bool = False


class Exchange:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._numbers = itertools.count()
        self._round = Round("", ())
        self._waiting: dict[int, Call | Hook] = {}
        self._taken: dict[int, Call] = {}
        self._replies: dict[int, Reply] = {}
        self._result: Result | None = None
        self._stage: _Stage | None = None
        self._stages = 0
        self._play_hosts: dict[str, None] = {}  # those that Ansible has not dropped, in its order
        self._called: set[str] = set()

    def carry(self, round_: Round, tick: Callable[[list[str]], None]) -> list[Reply]:
        """For the job. Until all have replied, `tick` is told each second which hosts are at work."""
        with self._changed:
            self._round, self._waiting = round_, {next(self._numbers): call for call in round_.calls}
            numbers = list(self._waiting)
            self._changed.notify_all()
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: len(self._replies) == len(numbers), 1):
                    return [self._replies.pop(number) for number in numbers]
                at_work = sorted({call.host for call in self._taken.values()})
            tick(at_work)

    def finish(self, result: Result) -> None:
        with self._changed:
            self._result = result
            self._changed.notify_all()

    def next_stage(self, play_hosts: Sequence[str], forks: int) -> Instructions:
        """For the task that runs once between two stages. The first stage is always of the kind `hosts`."""
        with self._changed:
            last, self._play_hosts = self._stage, dict.fromkeys(play_hosts)
            for number in self._waiting.keys() & set(last.owed if last else ()):
                self._reply(number, Silence("its task in the play has failed"))
            while True:
                self._changed.wait_for(lambda: self._waiting or self._result)
                if self._result:
                    return {"ended": True, "hosts": [], "again": False, "result": self._result.as_json()}
                for number, call in list(self._waiting.items()):
                    if isinstance(call, Hook) and call.host not in self._play_hosts:
                        self._reply(number, Silence("the play has dropped it"))
                if self._waiting:
                    return self._begin_stage(last, forks)

    def _begin_stage(self, last: _Stage | None, forks: int) -> Instructions:
        kind = self._kind(next(iter(self._waiting.values()))) if last else "hosts"
        calls = {number: call for number, call in self._waiting.items() if self._kind(call) == kind}
        if kind == "hook":  # a stage runs one hook on each host
            calls = {number: call for number, call in calls.items() if number == self._next_hook(call.host)}
        hosts = {self._carrier(call) for call in calls.values()}
        if kind == "hosts":
            self._called |= hosts
            likely = self._called if len(self._called) <= forks else self._round.hosts_ahead
            hosts |= self._play_hosts.keys() & set(likely)
        again = bool(last and last.kind == kind == "hosts" and hosts <= last.hosts and 0 < last.nesting < MAX_NESTING)
        nesting = last.nesting + 1 if last and again else int(last is not None)
        self._stage = _Stage(kind, hosts, list(calls), kind == "hosts" and len(hosts) <= forks, nesting)
        self._stages += not again
        delegates: dict[str, list[str]] = {}
        for carrier, host in sorted({(self._carrier(call), call.host) for call in calls.values() if kind != "hosts"}):
            delegates.setdefault(carrier, []).append(host)
        return {
            "ended": False,
            "kind": kind,
            "title": self._round.title,
            "hosts": sorted(hosts) if last else [],
            "again": again,
            "repeat": self._stages // 2 if self._stages > MAX_NESTING else 1,
            "delegates": delegates,
            "hooks": {call.host: asdict(call) for call in calls.values() if isinstance(call, Hook)},
        }

    def _next_hook(self, host: str) -> int | None:
        return next((n for n, call in self._waiting.items() if isinstance(call, Hook) and call.host == host), None)

    def _kind(self, call: Call | Hook) -> Kind:
        if isinstance(call, Hook):
            return "hook"
        return "fence" if call.fence_of else "hosts" if call.host in self._play_hosts else "outside"

    def _carrier(self, call: Call | Hook) -> str:
        """The host whose task makes the call."""
        host = call.fence_of if isinstance(call, Call) and call.fence_of else call.host
        return host if host in self._play_hosts else next(iter(self._play_hosts))

    def take(self, host: str, delegate: str | None) -> tuple[int, Call] | None:
        """For a host's task: its next call. None if the task is to end."""
        with self._changed:
            stage = self._stage
            if stage is None or host not in stage.hosts:
                return None
            stage.arrived.add(host)
            while True:
                for number, call in self._waiting.items():
                    is_its_own = self._carrier(call) == host and self._kind(call) == stage.kind
                    if is_its_own and isinstance(call, Call) and call.host == (delegate or host):
                        self._taken[number] = call
                        del self._waiting[number]
                        return number, call
                if self._result or not stage.tasks_wait or stage.over or self._needs_another(stage):
                    stage.over = True
                    self._changed.notify_all()
                    return None
                self._changed.wait(1)

    def _needs_another(self, stage: _Stage) -> bool:
        present = stage.arrived if time.monotonic() - stage.began > ARRIVAL_SECONDS else stage.hosts
        return any(self._kind(call) != "hosts" or call.host not in present for call in self._waiting.values())

    def answer(self, number: int, reply: Reply) -> None:
        with self._changed:
            self._reply(number, reply)

    def answer_hook(self, host: str, error: str | None) -> None:
        with self._changed:
            if (number := self._next_hook(host)) is not None:
                self._reply(number, {"error": error})

    def lose_task(self, number: int) -> None:
        """The task that took this call has died."""
        with self._changed:
            if self._stage:
                self._stage.over = True
            self._reply(number, Silence("its task in the play has ended"))

    def _reply(self, number: int, reply: Reply) -> None:
        self._waiting.pop(number, None)
        self._taken.pop(number, None)
        self._replies[number] = reply
        self._changed.notify_all()
