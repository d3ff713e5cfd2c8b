"""Named records, from a list or a mapping, with the checks that span several keys."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from . import libraries, limits, schema
from .model import POLICIES, Keys

Records = dict[str, Keys]


def named(data: Any, path: str, keys: schema.Schema, limit: int) -> Records:
    """Each record under its name, and without it."""
    found: Records = {}
    if isinstance(data, list):
        keys = {**keys, "name": _already_read}
    for name, entry in _entries(data, path, limit):
        if name in found:
            raise InputError(path, f"the name {values.shown(name)} is given twice; rename or remove one")
        record = found[name] = schema.record(entry, f"{path}[{name}]", keys)
        if record.pop("name", None) not in (None, name):
            raise InputError(f"{path}[{name}].name", f"{values.shown(entry['name'])} is not its key; remove it")
    return found


def _already_read(value: Any, path: str) -> None:
    """The name of a list's entry is read before the rest, whose errors are told under it."""


def _entries(data: Any, path: str, limit: int) -> Iterator[tuple[str, Any]]:
    if values.is_empty(data):
        return
    if not isinstance(data, (Mapping, list, tuple)):
        raise InputError(path, f"{values.shown(data)} is neither a list nor a mapping by name; write one of them")
    limits.check(len(data), limit, path, "entries")
    if isinstance(data, Mapping) and not isinstance(data.get("name"), (str, int)):
        yield from ((values.name(name, path), entry) for name, entry in data.items())
        return
    for index, entry in enumerate([data] if isinstance(data, Mapping) else data):
        if entry.__class__ is dict and entry.get("name") is not None:
            yield values.name(entry["name"], f"{path}[{index}].name"), entry
        elif not values.is_empty(entry):
            misspelt = [key for key in values.mapping(entry, f"{path}[{index}]") if "nam" in values.shown(key).lower()]
            found = f", only {values.shown(misspelt[0])}" if misspelt and misspelt != ["name"] else ""
            raise InputError(f"{path}[{index}]", f"has no name{found}; add the key name")


def require(record: Keys, path: str, *keys: str) -> None:
    for key in keys:
        if key not in record:
            raise InputError(path, f"{key} is missing; add it")


def known(name: str, path: str, what: str, names: Collection[str]) -> str:
    if name not in names:
        raise InputError(path, f"there is no {what} {values.shown(name)}; {values.suggestion(name, names)}")
    return name


def check_host(host: Keys, path: str) -> None:
    reserved = host.get("reserved_memory_mb", 0)
    if reserved > host.get("memory_mb", reserved):
        raise InputError(f"{path}.reserved_memory_mb", f"{reserved} is more than the host's memory_mb; reserve less")


def groups(data: Any, path: str, enabled_policies: Any = None) -> Records:
    """With the defaults filled in; a limit that does not apply is left out."""
    enabled = POLICIES if values.is_empty(enabled_policies) else schema.policies(enabled_policies, "enabled_policies")
    found = named(data, path, schema.GROUP, limits.MAX_GROUPS)
    return {name: _group(group, f"{path}[{name}]", enabled) for name, group in found.items()}


def _group(given: Keys, path: str, enabled: Collection[str]) -> Keys:
    require(given, path, "policy")
    policy = given["policy"]
    given = {key: value for key, value in given.items() if value is not None}
    if policy not in enabled:
        raise InputError(
            f"{path}.policy", f"{policy} is not in enabled_policies ({', '.join(enabled)}); use one that is, or add it"
        )
    if "max_per_scope" in given and policy != "anti-affinity":
        raise InputError(
            path, f"max_per_scope (Nova's max_server_per_host) is only for anti-affinity, not {policy}; remove it"
        )
    if "max_moving" in given and policy == "affinity":
        raise InputError(f"{path}.max_moving", "an affinity group moves whole, in one wave; remove it")
    limits_by_default = {"max_per_scope": 1, "max_unavailable": 1} if policy == "anti-affinity" else {}
    return {"policy": policy, "scope": "host", "project": "default", **limits_by_default, **given}


def quotas(data: Any, path: str) -> Records:
    """By project. -1 means no limit."""
    return named(data, path, schema.QUOTA, limits.MAX_GROUPS)


def flavors(data: Any, path: str) -> Records:
    return named(data, path, schema.FLAVOR, limits.MAX_GROUPS)


def instances(data: Any, sizes: Records, path: str, keys: schema.Schema) -> Records:
    """With the sizes of their flavors filled in."""
    found = named(data, path, keys, limits.MAX_INSTANCES)
    for name, record in found.items():
        if "flavor" in record:
            flavor = known(record.pop("flavor"), f"{path}[{name}].flavor", "flavor", sizes)
            if "resources" in sizes[flavor]:
                record["resources"] = sizes[flavor]["resources"] | record.get("resources", {})
            record.update(sizes[flavor] | record)
        if "resources" in record:
            record["resources"] = {key: amount for key, amount in sorted(record["resources"].items()) if amount}
        if "address" in record and "network" in record and not libraries.within(record["address"], record["network"]):
            raise InputError(
                f"{path}[{name}].address", f"{record['address']} is not in its network {record['network']}; change one"
            )
    return found


def requests(data: Any, sizes: Records, path: str) -> Records:
    """With `flavor` and `count` expanded. Sizes may be missing, as a known instance keeps its own."""
    found = instances(data, sizes, path, schema.REQUEST)
    limits.check(sum(record.get("count", 1) for record in found.values()), limits.MAX_INSTANCES, path, "instances")
    counted = {name: found.pop(name) for name in [name for name, record in found.items() if "count" in record]}
    for stem, record in counted.items():
        count = record.pop("count")
        if count > 1 and "address" in record:
            raise InputError(f"{path}[{stem}].address", f"{count} instances cannot share one address; remove it")
        values.name(f"{stem}-{count}", f"{path}[{stem}]")
        for name in (f"{stem}-{number}" for number in range(1, count + 1)):
            if name in found:
                raise InputError(path, f"the name {values.shown(name)} is given twice, once by count; rename one")
            found[name] = dict(record)
    return found
