"""What the inventory plugin says of each instance, and the groups that it puts it in."""

from __future__ import annotations

from collections.abc import Iterator

from .. import fleet as fleets
from ..fleet.model import TOPOLOGY
from ..state.records import Record, Tables, fleet_of

_OWN_KEYS = ("name", "host", "state", "project", "vcpus", "memory_mb", "disk_gb", "storage", "address", "image")


def current_instances(tables: Tables) -> list[Record]:
    """In JSON types, for the cache. Every key is there for every instance, so that an expression needs no default."""
    fleet = fleets.read(fleet_of(tables))
    found = []
    for name, instance in fleet.instances.items():
        host, record = fleet.hosts[instance.host or ""], tables["instances"][name]
        found.append(
            {
                **{key: getattr(instance, key) for key in _OWN_KEYS},
                **{scope: host.domain(scope) for scope in TOPOLOGY},
                **{key: record[key] for key in ("uuid", "inventory")},
                "groups": list(instance.groups),
                "host_state": host.state,
                "host_labels": host.labels,
            }
        )
    return found


def groups_of(instance: Record) -> Iterator[str]:
    yield "instances"
    yield from (f"{key}_{instance[key]}" for key in ("host", "zone", "project") if instance[key])
    yield from (f"group_{name}" for name in instance["groups"])
