"""Each host opens the migration address of others in its cell."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils.trials.protocol import Outcome
from ..engine.job import Job
from ..instances.cluster import Cluster
from ..instances.execute.orders import route_to
from .trials import Pair, Task, Trials, coverage, failures, passed

LONGEST_LISTENING = 3600

_KINDS = {"": "migration_failed", "stream": "migration_port_closed", "uuid": "host_uuid_shared"}


def verify(trials: Trials, cluster: Cluster) -> Job[None]:
    report, cells = trials.report, defaultdict(list)
    for host in cluster.seen:
        cells[cluster.hosts[host].keys.get("cell")].append(host)
    pairs = [pair for hosts in cells.values() for pair in trials.pairs(hosts)]
    targets = sorted({pair.peer for pair in pairs})
    lifetime = min(trials.seconds * (10 + len(targets)), LONGEST_LISTENING)  # with few forks, hosts take turns
    started = yield from trials.ask(
        "Preparing the trials", {host: Task(host, "listen", {"lifetime": lifetime}) for host in targets}
    )
    listening = passed(started)
    for host in started.keys() - listening.keys():
        report.add("migration_failed", host, f"{host} cannot listen for a migration: {started[host]['fault']}")
    tasks = {pair: _connect(cluster, pair, listening[pair.peer]) for pair in pairs if pair.peer in listening}
    outcomes = yield from trials.ask("Trying the way between hosts", tasks)
    stopped = yield from trials.ask("Clearing up", {host: Task(host, "stop_listening") for host in targets}, again=True)
    for host in listening.keys() & stopped.keys():
        if "fault" in stopped[host]:
            report.add("left_behind", host, f"A process may still listen on {host}: {stopped[host]['fault']}")
        elif not stopped[host]["intact"]:
            trials.disturbed(host, f"The listener on {host}")
    sound = {host for host, outcome in stopped.items() if outcome.get("intact", True)}  # not dead or disturbed
    outcomes = {pair: outcome for pair, outcome in outcomes.items() if pair.peer in sound}
    for one in failures(outcomes):
        report.add(
            _KINDS[one.part], one.subject, f"No guest could migrate from {one.hosts} to {one.peers}: {one.fault}"
        )
    if covered := coverage(outcomes):
        report.proved.append(f"Migration: hosts open each other's address ({covered}).")


def _connect(cluster: Cluster, pair: Pair, target: Outcome) -> Task:
    return Task(pair.host, "connect", {"target": route_to(cluster, pair.peer), "listening": target["listening"]})
