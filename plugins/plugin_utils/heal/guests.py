"""Which stopped guests `heal` starts, and which it leaves to a person."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..instances.cluster import Cluster
from ..instances.observe import findings, host_records, states, view
from ..state.records import InstanceRecord
from ..status.findings import kind_of
from ..words import listed
from .healing import Outcome

_ACCIDENTS = ("crashed", "failed", "daemon", "exited", "reboot", "panicked")
_MEANT = ("shutdown", "destroyed", "migrated", "saved", "from_snapshot", "user", "pmsuspended")
_FOR_A_PERSON = ("running_twice", "instance_missing", "io_error", "panicked", "not_running", "paused")


def fallen(cluster: Cluster) -> list[str]:
    """Those that should run, on a host that is in service, and that nobody meant to stay stopped."""
    return [
        name
        for name, record in cluster.snapshot.instances.items()
        if record["state"] == "running"
        and (states.state_of(cluster, record).reason in _ACCIDENTS or _waits_in_vain(cluster, record))
        and host_records.record_of(cluster, record["host"])["state"] == "up"
    ]


def left_by_a_job(cluster: Cluster) -> set[str]:
    """Those of the fallen with which nothing is wrong, so that their start spends no budget."""
    left = set()
    for name, record in cluster.snapshot.instances.items():
        guest = cluster.guest_of(record)
        condition = guest.get("condition") if guest else None
        if _waits_in_vain(cluster, record) and not (condition and condition["reason"] in _ACCIDENTS):
            left.add(name)
    return left


def _waits_in_vain(cluster: Cluster, record: InstanceRecord) -> bool:
    """A job stopped it for a while, and ended before it started it. `reboot` holds the lease between the two."""
    return states.state_of(cluster, record).reason == "drain" and view.host_state(cluster, record["host"]) == "up"


def tell(cluster: Cluster, outcome: Outcome, explained: Collection[str]) -> None:
    meant = set(_stopped_on_purpose(cluster))
    if meant:
        outcome.note(f"Left as somebody stopped or paused them: {listed(meant)}. quorate.cluster.start starts them.")
    for one in findings.of_instances(cluster):
        if one["kind"] in _FOR_A_PERSON and one["subject"] not in {*explained, *meant}:
            outcome.troubles[f"instance {one['subject']}"] = f"{one['message']}. {kind_of(one['kind']).fix}"
    for one in findings.of_records(cluster):
        outcome.troubles[f"record_damaged {one['subject']}"] = f"{one['message']}. {kind_of(one['kind']).fix}"


def _stopped_on_purpose(cluster: Cluster) -> Iterator[str]:
    for name, record in cluster.snapshot.instances.items():
        now = states.state_of(cluster, record)
        if now.reason in _MEANT and name not in cluster.blockers and states.fault_of(cluster, record, now):
            yield name
