"""Reads a whole fleet, and requests against one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from . import limits, records, schema
from .distance import Map
from .model import Fleet, Group, Host, Instance, Keys
from .records import Records
from .selectors.check import INSTANCE_KEYS, Selectors, check_fleet

_KEYS = ("hosts", "groups", "instances", "flavors", "quotas", "enabled_policies", "coordinates")


class AsTyped(NamedTuple):
    """A fleet that a user gave, and not the ledger. Its selectors are checked too."""

    fleet: Any


def read(data: Any) -> Fleet:
    if isinstance(data, AsTyped):
        fleet = read(data.fleet)
        check_fleet(fleet)
        return fleet
    given = values.keys(data, "fleet", _KEYS)
    records.require(given, "fleet", "hosts")
    hosts = _hosts(given["hosts"])
    groups = records.groups(given.get("groups"), "groups", given.get("enabled_policies"))
    flavors = records.flavors(given.get("flavors"), "flavors")
    fleet = Fleet(
        hosts=hosts,
        groups={name: Group(name, **groups[name]) for name in sorted(groups)},
        instances=_instances(given.get("instances"), flavors, hosts),
        flavors=flavors,
        quotas=records.quotas(given.get("quotas"), "quotas"),
        coordinates=Map(given.get("coordinates", [])),
    )
    return fleet.counting(_resource_names(fleet))


def _resource_names(fleet: Fleet) -> Iterator[str]:
    for host in fleet.hosts.values():
        yield from (*host.resources, *host.unmanaged.get("resources", ()))
    for instance in fleet.instances.values():
        yield from instance.resources


def _hosts(data: Any) -> dict[str, Host]:
    found = records.named(data, "hosts", schema.HOST, limits.MAX_HOSTS)
    for name, host in found.items():
        records.require(host, f"hosts[{name}]", "vcpus", "memory_mb")
        records.check_host(host, f"hosts[{name}]")
    return {name: Host(name, **found[name]) for name in sorted(found)}


def _instances(data: Any, flavors: Records, hosts: dict[str, Host]) -> dict[str, Instance]:
    found = records.instances(data, flavors, "instances", schema.INSTANCE)
    for name, instance in found.items():
        records.require(instance, f"instances[{name}]", "vcpus", "memory_mb", "host")
        records.known(instance["host"], f"instances[{name}].host", "host", hosts)
    return {name: Instance(name, **found[name]) for name in sorted(found)}


def read_requests(data: Any, fleet: Fleet, path: str = "requests") -> Records:
    """The keys that each request gives, in the order of the names."""
    found, selectors = records.requests(data, fleet.flavors, path), Selectors(fleet.hosts.values())
    for name, request in found.items():
        if request.get("state") != "absent":
            present = fleet.instances.get(name)
            _check_request(request, present, fleet, f"{path}[{name}]")
            for key in INSTANCE_KEYS:
                if key in request and request[key] != getattr(present, key, None):
                    selectors.check(key, request[key], f"{path}[{name}]")
    return {name: found[name] for name in sorted(found)}


def read_request(data: Any, fleet: Fleet, path: str = "request") -> Instance:
    """One request, which needs no name. A known instance keeps the keys that it leaves out."""
    given = {key: value for key, value in values.mapping(data, path).items() if not values.is_empty(value)}
    if "count" in given:
        raise InputError(f"{path}.count", "this is a question about one instance; remove it")
    unnamed = next(name for number in itertools.count() if (name := f"new{number or ''}") not in fleet.instances)
    [(name, request)] = read_requests([{"name": unnamed, **given}], fleet, path).items()
    if request.get("state") == "absent":
        raise InputError(f"{path}.state", "an absent instance needs no host; remove it")
    return replace(fleet.instances[name], **request) if name in fleet.instances else Instance(name, **request)


def _check_request(request: Keys, present: Instance | None, fleet: Fleet, path: str) -> None:
    if present is None and not ("vcpus" in request and "memory_mb" in request):
        missing = "memory_mb" if "vcpus" in request else "vcpus"
        raise InputError(path, f"{missing} is missing; a new instance needs vcpus and memory_mb, or a flavor")
    for group in request.get("groups", ()):
        records.known(group, f"{path}.groups", "group", fleet.groups)
    near = request.get("near")
    if near and near not in fleet.hosts and near != (present and present.near) and not fleet.coordinates.knows(near):
        records.known(near, f"{path}.near", "host", fleet.hosts)
    for key in ("hosts", "home"):
        for host in request.get(key, ()):
            # A host that was retired may live on in the keys of the instances that named it.
            if present is None or host not in getattr(present, key):
                records.known(host, f"{path}.{key}", "host", fleet.hosts)
