"""Takes and gives back the cluster's lease. The hosts tell whether an expired one still holds."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils.ledger.holder import describe
from ...module_utils.ledger.records import LeaseState
from ..engine.job import Job
from ..state.snapshot import Snapshot
from ..state.waiting import LeaseWaiter, has_ended
from . import calls
from .cluster import Cluster

# Between two steps of a live run its hosts are idle for a moment, before it renews the lease.
LINGER_SECONDS = 10
LONGEST_LOOK_SECONDS = 60


def take(cluster: Cluster, overtake: Collection[str] = ()) -> Job[None]:
    """It does not wait for the jobs that it may `overtake`."""
    waiter = LeaseWaiter(cluster.options.lease_wait, cluster.context.say)
    while not cluster.token:
        lease = cluster.ledger.lease()
        if lease is None or lease.holder.get("job") in overtake:
            _acquire(cluster, lease)
        elif not (lease.expired or has_ended(lease.holder)):
            waiter.wait_for(lease)
        elif busy := (yield from _busy_hosts(cluster, lease, waiter.seconds_left)):
            waiter.wait_for(lease, busy[0])
        else:
            _acquire(cluster, lease, if_expired=not has_ended(lease.holder))


def _busy_hosts(cluster: Cluster, lease: LeaseState, seconds: float) -> Job[list[str]]:
    wait, linger = min(seconds, LONGEST_LOOK_SECONDS), 0 if has_ended(lease.holder) else LINGER_SECONDS
    looks = calls.looks(cluster, cluster.hosts)
    requests = {host: request._replace(wait_idle=wait, linger=linger) for host, request in looks.items()}
    replies = yield from calls.ask_agents(cluster, "see whether an earlier run still works", requests)
    return sorted(host for host, reply in calls.answers(replies).items() if reply["busy"])


def _acquire(cluster: Cluster, replacing: LeaseState | None, if_expired: bool = False) -> None:
    cluster.token = cluster.ledger.acquire(
        cluster.holder, replacing.token if replacing else None, if_expired=if_expired
    )
    cluster.token_is_recorded = True
    if cluster.token and replacing:
        cluster.progress.note(f"This run took the lease over from {describe(replacing.holder)}.")


def take_if_free(cluster: Cluster) -> None:
    """Only to write the history of a run that ends in the user's tasks. What it knew is out of date by then."""
    _acquire(cluster, None)
    if cluster.token:
        cluster.snapshot = Snapshot(cluster.ledger)


def renew(cluster: Cluster) -> None:
    if cluster.token:
        cluster.ledger.write(cluster.token, [])


def give_back(cluster: Cluster) -> None:
    try:
        cluster.save()
        if cluster.token and cluster.token_is_recorded:
            cluster.ledger.retire(cluster.token, [cluster.token])
    finally:
        abandon(cluster)


def abandon(cluster: Cluster) -> None:
    """Without writing what is still unwritten."""
    token, cluster.token = cluster.token, None
    if token:
        cluster.ledger.release(token)
