"""The options that every planner takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...module_utils import values
from ..fleet import Fleet, Keys
from ..fleet.records import known

_READERS: dict[str, Callable[[Any, str], Any]] = {
    "strategy": partial(values.choice, choices=("spread", "pack")),
    "waive": values.names,
    "avoid": values.names,
    "keep_spare": values.flag,
    "cross_cell": values.flag,
}


@dataclass(frozen=True)
class Options:
    strategy: str = "spread"
    waive: Sequence[str] = ()
    avoid: Sequence[str] = ()
    keep_spare: bool = False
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
    return found
