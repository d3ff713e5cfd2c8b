"""The findings that only a look at the hosts can give. The audit has the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...status.findings import Finding, finding
from ...words import counted, listed
from .. import specs
from ..cluster import Cluster
from . import host_records, states, view

_KINDS_BY_BLOCKER = {
    "running_twice": "running_twice",
    "missing": "instance_missing",
    "open_step": "step_open",
    "unseen_copy": "stale_copy",
}
_ELSEWHERE = ("unseen_copy", "record_damaged")  # blockers that say nothing of the guest on its own host
_MENDED_BY_KIND = ("running_twice", "missing")  # the way out that ends their message would be said twice


def of_hosts(cluster: Cluster) -> Iterator[Finding]:
    held = Counter(record["host"] for record in cluster.snapshot.instances.values())
    for host in view.host_names(cluster):
        if view.host_state(cluster, host) == "unknown":
            loss = f", so nothing is known of its {counted(held[host], 'instance')}" if held[host] else ""
            kind = "host_degraded" if host in cluster.degraded else "host_unknown"
            yield finding(kind, host, f"Host {host} {cluster.why_unseen(host)}{loss}")
        for pool, reason in cluster.lacking_pools.get(host, {}).items():
            yield finding("pool_unavailable", host, f"Host {host} does not have the shared pool {pool}: {reason}")


def of_records(cluster: Cluster) -> Iterator[Finding]:
    for damage in cluster.snapshot.damage():
        yield finding("record_damaged", damage.name, f"A record is damaged: {damage}")


def of_instances(cluster: Cluster) -> Iterator[Finding]:
    for name, record in cluster.snapshot.instances.items():
        host = record["host"]
        now = states.state_of(cluster, record)
        is_in_doubt = name in cluster.blockers and cluster.blockers[name].kind not in _ELSEWHERE
        if not is_in_doubt and (kind := states.fault_of(cluster, record, now)):
            yield finding(kind, name, _on_state(cluster, name, host, now))
        if record["uuid"] in cluster.redefined and not (
            name in cluster.blockers or name in cluster.unsettled or cluster.acts
        ):
            change = f"{name} has another definition on {host} than the kept one, which a restart elsewhere would use"
            yield finding("definition_changed", name, change)
    for name, blocker in cluster.blockers.items():
        if blocker.kind in _KINDS_BY_BLOCKER and name not in cluster.in_progress:
            what = blocker.message.rpartition("; ")[0] if blocker.kind in _MENDED_BY_KIND else blocker.message
            yield finding(_KINDS_BY_BLOCKER[blocker.kind], name, f"{name}: {what}")
    yield from _stale_copies(cluster)


def of_specs(cluster: Cluster) -> Iterator[Finding]:
    for name, record in cluster.snapshot.instances.items():
        if differences := specs.drift(cluster, name, record):
            yield finding("drift", name, f"{name} differs from its spec: {'; '.join(differences)}")


def _on_state(cluster: Cluster, name: str, host: str, now: states.GuestState) -> str:
    text = f"{name} on {host} {now.words}" if now.is_frozen else f"{name} should run on {host}, but {now.words}"
    if cluster.snapshot.instances[name]["state"] != "running":
        return f"{text}; it is meant to be stopped, so start revives it only if quorate_target names it"
    is_closed = host_records.record_of(cluster, host)["state"] != "up"
    return f"{text}; it waits for quorate.cluster.restore of {host}" if is_closed and not now.is_frozen else text


def _stale_copies(cluster: Cluster) -> Iterator[Finding]:
    names = {record["uuid"]: name for name, record in cluster.snapshot.instances.items()}
    holders: dict[str, list[str]] = {}
    for host, seen in cluster.seen.items():
        for uuid in cluster.snapshot.hosts[host]["stale"]:
            holders.setdefault(names.get(uuid) or seen.guests[uuid]["name"], []).append(host)
    for name, hosts in holders.items():
        fate = (
            f"lives on {cluster.snapshot.instances[name]['host']}" if name in cluster.snapshot.instances else "is gone"
        )
        yield finding("stale_copy", name, f"{name} {fate}, but is still defined on {listed(hosts)}")
