"""The job `coordinates`: each host probes far peers, then near ones, and the fit of their round trips is stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from ....module_utils.probe import Measurement
from ...config import checks, table
from ...config.variables import Variables
from ...engine.job import Call, Context, Job, Silence, ask
from ...engine.result import Result, describe
from ...state.connect import connect
from ...words import counted
from .. import peers
from ..conclusion import Conclusion, Probes, conclude
from ..fit import embedding
from ..samples import Sample
from .inventory import Endpoint, endpoint_of, zone_of
from .table import Table

JOB = "coordinates"
GROUPS = (table.HOSTS_GROUP, table.VOTERS_GROUP)


def run(context: Context) -> Job[Result]:
    hosts, settings = _read_hosts(context)
    endpoints = {host: endpoint_of(variables, context.play.transport) for host, variables in hosts.items()}
    zones = {host: zone_of(variables) for host, variables in hosts.items()}
    bound = table.PROBE_PEERS.read(settings)
    prober = _Prober(context, endpoints, table.PROBE_COUNT.read(settings), table.PROBE_DEADLINE.read(settings))
    # Without numpy or a ledger, refuse before the first probe.
    embedding()
    with connect(settings) as ledger:
        Table(ledger)

    probes, conclusion, stored = Probes(), None, None
    try:
        yield from prober.probe("Probing far peers", peers.far_peers(hosts, bound), probes)
        answering = hosts.keys() - probes.silent.keys()
        yield from prober.probe("Probing near peers", peers.near_peers(answering, probes.samples, bound), probes)
        with connect(settings) as ledger:
            stored = Table(ledger)
            conclusion = conclude(zones, probes, stored.nodes)
            count = stored.write_all(conclusion.updates, pretend=context.check)
    except Exception as error:
        return _unfinished(describe(error), conclusion, changed=bool(stored and stored.may_have_written))
    return _finished(conclusion, count, ledger.label, context.check)


def _read_hosts(context: Context) -> tuple[dict[str, Variables], Variables]:
    """Each host's variables, and the cluster's. Those come from the first group, as a mere witness may lack them."""
    play = context.play
    groups = [play.require(group) for group in [group for group in GROUPS if play.members(group)] or GROUPS[:1]]
    hosts = {host: play.variables_of(host) for host in sorted(set().union(*groups))}
    checks.check_names(hosts, JOB, context.warn)
    checks.check_alike({host: hosts[host] for host in groups[0]}, JOB)
    return hosts, hosts[groups[0][0]]


@dataclass(frozen=True)
class _Prober:
    context: Context
    endpoints: Mapping[str, Endpoint]
    count: int
    deadline: float

    def probe(self, title: str, targets: Mapping[str, Sequence[str]], probes: Probes) -> Job[None]:
        """Adds to `probes`. Silence is data, so that the job goes on beside a dead host."""
        calls = {host: self._call(host, names) for host, names in sorted(targets.items()) if names}
        if calls:
            self.context.say(title)
        for host, reply in (yield from ask(title, calls, hosts_ahead=self.endpoints)).items():
            if isinstance(reply, Silence):
                probes.silent[host] = reply.reason
            elif reply.get("failed"):
                probes.silent[host] = str(reply.get("msg"))
            else:
                _add(probes, host, reply["samples"])

    def _call(self, host: str, names: Sequence[str]) -> Call:
        seen = [asdict(self.endpoints[name].seen_from(self.endpoints[host])) for name in names]
        arguments = {"source": host, "peers": seen, "count": self.count, "deadline": self.deadline}
        return Call(host, "rtt_info", arguments, deadline=self.deadline)


def _add(probes: Probes, host: str, measurements: Sequence[Measurement]) -> None:
    for one in measurements:
        probes.samples.append(Sample(host, one["target"], one["rtt_ms"]))
        if one["rtt_ms"] is None:
            probes.failures[host, one["target"]] = one["error"]


def _finished(conclusion: Conclusion, count: int, ledger: str, check: bool) -> Result:
    written = f"{'Would write' if check else 'Wrote'} {counted(count, 'update')} to"
    lines = [*conclusion.summary(), f"{written if count else 'Nothing to change in'} the ledger {ledger}."]
    if conclusion.failure:
        return _unfinished(conclusion.failure, conclusion, changed=count > 0, lines=lines)
    return Result(JOB, True, count > 0, lines, notes=conclusion.notes(), details=conclusion.facts)


def _unfinished(reason: str, conclusion: Conclusion | None, changed: bool, lines: Sequence[str] = ()) -> Result:
    headline = f"{JOB}: not finished" + ("" if changed else ", and nothing changed")
    notes, facts = (conclusion.notes(), dict(conclusion.facts)) if conclusion else ([], {})
    return Result(JOB, False, changed, [headline, f"  {reason}", *lines], reason, notes, [reason], facts)
