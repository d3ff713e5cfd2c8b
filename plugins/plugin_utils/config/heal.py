"""Reads quorate_heal."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from . import table
from .variable import duration
from .variables import Variables

MAX_GRACE = 3600


class HealSettings(NamedTuple):
    """Times are in seconds."""

    grace: float = 10
    max_fences: int | None = None
    window: float = 3600
    restarts: int = 3
    max_age: float = 180  # of the position on which an asynchronous master is failed over
    max_silence: float = 300  # between two runs, after which `status` has a finding; 0 for never

    def fences_for(self, hosts: int) -> int:
        return max(1, hosts // 4) if self.max_fences is None else self.max_fences


def read_heal(variables: Variables) -> HealSettings:
    given = values.keys(table.HEAL.read(variables), table.HEAL.name, HealSettings._fields)
    readers = {"max_fences": values.whole, "restarts": values.whole}
    read = {key: readers.get(key, duration)(value, f"{table.HEAL.name}.{key}") for key, value in given.items()}
    settings = HealSettings(**read)  # type: ignore[arg-type]
    if not 1 <= settings.grace <= MAX_GRACE:
        raise InputError("quorate_heal.grace", f"{values.shown(given['grace'])} is out of range; write 1 s to 1 h")
    if settings.window < 1:
        raise InputError("quorate_heal.window", f"{values.shown(given['window'])} would lift the budgets; write 1 h")
    return settings
