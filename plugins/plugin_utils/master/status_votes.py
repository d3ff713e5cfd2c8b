"""Each named master's verdict, for jobs that only report it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils.errors import QuorateError
from ...module_utils.voter.protocol import Reply, Request
from ...module_utils.voter.record import Record
from ...module_utils.voter.standing import Standing
from ..config.table import VOTERS_GROUP
from ..engine.job import Context, Job
from .calls import ask_voters, one_call_per_voter
from .election.verdict import Verdict, verdict
from .settings import read_masters


@dataclass
class Votes:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def artifact(self) -> dict[str, object]:
        """Of several masters, `verdict` speaks of the first that is not agreed, or else of the first."""
        telling = min(self.verdicts.values(), key=lambda verdict: verdict["outcome"] == "agreed", default=None)
        return {"verdict": telling, "verdicts": self.verdicts} if telling else {}


def collect(context: Context) -> Job[Votes]:
    """At most one round, which changes nothing. Bad input is returned, so that the caller can report all else."""
    voters = context.play.members(VOTERS_GROUP)
    requests: dict[tuple[str, str], Request] = {}
    errors = set()
    for host in filter(context.play.has, voters):
        try:
            for name, settings in read_masters(context.play.variables_of(host)).items():
                requests[host, name] = {"settings": settings, "order": {"op": "vote"}}
        except QuorateError as error:
            errors.add(str(error))
    if errors:
        return Votes(errors=sorted(errors))
    if absent := [host for host in voters if not context.play.has(host)]:
        return Votes(
            notes=[f"No master is shown, as the play leaves out {', '.join(absent)}; add {VOTERS_GROUP} to it."]
        )
    by_host: dict[str, dict[str, Reply]] = {host: {} for host in voters}
    for (host, name), reply in (yield from one_call_per_voter(ask_voters("Asking the voters", requests))).items():
        by_host[host][name] = reply
    return Votes(verdicts(by_host))


def verdicts(replies: Mapping[str, Mapping[str, Reply]]) -> dict[str, Verdict]:
    """From the replies by host and master to each master's verdict among its recorded voters."""
    found = {}
    for name in sorted({name for its in replies.values() for name in its}):
        stored = {host: its[name].get("record") for host, its in replies.items() if name in its}
        records = {host: Record.from_json(record) for host, record in stored.items() if record}
        voters = Standing(records).newest.voters if records else sorted(replies)
        found[name] = verdict({host: record.answer() for host, record in records.items()}, voters)
    return found
