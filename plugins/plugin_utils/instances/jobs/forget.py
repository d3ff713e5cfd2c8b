"""Drops retired hosts and instances from the ledger. No guest is stopped, and no disk touched."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ....module_utils import values
from ....module_utils.errors import Refusal
from ...coordinates.measuring.table import forget_coordinates
from ...engine.job import Context, Job
from ...engine.result import Result
from ...state.records import InstanceRecord
from ...words import listed
from .. import calls
from ..cluster import Cluster
from ..discovery import discover
from ..execute import marks
from ..observe import view
from ..runner import run_job
from .targets import require_target


def run(context: Context) -> Job[Result]:
    return run_job(
        context, lambda cluster: forget(cluster, require_target(cluster, "the hosts or instances to forget"))
    )


def forget(cluster: Cluster, names: Sequence[str]) -> Job[None]:
    cluster.progress.details["forgotten"] = {"hosts": [], "instances": []}
    yield from discover(cluster, needs_a_host=False)
    hosts, instances = _choose(cluster, names)
    if cluster.writes:
        yield from _unmark(cluster, instances.values())
    _drop(cluster, hosts, list(instances))
    cluster.progress.details["forgotten"] = {"hosts": hosts, "instances": list(instances)}


def _choose(cluster: Cluster, names: Sequence[str]) -> tuple[list[str], dict[str, InstanceRecord]]:
    snapshot = cluster.snapshot
    placed = {**{name: step["after"] for name, step in snapshot.steps.items()}, **snapshot.instances}
    hosts = [name for name in names if name in snapshot.hosts]
    instances = {name for name in names if name in placed}
    for name in sorted(set(names) - {*hosts, *instances}):
        cluster.progress.note(f"The ledger has no {name}; {values.suggestion(name, [*snapshot.hosts, *placed])}")
    for host in hosts:
        _check_host(cluster, host)
        held = {name for name, record in placed.items() if record["host"] == host}
        held.update(name for name, step in snapshot.steps.items() if host in (step["source"], step["target"]))
        if left := held - instances - cluster.options.confirm:
            raise Refusal(
                f"{host} still holds {listed(left)}; drain or evacuate it first, or give them up with"
                f" quorate_confirm={','.join(sorted(left))}"
            )
        instances |= held
    for name in sorted(instances):
        _check_instance(cluster, name, placed[name])
    return hosts, {name: placed[name] for name in sorted(instances)}


def _check_host(cluster: Cluster, host: str) -> None:
    if host in cluster.seen or host in cluster.degraded:
        raise Refusal(f"{host} still answers, and would be recorded again; take it out of quorate_hosts first")
    others = {inventory for inventory, _keys in cluster.snapshot.hosts[host]["declared"]} - {cluster.inventory}
    if others and not cluster.options.all_inventories:
        raise Refusal(
            f"The inventory {min(others)} has listed {host} too; if no inventory uses it any more,"
            " run again with quorate_all_inventories=true"
        )


def _check_instance(cluster: Cluster, name: str, record: InstanceRecord) -> None:
    if not cluster.owns(record):
        raise Refusal(
            f"{name} belongs to the inventory {record['inventory']}; run from that, or set quorate_all_inventories=true"
        )
    unsure = view.host_state(cluster, record["host"]) == "unknown" or name in cluster.snapshot.steps
    if unsure and name not in cluster.options.confirm:
        raise Refusal(
            f"{name} may still run on the silent host {record['host']}, and place would then make a second;"
            f" if it is gone for good, run again with quorate_confirm={name}"
        )


def _unmark(cluster: Cluster, records: Iterable[InstanceRecord]) -> Job[None]:
    """Or the next adopt would take them for instances that the ledger had lost."""
    given = defaultdict(list)
    for record in records:
        if guest := cluster.guest_of(record):
            given[record["host"]].append(marks.order_to_mark(guest, None, guest["autostart"]))
    for host, results in (yield from calls.give_orders(cluster, "unmark the guests", given)).items():
        if error := calls.first_error(results):
            raise Refusal(f"A guest on {host} could not be unmarked, so nothing is forgotten: {error}")


def _drop(cluster: Cluster, hosts: list[str], instances: list[str]) -> None:
    snapshot, progress = cluster.snapshot, cluster.progress
    for name in instances:
        snapshot.steps.put(name, None)
        if name in snapshot.instances:
            snapshot.drop_instance(name)
        snapshot.steps.repaired(name)
        snapshot.instances.repaired(name)
    for host in hosts:
        snapshot.hosts.put(host, None)
        snapshot.hosts.repaired(host)
    for name, record in list(snapshot.instances.items()):
        snapshot.instances.put(name, {**record, "returns_to": [h for h in record["returns_to"] if h not in hosts]})
    if cluster.writes:
        forget_coordinates(cluster.ledger, hosts)
    if names := [*hosts, *instances]:
        progress.changed = True
        progress.note(f"{'Would be forgotten' if cluster.check else 'Forgotten'}: {listed(names)}.")
    if asked := cluster.declared.requests.keys() & set(instances):
        progress.note(f"The inventory still asks for {listed(asked)}; take it out there too.")
