"""The options that every planner takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ..fleet import Fleet, Keys, schema
from ..fleet.model import TOPOLOGY
from ..fleet.records import known

_READERS: dict[str, Callable[[Any, str], Any]] = {
    "strategy": partial(values.choice, choices=("spread", "pack")),
    "waive": values.names,
    "avoid": values.names,
    "keep_spare": values.flag,
    "spare_for": schema.scope,
    "cross_cell": values.flag,
}


@dataclass(frozen=True)
class Options:
    strategy: str = "spread"
    waive: Sequence[str] = ()
    avoid: Sequence[str] = ()
    keep_spare: bool = False
    spare_for: str = "host"
    cross_cell: bool = False


def check_options(options: Any, prefix: str = "") -> Keys:
    """Those that were given, in the plain spelling. `prefix` goes before their names in errors."""
    given = values.keys(options, "options", _READERS)
    return {key: _READERS[key](value, prefix + key) for key, value in given.items()}


def read_options(options: Any, fleet: Fleet) -> Options:
    found = Options(**check_options(options))
    for group in found.waive:
        known(group, "waive", "group", fleet.groups)
    for host in found.avoid:
        known(host, "avoid", "host", fleet.hosts)
    _check_spare_for(found.spare_for, fleet)
    return found


def _check_spare_for(key: str, fleet: Fleet) -> None:
    """With a key that no host has, each host would be lost alone, and a misspelt one would pass for a yes."""
    hosts = fleet.hosts.values()
    if hosts and all(host.domain(key) is None for host in hosts):
        keys = {"host", *TOPOLOGY, *(label for host in hosts for label in host.labels)}
        in_use = sorted(name for name in keys if any(host.domain(name) is not None for host in hosts))
        hint = values.suggestion(key, in_use)
        raise InputError("spare_for", f"no host has {values.shown(key)}; set it on the hosts, or name another ({hint})")
