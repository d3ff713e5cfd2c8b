"""Takes hosts back into service: switches them on, removes their stale definitions, and starts what waits there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ...module_utils.errors import Refusal
from ...module_utils.host.protocol import Guest, Order, OrderResult
from ..engine.job import Job
from ..planning.plan import Plan
from ..words import listed
from . import calls, lease
from .cluster import Cluster
from .discovery import discover
from .execute import fencing, starting
from .observe import host_records, reconcile


def wake(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    yield from _await_repair(cluster, hosts)
    asleep = [host for host in hosts if host not in cluster.seen]
    if by_hand := [host for host in asleep if not fencing.has_switch(cluster, host)]:
        raise Refusal(
            f"No answer from {listed(by_hand)} ({cluster.silent.get(by_hand[0])}), and no fence agent can switch it on;"
            " switch it on by hand, and run again"
        )
    yield from fencing.require_switches(cluster, asleep)
    if cluster.check:
        for host in asleep:
            cluster.progress.changed = True
            cluster.progress.note(f"{host} would be switched on; this check assumes that it would come back as it was.")
    elif asleep:
        yield from fencing.switch_on(cluster, asleep)
        yield from await_boot(cluster, asleep)
    yield from fencing.require_sbd_daemons(cluster, hosts)


def _await_repair(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """A host that has just booted lets us log in before its libvirt answers."""
    if degraded := cluster.degraded.intersection(hosts):
        looks, patience = calls.looks(cluster, degraded), cluster.options.observe_timeout
        yield from calls.ask_agents(cluster, "wait for the boot to end", looks, patience=patience)
        yield from discover(cluster)
    for host in sorted(cluster.degraded.intersection(hosts)):
        raise Refusal(f"{host} {cluster.why_unseen(host)}; repair it, and run again")


def await_boot(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """Without the lease, as a boot takes minutes."""
    lease.give_back(cluster)
    patience = 0 if cluster.progress.problems else cluster.options.step_timeout
    yield from calls.ask_agents(cluster, "wait for the boot", calls.looks(cluster, hosts), patience=patience)
    yield from discover(cluster)
    for host in sorted(cluster.degraded.intersection(hosts)):
        raise Refusal(f"{host} has booted, but {cluster.why_unseen(host)}; repair it, and run again")
    if asleep := [host for host in hosts if host not in cluster.seen]:
        raise Refusal(
            f"Still no answer from {listed(asleep)} ({cluster.silent.get(asleep[0])}); look at its console,"
            " and run again when it has booted, or raise quorate_step_timeout"
        )


def awake(cluster: Cluster, hosts: Collection[str]) -> list[str]:
    """A check run takes it that they have been switched on."""
    return [host for host in hosts if host in cluster.seen or cluster.check]


def plan_starts(cluster: Cluster, hosts: Collection[str]) -> Plan:
    among = set(hosts)
    names = [
        name
        for name, record in cluster.snapshot.instances.items()
        if record["host"] in among and (record["state"] == "running" or record["waits"])
    ]
    return starting.plan(cluster, starting.own(cluster, names), assume_awake=among)


def reopen(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """Stale definitions go, and never their disks."""
    orders = _releases(cluster, hosts)
    results = yield from calls.give_orders(cluster, "remove stale definitions", orders)
    for host, given in orders.items():
        _tell_what_went(cluster, host, given, results[host])
    for host in orders:
        if error := calls.first_error(results[host]):
            raise Refusal(f"A stale definition on {host} could not be removed, so it takes nothing yet: {error}")
    reconcile.reconcile(cluster)
    for host in hosts:
        host_records.set_state(cluster, host, "up")
        if cluster.hosts[host].keys.get("state", "up") != "up":
            cluster.progress.note(f"{host} still takes nothing, because its quorate_host says so.")


def foresee_losses(cluster: Cluster, hosts: Collection[str]) -> None:
    for host, given in _releases(cluster, hosts).items():
        for order in (order for order in given if order["lost"]):
            lost = listed(order["lost"])
            cluster.progress.note(f"The stale definition of {order['name']} on {host} would go with its {lost}.")


def _releases(cluster: Cluster, hosts: Collection[str]) -> dict[str, list[Order]]:
    homes = {record["uuid"]: record["host"] for record in cluster.snapshot.instances.values()}
    orders: dict[str, list[Order]] = defaultdict(list)
    for host in hosts:
        for uuid in host_records.record_of(cluster, host)["stale"]:
            if stale := cluster.guest(host, uuid):
                lost = _only_in(stale, cluster.guest(homes.get(uuid), uuid))
                orders[host].append(
                    {"op": "release", "uuid": uuid, "name": stale["name"], "disks": False, "lost": lost}
                )
    return dict(orders)


def _only_in(stale: Guest, living: Guest | None) -> list[str]:
    lost = [one for one in stale.get("snapshots", ()) if not living or one not in living.get("snapshots", ())]
    return lost + ["saved memory image"] * bool(stale.get("saved_memory"))


def _tell_what_went(cluster: Cluster, host: str, orders: list[Order], results: list[OrderResult]) -> None:
    done = [(order, result["details"]) for order, result in zip(orders, results, strict=True) if result["ok"]]
    for order, details in done:
        if order["lost"]:
            folder = details.get("snapshots_in")
            cluster.progress.note(
                f"The stale definition of {order['name']} on {host} went with its {listed(order['lost'])}."
                + (f" The XML of its snapshots and checkpoints is there in {folder}." if folder else "")
            )
    if done:
        names = listed(order["name"] for order, _details in done)
        cluster.progress.note(f"Removed from {host}: the stale definitions of {names}. No disk was touched.")
