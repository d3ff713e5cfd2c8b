"""What a job is: a generator that yields rounds of calls, and is sent each round's replies.

A job does not know who carries its calls to the hosts. Ansible does in a play, and tests do it themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..config.variables import Variables

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Request = TypeVar("_Request")
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Call:
    """Run a module on a host, which need not be in the play. One of Ansible's own goes by its full name."""

    host: str
    module: str
    arguments: Mapping[str, object]
    fence_of: str | None = None  # the host whose fence agent it runs; such a call does not use `become`
    patience: float = 0  # seconds for which it is made again, until the module says that it is `ready`
    deadline: float | None = None  # the seconds that the module gives itself; the call ends even if that never starts
    knock: float | None = None  # it only asks whether the host answers; over SSH, by a login within these seconds


@dataclass(frozen=True)
class Hook:
    """Run the user's task file on a host, once for each of `instances`. The reply has `error`, which may be None."""

    host: str
    file: str
    batch: Sequence[str]
    instances: Sequence[Mapping[str, object] | None] = (None,)
    promotion: Mapping[str, str | None] | None = None  # for the hooks of a master
    result: Mapping[str, object] | None = None  # for `notify`


@dataclass(frozen=True)
class Silence:
    """A host gave no answer: it is unreachable, or the module could not run there."""

    reason: str
    degraded: bool = False  # it lets us log in over SSH, so it is not dead


Reply = Mapping[str, Any] | Silence  # a module's own failure is a mapping with `failed` and `msg`


@dataclass(frozen=True)
class Round:
    """Calls that may be made at once. Those to one host are made in their order."""

    title: str
    calls: Sequence[Call | Hook]
    hosts_ahead: Collection[str] = ()  # those that the next rounds may call; a wrong guess is only slower


Job = Generator[Round, Sequence[Reply], _Value]


@dataclass(frozen=True)
class Transport:
    """How Ansible connects to a host whose variables do not say."""

    connection: str
    port: int | None


class Play(Protocol):
    """The inventory and the play that a job runs in."""

    @property
    def variables(self) -> Variables:
        """Those of the play's first host."""

    @property
    def transport(self) -> Transport:
        """From the play, the command line or Ansible's settings."""

    def variables_of(self, host: str) -> Variables:
        """With the play's and the role's variables. Ask once a host: it takes a few ms."""

    def members(self, group: str) -> list[str]:
        """The group may be missing."""

    def require(self, group: str) -> list[str]:
        """Its members. Refuses a play that does not run on all of them in step."""

    def has(self, host: str) -> bool:
        """Whether the play runs on this host."""


@dataclass
class Context:
    """What the engine gives to every job."""

    job: str
    play: Play
    check: bool
    pid: int  # of ansible-playbook
    say: Callable[[str], None]
    warn: Callable[[str], None]
    keep_alive: Callable[[], None] | None = None  # a job sets it; the engine calls it during a long round


def ask(title: str, calls: Mapping[_Key, Call | Hook], hosts_ahead: Collection[str] = ()) -> Job[dict[_Key, Reply]]:
    """One round. Each reply has the key of its call."""
    replies = (yield Round(title, list(calls.values()), hosts_ahead)) if calls else ()
    return dict(zip(calls, replies, strict=True))


def relayed(source: Generator[_Request, _Answer, _Value], carry: Callable[[_Request], Job[_Answer]]) -> Job[_Value]:
    """Runs `source`, and sends it what `carry` returns for each request that it yields."""
    answer: Any = None
    while True:
        try:
            request = source.send(answer)
        except StopIteration as end:
            return end.value
        answer = yield from carry(request)


def side_by_side(jobs: Mapping[_Key, Job[_Value]]) -> Job[dict[_Key, _Value]]:
    """Run several jobs in the same rounds."""
    results: dict[_Key, _Value] = {}
    inputs: dict[_Key, Any] = dict.fromkeys(jobs)
    while True:
        rounds: dict[_Key, Round] = {}
        for key, replies in inputs.items():
            try:
                rounds[key] = jobs[key].send(replies)
            except StopIteration as end:
                results[key] = end.value
        if not rounds:
            return {key: results[key] for key in jobs}
        title = "; ".join(dict.fromkeys(one.title for one in rounds.values()))
        answers = iter((yield Round(title, [call for one in rounds.values() for call in one.calls])))
        inputs = {key: [next(answers) for _call in one.calls] for key, one in rounds.items()}
