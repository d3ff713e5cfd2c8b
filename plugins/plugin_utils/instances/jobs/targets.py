"""What several jobs do with the hosts or instances that the user names."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils import values
from ....module_utils.errors import InputError
from ...planning.plan import PlannedStep
from ...state.records import InstanceRecord
from ..cluster import Cluster
from ..observe import host_records, view


def require_target(cluster: Cluster, what: str) -> list[str]:
    if not cluster.options.target:
        raise InputError("quorate_target", f"is not set; name {what}, such as -e quorate_target=one,two")
    return cluster.options.target


def known(names: Collection[str], path: str, what: str, among: Collection[str]) -> None:
    for name in names:
        if name not in among:
            raise InputError(path, f"there is no {what} {values.shown(name)}; {values.suggestion(name, among)}")


def target_hosts(cluster: Cluster, what: str) -> list[str]:
    known(require_target(cluster, what), "quorate_target", "host in quorate_hosts called", cluster.hosts)
    return cluster.options.target


def check_instances(cluster: Cluster, names: Collection[str]) -> None:
    instances = cluster.snapshot.instances
    known(names, "quorate_target", "instance", {*instances, *instances.damaged})


def why_untouchable(cluster: Cluster, name: str) -> str | None:
    """Why this run may take no step on an instance where it is."""
    if name in cluster.blockers:
        return cluster.blockers[name].message
    if not (record := cluster.snapshot.instances.get(name)):
        return "another run has deleted or forgotten it meanwhile"
    if record["host"] not in cluster.seen:
        return view.why_out_of_reach(cluster, record["host"])
    if not cluster.owns(record):
        return (
            f"it belongs to the inventory {record['inventory']}; run the job from that one,"
            " or set quorate_all_inventories=true"
        )
    return None


def displaced(hosts: Collection[str], step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
    """Remember the way back to these hosts, for restore."""
    if step["action"] in ("migrate", "restart") and step["source"] and step["source"] in hosts:
        return {**record, "returns_to": list(dict.fromkeys([*record["returns_to"], step["source"]]))}
    return record


def note_unmanaged(cluster: Cluster, hosts: Collection[str]) -> None:
    for host in hosts:
        if names := sorted(host_records.record_of(cluster, host)["strangers"]):
            verb = "stay" if view.host_state(cluster, host) != "down" else "are not restarted, and stay"
            cluster.progress.note(
                f"Guests that this cluster does not manage {verb} on {host}: {', '.join(names)}."
                " quorate.cluster.adopt takes guests in."
            )
