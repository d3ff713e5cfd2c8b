"""The steps of the job `coordinates`. Each is a task, so they pass their state on through the workspace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ....module_utils import probe, values
from ....module_utils.errors import InputError
from ...compat.action import Action, Silence
from ...compat.play import check_alike, check_play
from ...config.variables import Variables
from ...engine.workspace import Workspace
from ...state.connect import connect
from ...words import counted
from .. import survey
from ..conclusion import Probes, conclude
from ..fit import embedding
from ..samples import Sample
from .inventory import Endpoint, endpoint_of, zone_of
from .table import Table

GROUPS = ("quorate_hosts", "quorate_voters")
DEFAULT_PEERS = 16
CLUSTER_WIDE = (
    "quorate_cluster",
    "quorate_ledger",
    "quorate_probe_peers",
    "quorate_probe_count",
    "quorate_probe_deadline",
)


@dataclass
class _State:
    endpoints: dict[str, Endpoint]
    zones: dict[str, str | None]
    bound: int
    options: dict[str, Any]  # for rtt_info
    probes: Probes


class Job:
    def __init__(self, action: Action, task: Any) -> None:
        self._action = action
        self._task = task
        self._workspace = Workspace("coordinates")

    def choose_far(self) -> bool:
        """Check everything that could refuse the job. Returns whether any host has a peer to probe."""
        self._workspace.clear()
        groups = [check_play(self._action.play, self._action.variables, group) for group in self._groups()]
        hosts = {host: self._action.variables_of(host) for host in sorted(set().union(*groups))}
        check_alike({host: hosts[host] for host in groups[0]}, CLUSTER_WIDE)
        settings = hosts[groups[0][0]]
        state = _State(
            endpoints={host: endpoint_of(variables, self._task) for host, variables in hosts.items()},
            zones={host: zone_of(variables) for host, variables in hosts.items()},
            bound=_bound(settings),
            options=_probe_options(settings),
            probes=Probes(),
        )
        embedding()
        with connect(settings) as ledger:
            Table(ledger)
        return self._order(state, survey.far_peers(hosts, state.bound))

    def probe(self) -> None:
        """On each host. Silence is data, so that the job goes on beside a dead host."""
        host = self._action.variables.host
        if order := self._workspace.take(f"order {host}"):
            answer = self._action.call_module("rtt_info", order)
            if not isinstance(answer, Silence) and answer.get("failed"):
                answer = Silence(str(answer.get("msg")))
            self._workspace.put(f"answer {host}", answer)

    def choose_near(self) -> bool:
        state = self._collect()
        probers = set(state.endpoints) - set(state.probes.silent)
        return self._order(state, survey.near_peers(probers, state.probes.samples, state.bound))

    def store(self) -> dict[str, Any]:
        """Returns the artifact's keys."""
        state = self._collect()
        pretend = self._action.check_mode
        first = self._action.variables.members(self._groups()[0])[0]
        with connect(self._action.variables_of(first)) as ledger:
            table = Table(ledger)
            conclusion = conclude(state.zones, state.probes, table.nodes)
            self._action.say("\n".join(conclusion.summary()))
            count = table.write_all(conclusion.updates, pretend)
            written = f"{'Would write' if pretend else 'Wrote'} {counted(count, 'update')} to"
            self._action.say(f"{written if count else 'Nothing to change in'} the ledger {ledger.label}.")
        reason = {"reason": conclusion.failure} if conclusion.failure else {}
        return {"complete": not reason, "changed": count > 0, **conclusion.facts, **reason}

    def _groups(self) -> Sequence[str]:
        """The first one has the cluster's settings, which a mere witness may lack."""
        return [group for group in GROUPS if self._action.variables.members(group)] or GROUPS[:1]

    def _order(self, state: _State, peers: Mapping[str, Sequence[str]]) -> bool:
        self._workspace.put("state", state)
        for host, names in peers.items():
            if targets := [asdict(state.endpoints[name].seen_from(state.endpoints[host])) for name in names]:
                self._workspace.put(f"order {host}", {"source": host, "peers": targets, **state.options})
        return any(peers.values())

    def _collect(self) -> _State:
        state: _State = self._workspace.get("state")
        for host in state.endpoints:
            answer = self._workspace.take(f"answer {host}")
            if isinstance(answer, Silence):
                state.probes.silent[host] = answer.reason
            elif answer:
                for sample in answer["samples"]:
                    state.probes.samples.append(Sample(host, sample["target"], sample["rtt_ms"]))
                    if sample["rtt_ms"] is None:
                        state.probes.failures[host, sample["target"]] = sample["error"]
        return state


def _bound(settings: Variables) -> int:
    name = "quorate_probe_peers"
    bound = values.whole(settings.get(name, DEFAULT_PEERS), name, least=2)
    if bound > probe.MAX_PEERS:
        raise InputError(name, f"{bound} is too large; write at most {probe.MAX_PEERS}")
    return bound


def _probe_options(settings: Variables) -> dict[str, Any]:
    count, deadline = "quorate_probe_count", "quorate_probe_deadline"
    return {
        "count": probe.read_count(settings.get(count, probe.DEFAULT_COUNT), count),
        "deadline": probe.read_deadline(settings.get(deadline, probe.DEFAULT_DEADLINE), deadline),
    }
