"""What one host writes in a shared pool, others read as QEMU would."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...module_utils.host.protocol import PoolReport
from ...module_utils.providers.libvirt.spec import new_disks_need
from ...module_utils.trials.protocol import Outcome
from ..engine.job import Job, side_by_side
from ..instances.cluster import Cluster
from ..words import listed
from .trials import Pair, Task, Trials, coverage, failures, passed


def verify(trials: Trials, cluster: Cluster) -> Job[None]:
    """A pool is tried if the inventory names it, an instance lies in it, or it is libvirt's and can take disks."""
    used = {guest["storage"] for seen in cluster.seen.values() for guest in seen.guests.values()}
    used |= {request.get("storage", "local") for request in cluster.declared.requests.values()}
    reports = [(host, *entry) for host, seen in cluster.seen.items() for entry in seen.pools.items()]
    wanted = used | {pool for __, pool, report in reports if report["declared"] or _is_for_disks(pool, report)}
    jobs = {}
    for pool in sorted(wanted - {"local"}):
        if hosts := sorted(host for host, name, report in reports if name == pool and not report["fault"]):
            jobs[pool] = _verify_pool(trials, pool, hosts)
        _check_reach(trials, cluster, pool, hosts, is_used=pool in used)
    if others := {pool for __, pool, report in reports if not report["fault"]} - wanted:
        trials.report.notes.append(f"Not tried, as no instance lies there: {listed(others)}.")
    yield from side_by_side(jobs)


def _is_for_disks(pool: str, report: PoolReport) -> bool:
    """Unlike a read-only share of installers, or a mount that nobody has named, which reports no inode."""
    return new_disks_need(pool) in report["offers"] and bool(report["inode"] or not report["folder"])


def _check_reach(trials: Trials, cluster: Cluster, pool: str, hosts: list[str], is_used: bool) -> None:
    report = trials.report
    explained = {host for host, pools in cluster.lacking_pools.items() if pool in pools}
    without = cluster.seen.keys() - hosts - explained
    if is_used and not hosts and without:
        problem = f"No host has a pool named {pool}, so that storage cannot be tried; define it as a libvirt pool"
        report.add("unproven", pool, problem)
    elif is_used and len(hosts) == 1 and without:
        report.add("pool_not_shared", hosts[0], f"Only {hosts[0]} has the pool {pool}, in which instances lie")
    elif without:
        report.notes.append(f"The pool {pool} is not on {listed(without)}.")


def _verify_pool(trials: Trials, pool: str, hosts: list[str]) -> Job[None]:
    report = trials.report
    started = yield from trials.ask(
        "Preparing the trials", {host: Task(host, "write_sample", {"pool": pool}) for host in hosts}
    )
    written = passed(started)
    for host in started.keys() - written.keys():
        if started[host].get("part") == "kind":
            report.add("unproven", pool, f"The pool {pool} is not tried: {started[host]['fault']}; try a move by hand")
        else:
            report.add("pool_denied", host, f"{host} cannot write in the pool {pool}: {started[host]['fault']}")
    pairs = trials.pairs(written) or [Pair(host, host) for host in written]
    tasks = {
        pair: Task(pair.host, "read_samples", {"pool": pool, "samples": written[pair.peer]["samples"]})
        for pair in pairs
        if written[pair.peer]["samples"]
    }
    outcomes = yield from trials.ask("Trying the way between hosts", tasks)
    on_devices = {host for host, outcome in written.items() if not outcome.get("written")}
    vanished = yield from _clear(trials, pool, sorted(set(hosts) - on_devices), written.keys() - on_devices)
    _judge(trials, pool, {pair: one for pair, one in outcomes.items() if pair.peer not in vanished}, bool(on_devices))
    if written and not tasks:
        report.notes.append(f"No guest uses a device of the pool {pool}, so there was nothing to compare.")


def _clear(trials: Trials, pool: str, hosts: list[str], writers: Collection[str]) -> Job[set[str]]:
    """Returns the writers whose sample may have gone early. A write that failed may have left one too."""
    tasks = {host: Task(host, "remove_sample", {"pool": pool}) for host in hosts}
    removed = yield from trials.ask("Clearing up", tasks, again=True)
    cleared = passed(removed)
    for host in writers:
        if host in cleared and not cleared[host]["intact"]:
            trials.disturbed(host, f"The sample of {host} in the pool {pool}")
        elif host in removed and host not in cleared:
            fault = removed[host]["fault"]
            trials.report.add("left_behind", host, f"{host} could not remove its sample from {pool}: {fault}")
    is_unsure = len(cleared) < len(hosts)
    sweepers = [host for host, outcome in cleared.items() if is_unsure or outcome["listed"]]
    yield from trials.ask(
        "Clearing up", {host: Task(host, "sweep", {"pool": pool, "relist": is_unsure}) for host in sweepers}
    )
    return {host for host, outcome in cleared.items() if not outcome["intact"]}


def _judge(trials: Trials, pool: str, outcomes: Mapping[Pair, Outcome], on_devices: bool) -> None:
    report, deed = trials.report, "uses" if on_devices else "wrote"
    for one in failures(outcomes):
        kind = "pool_denied" if one.part == "access" else "pool_not_shared"
        report.add(
            kind, one.subject, f"In the pool {pool}, {one.hosts} cannot open what {one.peers} {deed}: {one.fault}"
        )
    if (covered := coverage(outcomes)) and any(pair.host != pair.peer for pair in outcomes):
        claim = "hosts see each other's devices" if on_devices else "what one host writes, QEMU can open on others"
        report.proved.append(f"Pool {pool}: {claim} ({covered}).")
