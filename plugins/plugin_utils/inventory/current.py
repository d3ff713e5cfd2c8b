"""What the inventory plugin says of each instance, and the groups that it puts it in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from .. import fleet as fleets
from ..state.snapshot import Snapshot


class Current(TypedDict):
    """The variable quorate_current. Every key is there for every instance, so that an expression needs no default."""

    name: str
    host: str
    state: str
    project: str
    vcpus: int
    memory_mb: int
    disk_gb: int
    resources: dict[str, int]
    storage: str
    address: str | None
    image: str | None
    rack: str | None
    zone: str | None
    cell: str | None
    uuid: str
    inventory: str | None
    groups: list[str]
    host_state: str
    host_labels: fleets.Keys


def current_instances(snapshot: Snapshot) -> list[Current]:
    """In JSON types, for the cache."""
    fleet = fleets.read(snapshot.fleet())
    found: list[Current] = []
    for name, instance in fleet.instances.items():
        host, record = fleet.hosts[instance.host or ""], snapshot.instances[name]
        found.append(
            {
                "name": name,
                "host": host.name,
                "state": instance.state,
                "project": instance.project,
                "vcpus": instance.vcpus,
                "memory_mb": instance.memory_mb,
                "disk_gb": instance.disk_gb,
                "resources": instance.resources,
                "storage": instance.storage,
                "address": instance.address,
                "image": instance.image,
                "rack": host.domain("rack"),
                "zone": host.domain("zone"),
                "cell": host.domain("cell"),
                "uuid": record["uuid"],
                "inventory": record["inventory"],
                "groups": list(instance.groups),
                "host_state": host.state,
                "host_labels": host.labels,
            }
        )
    return found


def groups_of(instance: Current) -> Iterator[str]:
    yield "instances"
    places = {"host": instance["host"], "zone": instance["zone"], "project": instance["project"]}
    yield from (f"{key}_{name}" for key, name in places.items() if name)
    yield from (f"group_{name}" for name in instance["groups"])
