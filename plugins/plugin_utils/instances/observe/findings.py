"""The findings that only a look at the hosts can give. The audit has the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...status.findings import Finding, finding
from ...words import counted, listed
from ..cluster import Run
from . import view

_TROUBLES = {
    "running_twice": "running_twice",
    "missing": "instance_missing",
    "open_step": "step_open",
    "unseen_copy": "stale_copy",
}
_MENDED_BY_KIND = ("running_twice", "missing")  # the way out that ends their message would be said twice


def of_hosts(run: Run) -> Iterator[Finding]:
    held = Counter(record["host"] for record in run.books.instances.values())
    for host in view.host_names(run):
        if view.host_state(run, host) == "unknown":
            cause = f"does not answer ({run.silent[host]})" if host in run.silent else "is not in this inventory"
            loss = f", so nothing is known of its {counted(held[host], 'instance')}" if held[host] else ""
            yield finding("host_unknown", host, f"Host {host} {cause}{loss}")
        for pool, reason in run.lacking_pools.get(host, {}).items():
            yield finding("pool_unavailable", host, f"Host {host} does not have the shared pool {pool}: {reason}")


def of_instances(run: Run) -> Iterator[Finding]:
    for name, record in run.books.instances.items():
        host = record["host"]
        idle = record["state"] == "running" and record["seen"] == "stopped" and not record["waits"]
        if idle and name not in run.troubles and view.host_state(run, host) == "up":
            yield finding("not_running", name, f"{name} should run, but is stopped on {host}")
        if record["uuid"] in run.redefined and name not in run.troubles and not run.job.writes:
            change = f"{name} has another definition on {host} than the kept one, which a restart elsewhere would use"
            yield finding("definition_changed", name, change)
    for name, trouble in run.troubles.items():
        if trouble.kind in _TROUBLES:
            what = trouble.message.rpartition("; ")[0] if trouble.kind in _MENDED_BY_KIND else trouble.message
            yield finding(_TROUBLES[trouble.kind], name, f"{name}: {what}")
    yield from _stale_copies(run)


def _stale_copies(run: Run) -> Iterator[Finding]:
    names = {record["uuid"]: name for name, record in run.books.instances.items()}
    holders: dict[str, list[str]] = {}
    for host, sighting in run.sightings.items():
        for uuid in run.books.hosts[host]["stale"]:
            holders.setdefault(names.get(uuid) or sighting.guests[uuid]["name"], []).append(host)
    for name, hosts in holders.items():
        fate = f"lives on {run.books.instances[name]['host']}" if name in run.books.instances else "is gone"
        yield finding("stale_copy", name, f"{name} {fate}, but is still defined on {listed(hosts)}")
