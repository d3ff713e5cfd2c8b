"""Sends trials to hosts, chooses the pairs that are tried, and says whose fault a failed pair is."""

from __future__ import annotations

import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...module_utils.encoding import decoded, encoded
from ...module_utils.trials.protocol import Arguments, Name, Outcome
from ..coordinates.peers import far_peers
from ..engine.job import Call, Job, Silence, ask
from ..instances.declared import DeclaredHost
from ..words import listed
from .report import Report

_Key = TypeVar("_Key")


class Task(NamedTuple):
    host: str
    name: Name
    arguments: Arguments = {}  # noqa: RUF012


class Pair(NamedTuple):
    host: str  # makes the trial
    peer: str


@dataclass
class Trials:
    seconds: float  # for each
    most_peers: int
    report: Report = field(default_factory=Report)
    hosts: Mapping[str, DeclaredHost] = field(default_factory=dict)
    run: str = field(default_factory=lambda: uuid.uuid4().hex[:16])

    def ask(self, title: str, tasks: Mapping[_Key, Task], again: bool = False) -> Job[dict[_Key, Outcome]]:
        """A host that falls silent is reported, and has no outcome. It is asked no more, unless `again`."""
        calls = {key: self._call(task) for key, task in tasks.items() if again or task.host not in self.report.silent}
        outcomes: dict[_Key, Outcome] = {}
        for key, reply in (yield from ask(title, calls)).items():
            if isinstance(reply, Silence):
                self.report.add_silent(tasks[key].host, reply.reason, reply.degraded)
            elif "replies" not in reply:
                self.report.add_silent(tasks[key].host, str(reply.get("msg")), degraded=True)
            else:
                outcomes[key] = decoded(reply["replies"][0])
        self.report.notes += [outcome["note"] for outcome in outcomes.values() if "note" in outcome]
        return outcomes

    def _call(self, task: Task) -> Call:
        declared = self.hosts.get(task.host)
        own = {"state_dir": declared.state_dir if declared else "", "settings": declared.settings if declared else {}}
        trial = {
            **task.arguments,
            **own,
            "name": task.name,
            "run": self.run,
            "seconds": self.seconds,
            "host": task.host,
        }
        return Call(task.host, "_verify", {"requests": [encoded(trial)]}, deadline=self.seconds)

    def pairs(self, hosts: Collection[str]) -> list[Pair]:
        """All of them among a few hosts. Among more, a ring through all and some chords."""
        return sorted(Pair(host, peer) for host, peers in far_peers(hosts, self.most_peers).items() for peer in peers)

    def disturbed(self, host: str, what: str) -> None:
        cause = "another verify has run meanwhile, or this one was held up; let one run at a time"
        self.report.add("unproven", host, f"{what} was gone before the trial's end: {cause}")


class Failure(NamedTuple):
    """Failed pairs that have one host in common."""

    subject: str
    part: str
    hosts: str
    peers: str
    fault: str


def failures(outcomes: Mapping[Pair, Outcome]) -> Iterator[Failure]:
    """A failed pair is put down to the end of which the larger share of such trials failed."""
    failed = [pair for pair, outcome in outcomes.items() if "fault" in outcome]
    tried, lost = (Counter(end for pair in some for end in enumerate(pair)) for some in (outcomes, failed))

    def share(side: int, host: str) -> tuple[float, int]:
        return lost[side, host] / tried[side, host], lost[0, host] + lost[1, host]

    blamed: dict[tuple[str, int, str], list[Pair]] = defaultdict(list)
    for pair in failed:
        side = int(share(1, pair.peer) > share(0, pair.host))
        blamed[pair[side], side, outcomes[pair].get("part", "")].append(pair)
    for (subject, __, part), pairs in sorted(blamed.items()):
        hosts, peers = (listed(set(ends)) for ends in zip(*pairs, strict=True))
        yield Failure(subject, part, hosts, peers, outcomes[pairs[0]]["fault"])


def passed(outcomes: Mapping[_Key, Outcome]) -> dict[_Key, Outcome]:
    return {key: outcome for key, outcome in outcomes.items() if "fault" not in outcome}


def coverage(outcomes: Mapping[Pair, Outcome]) -> str | None:
    """Such as `3 hosts, 6 pairs`. None unless there were trials, and all passed."""
    if not outcomes or len(passed(outcomes)) < len(outcomes):
        return None
    return f"{len({host for pair in outcomes for host in pair}):,} hosts, {len(outcomes):,} pairs"
