"""Measures the CPUs that guests keep busy, and tells the planner."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from ....module_utils.host.protocol import CpuTime
from ...engine.job import Job, Silence
from ...state.load_history import LoadHistory, busy_between
from ...state.records import PlainFleet
from .. import calls
from ..cluster import Cluster

SECONDS_MEASURED = 5

Samples = list[float]  # the newest is last
Readings = dict[str, dict[str, CpuTime]]  # by host and UUID


@dataclass
class Loads:
    instances: dict[str, Samples] = field(default_factory=dict)
    unmanaged: dict[str, Samples] = field(default_factory=dict)  # by host
    busy: dict[str, float] = field(default_factory=dict)  # each host's newest total
    unmeasured: dict[str, str] = field(default_factory=dict)  # the hosts whose load is not known in full, with why


def measure(cluster: Cluster) -> Job[Loads]:
    """Two rounds, so that the hosts wait side by side however few forks there are."""
    loads = Loads()
    first = yield from _read(cluster, loads, "read the guests' CPU times", dict.fromkeys(cluster.seen))
    since = {host: max(one["clock"] for one in found.values()) for host, found in first.items() if found}
    second = yield from _read(cluster, loads, f"read them again after {SECONDS_MEASURED} seconds", since)
    history = LoadHistory.read(cluster.ledger, time.time()) if cluster.identity else LoadHistory({}, time.time())
    names = {(record["host"], record["uuid"]): name for name, record in cluster.snapshot.instances.items()}
    for host in sorted(first.keys() - loads.unmeasured.keys()):
        found = {}
        for uuid, reading in second.get(host, {}).items():
            if uuid in first[host] and (busy := busy_between(first[host][uuid], reading)) is not None:
                found[uuid] = [*history.add(uuid, reading), busy]
        _sort_samples(cluster, loads, host, found, names)
    if cluster.token:
        history.write(cluster.ledger, cluster.token)
    return loads


def _read(cluster: Cluster, loads: Loads, title: str, since: Mapping[str, float | None]) -> Job[Readings]:
    requests = {
        host: request._replace(cpu_times={"since": since[host], "seconds": SECONDS_MEASURED})
        for host, request in calls.looks(cluster, since).items()
    }
    readings: Readings = {}
    for host, reply in (yield from calls.ask_agents(cluster, title, requests)).items():
        if isinstance(reply, Silence) or "cpu_times" not in reply:
            loads.unmeasured[host] = reply.reason if isinstance(reply, Silence) else reply["error"] or "it refused"
            continue
        # Another host, or another boot, may give a process the same number.
        readings[host] = {
            uuid: {**one, "process": f"{host} {reply['boot']} {one['process']}"}
            for uuid, one in reply["cpu_times"].items()
        }
    return readings


def _sort_samples(
    cluster: Cluster, loads: Loads, host: str, found: Mapping[str, Samples], names: Mapping[tuple[str, str], str]
) -> None:
    loads.instances.update({names[host, uuid]: samples for uuid, samples in found.items() if (host, uuid) in names})
    loads.unmanaged[host] = _added([samples for uuid, samples in found.items() if (host, uuid) not in names])
    loads.busy[host] = sum(samples[-1] for samples in found.values())
    for uuid, guest in cluster.seen[host].guests.items():
        if guest["state"] != "stopped" and uuid not in found:
            loads.unmeasured[host] = f"it gave no two readings of {guest['name']}"


def _added(histories: list[Samples]) -> Samples:
    """A guest with a shorter history counts with its mean before that."""
    longest = max(map(len, histories), default=0)
    padded = ([fmean(samples)] * (longest - len(samples)) + samples for samples in histories)
    return [sum(column) for column in zip(*padded, strict=True)]


def add_to(fleet: PlainFleet, cluster: Cluster, loads: Loads, rest: float) -> PlainFleet:
    """What was measured overrules any load that the inventory gives."""
    records, now = cluster.snapshot.instances, time.time()
    resting = {
        name for name, record in records.items() if "moved_at" in record and abs(now - record["moved_at"]) < rest
    }
    for entry in fleet["instances"]:
        entry.update(load=loads.instances.get(entry["name"]), resting=entry["name"] in resting)
    for entry in fleet["hosts"]:
        entry["unmanaged_load"] = loads.unmanaged.get(entry["name"])
    return fleet
