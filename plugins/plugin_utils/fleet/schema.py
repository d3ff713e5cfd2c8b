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


def record(data: Any, path: str, schema: Schema) -> Keys:
    """The keys that were given, in the plain spelling. Lists come as tuples."""
    found: Keys = {}
    for key, value in (data if data.__class__ is dict else values.mapping(data, path)).items():
        read: Any = schema.get(key)
        if read is None:
            raise InputError(
                path,
                f"unknown key {values.shown(key)}; {values.suggestion(key if isinstance(key, str) else '', schema)}",
            )
        if value is None or (value.__class__ is str and not value.strip()):
            continue
        stored = key
        if read.__class__ is Alias:
            stored, read = read
            if not values.is_empty(data.get(stored)):
                raise InputError(path, f"{key} and {stored} say the same thing; keep one")
        try:  # to spell out each value's path beforehand would cost as much as to read it
            found[stored] = read(value, key)
        except InputError as error:
            raise InputError(f"{path}.{error.path}", error.problem) from None
    return found


def _whole_from(least: int) -> Reader:
    def read(value: Any, path: str) -> int:
        plain = value.__class__ is int and least <= value <= values.MAX_NUMBER
        return value if plain else values.whole(value, path, least)

    return read


def _in_unit(least: int, key_with_unit: str) -> Reader:
    """For a key whose name holds its unit."""

    def read(value: Any, path: str) -> int:
        if value.__class__ is int and least <= value <= values.MAX_NUMBER:
            return value
        if isinstance(value, str) and value.strip()[0].isdigit() and value.strip()[-1].isalpha():
            raise InputError(
                path,
                f"{values.shown(value)} is not a number; write digits, or give a size under the key {key_with_unit}",
            )
        return values.whole(value, path, least)

    return read


def _one_of(*choices: str) -> Reader:
    return lambda value, path: value if value in choices else values.choice(value, path, choices)


def _set_of(read: Reader) -> Reader:
    def read_all(value: Any, path: str) -> tuple[str, ...]:
        return tuple(sorted({read(entry, path) for entry in values.entries(value, path)})) if value != [] else ()

    return read_all


def _line(value: Any, path: str) -> str:
    values.check_numeral(value, path)
    found = values.text(value, path)
    limits.check(len(found), limits.MAX_TEXT_LENGTH, path, "characters")
    if not found.isprintable():
        raise InputError(path, f"{values.shown(found)} holds a line break or another control character; remove it")
    return found


def _lower(value: Any, path: str) -> str:
    return _line(value, path).lower()


def _keyword_or_line(*keywords: str) -> Reader:
    def read(value: Any, path: str) -> str:
        found = _line(value, path)
        return found.lower() if found.lower() in keywords else found

    return read


scope = _keyword_or_line("host", *TOPOLOGY)


def _memory(value: Any, path: str) -> int:
    return values.whole(values.size(value, path, values.MIB), path, least=1)


def _ratio(value: Any, path: str) -> float:
    found = values.number(value, path, least=0.001)
    if found > 1000:
        raise InputError(path, f"{values.shown(value)} is too large; write at most 1000")
    return found


def _load(value: Any, path: str) -> tuple[float, ...]:
    samples = values.entries(value, path)
    limits.check(len(samples), limits.MAX_SAMPLES, path, "samples")
    return tuple([values.number(sample, path) for sample in samples][-limits.LOAD_SAMPLES :])


def _network(value: Any, path: str) -> str:
    return libraries.cidr(_line(value, path), path)


def _address(value: Any, path: str) -> str:
    return libraries.ip_address(_line(value, path), path)


def _where(value: Any, path: str) -> str:
    expression = values.text(value, path)
    limits.check(len(expression), limits.MAX_TEXT_LENGTH, path, "characters")
    libraries.matches(expression, {}, path)
    return expression


def _need(value: Any, path: str) -> str:
    found = values.text(value, path)
    if not all(found.partition(":")):
        raise InputError(path, f"{values.shown(found)} is not kind:value; write one like bridge:br0")
    return found


def _labels(value: Any, path: str) -> Keys:
    labels = {_line(key, path): label for key, label in values.mapping(value, path).items()}
    _check_tree(labels, path)
    return {key: _label(labels[key], f"{path}.{key}") for key in sorted(labels) if not values.is_empty(labels[key])}


def _label(value: Any, path: str) -> Any:
    """It may be a number such as 1_000 or 0x10de. But 010 and 1:30 are not the numbers that they seem."""
    if isinstance(value, dict):
        return {_label(key, path): _label(entry, path) for key, entry in value.items()}
    if isinstance(value, list):
        return [_label(entry, path) for entry in value]
    if not isinstance(value, values.Numeral):
        return value
    if ":" in value.typed or (value.typed.isdigit() and int(value.typed) != value):
        values.check_numeral(value, path)
    return int(value)


def _spec(value: Any, path: str) -> Keys:
    """What is inside is for the provider to check."""
    spec = values.mapping(value, path)
    _check_tree(spec, path)
    return spec


def _check_tree(tree: Keys, path: str) -> None:
    level: list[Any] = [tree]
    seen = 0
    for _depth in range(limits.MAX_NESTING + 1):
        if any(isinstance(node, float) and not math.isfinite(node) for node in level):
            raise InputError(path, "holds a number that is not finite; put it in quotes")
        branches = [node for node in level if isinstance(node, (dict, list))]
        if not branches:
            return
        seen += sum(map(len, branches))
        limits.check(seen, limits.MAX_SPEC_VALUES, path, "values")
        level = [child for node in branches for child in (node.values() if isinstance(node, dict) else node)]
    raise InputError(path, f"is nested more than {limits.MAX_NESTING} levels deep; flatten it")


def _amounts(read: Reader) -> Reader:
    """For further resources, by name."""

    def read_all(value: Any, path: str) -> dict[str, int]:
        given, found = values.mapping(value, path), {}
        limits.check(len(given), limits.MAX_RESOURCES, path, "names")
        for key, amount in given.items():
            name = _resource_name(key, path)
            if name in found:
                raise InputError(path, f"{values.shown(name)} is given twice, as letter case is ignored; keep one")
            if not values.is_empty(amount):
                found[name] = read(amount, f"{path}.{name}")
        return dict(sorted(found.items()))

    return read_all


def _resource_name(value: Any, path: str) -> str:
    name = _lower(value, path)
    if not name:
        raise InputError(path, "a name is empty; give one")
    limits.check(len(name), values.MAX_NAME_LENGTH, path, "characters")
    if name in _SIZES:
        raise InputError(path, f"{name} is built in; write it beside resources, not under it")
    return name


def _count(value: Any, path: str) -> int:
    found = values.whole(value, path)
    limits.check(found, limits.MAX_COUNT, path, "instances")
    return found


def _host_in_request(value: Any, path: str) -> None:
    raise InputError(path, f"a request cannot say where an instance is; to choose, write hosts: {values.shown(value)}")


def _only_policy(value: Any, path: str) -> str:
    listed = values.entries(value, path)
    if len(listed) != 1:
        raise InputError(path, f"{values.shown(value)} has {len(listed)} policies; a group has exactly one")
    return values.choice(listed[0], path, POLICIES)


def _rules(value: Any, path: str) -> int | None:
    return record(value, path, {"max_server_per_host": _positive}).get("max_server_per_host")


_natural, _positive, _quota = _whole_from(0), _whole_from(1), _whole_from(-1)
policies = _set_of(_one_of(*POLICIES))

_SIZES: Schema = {
    "vcpus": _positive,
    "memory_mb": _in_unit(1, "memory"),
    "memory": Alias("memory_mb", _memory),
    "disk_gb": _in_unit(0, "disk"),
    "disk": Alias("disk_gb", partial(values.size, unit=values.GIB)),
    "resources": _amounts(_natural),
}

FLAVOR: Schema = {"name": values.name, **_SIZES, "hugepages_mb": _natural}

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
    "unmanaged_load": _load,
    "state": _one_of("up", "maintenance", "unknown", "down"),
}

GROUP: Schema = {
    "name": values.name,
    "policy": _one_of(*POLICIES),
    "policies": Alias("policy", _only_policy),
    "scope": scope,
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
    "load": _load,
    "resting": values.flag,
    "on_drain": _one_of("migrate", "stop"),
    "on_failure": _one_of("restart", "recreate", "ignore"),
    "priority": _whole_from(-values.MAX_NUMBER),
    "project": values.name,
    "image": _line,
    "spec": _spec,
}

REQUEST: Schema = {
    **{key: read for key, read in INSTANCE.items() if key not in ("held", "immovable", "move_needs", "resting")},
    "host": _host_in_request,
    "count": _count,
    "image_checksum": _line,
    "state": _one_of("running", "stopped", "absent"),
}

QUOTA: Schema = {
    "name": values.name,
    **dict.fromkeys(("instances", "vcpus", "memory_mb", "groups", "group_members"), _quota),
    "memory": Alias("memory_mb", partial(values.size, unit=values.MIB)),
    "resources": _amounts(_quota),
    "cores": Alias("vcpus", _quota),
    "ram": Alias("memory_mb", _quota),
    "server_groups": Alias("groups", _quota),
    "server_group_members": Alias("group_members", _quota),
}
