"""The keys of each kind of record, and how each value is read."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from . import libraries, limits
from .model import POLICIES, TOPOLOGY, Keys

Reader = Callable[[Any, str], Any]


class Alias(NamedTuple):
    """Another spelling of `key`."""

    key: str
    read: Reader


Schema = dict[str, "Reader | Alias"]


def record(data: Any, place: str, schema: Schema) -> Keys:
    """The keys that were given, in the plain spelling. Lists come as tuples."""
    found: Keys = {}
    for key, value in (data if data.__class__ is dict else values.mapping(data, place)).items():
        read = schema.get(key)
        if read is None:
            raise InputError(
                place,
                f"unknown key {values.shown(key)}; {values.suggestion(key if isinstance(key, str) else '', schema)}",
            )
        if value is None or (value.__class__ is str and not value.strip()):
            continue
        if not isinstance(read, Alias):
            found[key] = read(value, f"{place}.{key}")
        elif values.is_empty(data.get(read.key)):
            found[read.key] = read.read(value, f"{place}.{key}")
        else:
            raise InputError(place, f"{key} and {read.key} say the same thing; keep one")
    return found


def _whole_from(least: int) -> Reader:
    def read(value: Any, place: str) -> int:
        plain = value.__class__ is int and least <= value <= values.MAX_NUMBER
        return value if plain else values.whole(value, place, least)

    return read


def _in_unit(least: int, key_with_unit: str) -> Reader:
    """For a key whose name holds its unit."""

    def read(value: Any, place: str) -> int:
        if value.__class__ is int and least <= value <= values.MAX_NUMBER:
            return value
        if isinstance(value, str) and value.strip()[0].isdigit() and value.strip()[-1].isalpha():
            raise InputError(
                place,
                f"{values.shown(value)} is not a number; write digits, or give a size under the key {key_with_unit}",
            )
        return values.whole(value, place, least)

    return read


def _one_of(*choices: str) -> Reader:
    return lambda value, place: value if value in choices else values.choice(value, place, choices)


def _set_of(read: Reader) -> Reader:
    def read_all(value: Any, place: str) -> tuple[str, ...]:
        return tuple(sorted({read(entry, place) for entry in values.entries(value, place)})) if value != [] else ()

    return read_all


def _line(value: Any, place: str) -> str:
    found = values.text(value, place)
    limits.check(len(found), limits.MAX_TEXT_LENGTH, place, "characters")
    if not found.isprintable():
        raise InputError(place, f"{values.shown(found)} holds a line break or another control character; remove it")
    return found


def _lower(value: Any, place: str) -> str:
    return _line(value, place).lower()


def _keyword_or_line(*keywords: str) -> Reader:
    def read(value: Any, place: str) -> str:
        found = _line(value, place)
        return found.lower() if found.lower() in keywords else found

    return read


def _memory(value: Any, place: str) -> int:
    return values.whole(values.size(value, place, values.MIB), place, least=1)


def _ratio(value: Any, place: str) -> float:
    found = values.number(value, place, least=0.001)
    if found > 1000:
        raise InputError(place, f"{values.shown(value)} is too large; write at most 1000")
    return found


def _network(value: Any, place: str) -> str:
    return libraries.cidr(_line(value, place), place)


def _address(value: Any, place: str) -> str:
    return libraries.ip_address(_line(value, place), place)


def _where(value: Any, place: str) -> str:
    expression = values.text(value, place)
    limits.check(len(expression), limits.MAX_TEXT_LENGTH, place, "characters")
    libraries.matches(expression, {}, place)
    return expression


def _need(value: Any, place: str) -> str:
    found = values.text(value, place)
    if not all(found.partition(":")):
        raise InputError(place, f"{values.shown(found)} is not kind:value; write one like bridge:br0")
    return found


def _labels(value: Any, place: str) -> Keys:
    labels = {_line(key, place): label for key, label in values.mapping(value, place).items()}
    _check_tree(labels, place)
    return {key: labels[key] for key in sorted(labels) if not values.is_empty(labels[key])}


def _spec(value: Any, place: str) -> Keys:
    """What is inside is for the provider to check."""
    spec = values.mapping(value, place)
    _check_tree(spec, place)
    return spec


def _check_tree(tree: Keys, place: str) -> None:
    level: list[Any] = [tree]
    seen = 0
    for _depth in range(limits.MAX_NESTING + 1):
        if any(isinstance(node, float) and not math.isfinite(node) for node in level):
            raise InputError(place, "holds a number that is not finite; put it in quotes")
        branches = [node for node in level if isinstance(node, (dict, list))]
        if not branches:
            return
        seen += sum(map(len, branches))
        limits.check(seen, limits.MAX_SPEC_VALUES, place, "values")
        level = [child for node in branches for child in (node.values() if isinstance(node, dict) else node)]
    raise InputError(place, f"is nested more than {limits.MAX_NESTING} levels deep; flatten it")


def _count(value: Any, place: str) -> int:
    found = values.whole(value, place)
    limits.check(found, limits.MAX_COUNT, place, "instances")
    return found


def _host_in_request(value: Any, place: str) -> None:
    raise InputError(place, f"a request cannot say where an instance is; to choose, write hosts: {values.shown(value)}")


def _only_policy(value: Any, place: str) -> str:
    listed = values.entries(value, place)
    if len(listed) != 1:
        raise InputError(place, f"{values.shown(value)} has {len(listed)} policies; a group has exactly one")
    return values.choice(listed[0], place, POLICIES)


def _rules(value: Any, place: str) -> int | None:
    return record(value, place, {"max_server_per_host": _positive}).get("max_server_per_host")


_natural, _positive, _quota = _whole_from(0), _whole_from(1), _whole_from(-1)
policies = _set_of(_one_of(*POLICIES))

_SIZES: Schema = {
    "vcpus": _positive,
    "memory_mb": _in_unit(1, "memory"),
    "memory": Alias("memory_mb", _memory),
    "disk_gb": _in_unit(0, "disk"),
    "disk": Alias("disk_gb", partial(values.size, unit=values.GIB)),
}

FLAVOR: Schema = {"name": values.name, **_SIZES}

HOST: Schema = {
    **FLAVOR,
    "cpu_ratio": _ratio,
    "memory_ratio": _ratio,
    "reserved_memory_mb": _in_unit(0, "reserved_memory"),
    "reserved_memory": Alias("reserved_memory_mb", partial(values.size, unit=values.MIB)),
    **dict.fromkeys(TOPOLOGY, _line),
    "labels": _labels,
    "arch": _lower,
    "cpu_features": _set_of(_lower),
    "storage": _set_of(_line),
    "networks": _set_of(_network),
    "offers": _set_of(_need),
    "unmanaged": partial(record, schema={**_SIZES, "vcpus": _natural, "memory_mb": _natural}),
    "state": _one_of("up", "maintenance", "unknown", "down"),
}

GROUP: Schema = {
    "name": values.name,
    "policy": _one_of(*POLICIES),
    "policies": Alias("policy", _only_policy),
    "scope": _keyword_or_line("host", *TOPOLOGY),
    "max_per_scope": _positive,
    "rules": Alias("max_per_scope", _rules),
    "max_moving": _positive,
    "max_unavailable": _natural,
    "project": values.name,
}

INSTANCE: Schema = {
    **FLAVOR,
    "flavor": values.name,
    "host": values.name,
    "groups": _set_of(values.name),
    "partition": _line,
    "hosts": _set_of(values.name),
    "zone": _line,
    "cell": _line,
    "arch": _lower,
    "where": _where,
    "home": lambda value, place: tuple(values.names(value, place)),
    "near": values.name,
    "cpu_features": _set_of(_lower),
    "needs": _set_of(_need),
    "move_needs": _set_of(_need),
    "storage": _keyword_or_line("local"),
    "network": _network,
    "address": _address,
    "state": _one_of("running", "stopped"),
    "move": _one_of("live", "cold", "never"),
    "immovable": values.text,
    "sticky": values.flag,
    "held": values.text,
    "on_drain": _one_of("migrate", "stop"),
    "on_failure": _one_of("restart", "recreate", "ignore"),
    "priority": _whole_from(-values.MAX_NUMBER),
    "project": values.name,
    "image": _line,
    "spec": _spec,
}

REQUEST: Schema = {
    **{key: read for key, read in INSTANCE.items() if key not in ("held", "immovable", "move_needs")},
    "host": _host_in_request,
    "count": _count,
    "state": _one_of("running", "stopped", "absent"),
}

QUOTA: Schema = {
    "name": values.name,
    **dict.fromkeys(("instances", "vcpus", "memory_mb", "groups", "group_members"), _quota),
    "memory": Alias("memory_mb", partial(values.size, unit=values.MIB)),
    "cores": Alias("vcpus", _quota),
    "ram": Alias("memory_mb", _quota),
    "server_groups": Alias("groups", _quota),
    "server_group_members": Alias("group_members", _quota),
}
