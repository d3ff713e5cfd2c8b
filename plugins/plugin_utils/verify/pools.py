"""What one host writes in a shared pool, others read as QEMU would. Block devices are only compared."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...module_utils.host.protocol import PoolReport
from ...module_utils.trials.protocol import Outcome
from ..engine.job import Job, side_by_side
from ..instances.cluster import Cluster
from ..words import counted, listed
from .report import Report
from .trials import Pair, Task, Trials, coverage, failures, passed


class SharedPool(NamedTuple):
    name: str
    reports: Mapping[str, PoolReport]  # of the hosts that say that they have it
    lacking: Collection[str]  # the hosts that a look has already found without it
    is_used: bool

    @property
    def is_wanted(self) -> bool:
        return self.is_used or any(report["declared"] for report in self.reports.values())

    @property
    def is_only_a_mount(self) -> bool:
        """One that nobody has named may be anything, such as the users' homes. Hosts do not even look at it."""
        return all(report["folder"] and not report["inode"] for report in self.reports.values())


def verify(trials: Trials, cluster: Cluster) -> Job[None]:
    jobs = {}
    for pool in _shared_pools(cluster):
        if pool.is_only_a_mount and not pool.is_wanted:
            trials.report.notes.append(f"The mount {pool.name} is not tried, as no instance lies there.")
            continue
        _check_reach(trials.report, pool, cluster.seen.keys() - {*pool.reports, *pool.lacking})
        _check_folders(trials.report, pool)
        jobs[pool.name] = _verify_pool(trials, pool)
    yield from side_by_side(jobs)


def _shared_pools(cluster: Cluster) -> list[SharedPool]:
    used = {guest["storage"] for seen in cluster.seen.values() for guest in seen.guests.values()}
    used |= {request.get("storage", "local") for request in cluster.declared.requests.values()}
    reports: dict[str, dict[str, PoolReport]] = defaultdict(dict)
    for host, seen in cluster.seen.items():
        for name, report in seen.pools.items():
            if not report["fault"]:
                reports[name][host] = report
    lacks = cluster.lacking_pools
    return [
        SharedPool(name, reports[name], {host for host in lacks if name in lacks[host]}, name in used)
        for name in sorted({*used, *reports} - {"local"})
    ]


def _check_reach(report: Report, pool: SharedPool, without: Collection[str]) -> None:
    if not without:
        return
    if not pool.reports:
        problem = f"No host has a pool named {pool.name}, so that storage cannot be tried"
        report.add("unproven", pool.name, f"{problem}; define it as a libvirt pool")
    elif pool.is_used and len(pool.reports) == 1:
        (host,) = pool.reports
        report.add("pool_not_shared", host, f"Only {host} has the pool {pool.name}, in which instances lie")
    else:
        report.notes.append(f"The pool {pool.name} is not on {listed(without)}.")


def _check_folders(report: Report, pool: SharedPool) -> None:
    """A guest's definition names its disks by their paths."""
    folders = {host: its["folder"] for host, its in sorted(pool.reports.items())}
    for usual, __ in Counter(folders.values()).most_common(1):
        for host in (host for host, folder in folders.items() if folder != usual):
            difference = f"{host} has the pool {pool.name} at {folders[host]}, and other hosts at {usual}"
            report.add("pool_not_shared", host, difference)


def _verify_pool(trials: Trials, pool: SharedPool) -> Job[None]:
    tasks = {host: Task(host, "write_sample", {"pool": pool.name}) for host in sorted(pool.reports)}
    started = yield from trials.ask("Preparing the trials", tasks)
    if not pool.is_wanted and started and all("part" in outcome for outcome in started.values()):
        trials.report.notes.append(
            f"The pool {pool.name} is not tried, as it takes no disks and no instance lies there."
        )
        return
    ready = passed(started)
    for host in started.keys() - ready.keys():
        fault = started[host]["fault"]
        if started[host].get("part") == "kind":
            trials.report.add("unproven", pool.name, f"The pool {pool.name} is not tried: {fault}; try a move by hand")
        else:
            trials.report.add("pool_denied", host, f"{host} cannot write in the pool {pool.name}: {fault}")
    written = {host: outcome for host, outcome in ready.items() if outcome.get("written")}
    if ready and not written:
        yield from _compare_devices(trials, pool, ready)
    else:
        yield from _read_samples(trials, pool, written)


def _compare_devices(trials: Trials, pool: SharedPool, ready: Mapping[str, Outcome]) -> Job[None]:
    """Each host looks for all of them, since a storage array shows each LUN to hosts of its own choice."""
    samples = {one["name"]: one for host in ready if host not in pool.lacking for one in ready[host]["samples"]}
    if not samples:
        trials.report.notes.append(f"No guest uses a device of the pool {pool.name}, so there was nothing to compare.")
        return
    tasks = {host: Task(host, "read_samples", {"pool": pool.name, "samples": list(samples.values())}) for host in ready}
    outcomes = yield from trials.ask("Trying the way between hosts", tasks)
    sound = passed(outcomes)
    for host in outcomes.keys() - sound.keys():
        problem = f"In the pool {pool.name}, {host} does not see a device of other hosts: {outcomes[host]['fault']}"
        trials.report.add("pool_not_shared", host, problem)
    if len(sound) == len(outcomes) > 1:
        trials.report.proved.append(f"Pool {pool.name}: all see the same devices ({counted(len(sound), 'host')}).")


def _read_samples(trials: Trials, pool: SharedPool, written: Mapping[str, Outcome]) -> Job[None]:
    report, name = trials.report, pool.name
    pairs = trials.pairs(written) or [Pair(host, host) for host in written]
    tasks = {
        pair: Task(pair.host, "read_samples", {"pool": name, "samples": written[pair.peer]["samples"]})
        for pair in pairs
    }
    outcomes = yield from trials.ask("Trying the way between hosts", tasks)
    vanished = yield from _clear(trials, name, sorted(pool.reports), written)
    outcomes = {pair: outcome for pair, outcome in outcomes.items() if pair.peer not in vanished}
    for one in failures(outcomes):
        kind = "pool_denied" if one.part == "access" else "pool_not_shared"
        report.add(
            kind, one.subject, f"In the pool {name}, {one.hosts} cannot open what {one.peers} wrote: {one.fault}"
        )
    if (covered := coverage(outcomes)) and len(written) > 1:
        report.proved.append(f"Pool {name}: what one host writes, QEMU can open on others ({covered}).")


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
