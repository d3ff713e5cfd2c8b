"""The variables that steer one run."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils.host.protocol import Keys
from ..config import hooks, table
from ..config.variables import Variables


@dataclass(frozen=True)
class Options:
    target: list[str]
    confirm: frozenset[str]
    confirm_fenced: list[str]
    allow_partial: bool
    all_inventories: bool
    planner: Keys
    hooks: dict[str, str]
    report: str | None
    step_timeout: float
    observe_timeout: float
    lease_wait: float
    max_parallel: int
    bandwidth: int | None


def read_options(variables: Variables) -> Options:
    planner = (table.STRATEGY, table.WAIVE, table.AVOID, table.KEEP_SPARE, table.SPARE_FOR, table.CROSS_CELL)
    return Options(
        target=table.TARGET.read(variables),
        confirm=frozenset(table.CONFIRM.read(variables)),
        confirm_fenced=table.CONFIRM_FENCED.read(variables),
        allow_partial=table.ALLOW_PARTIAL.read(variables),
        all_inventories=table.ALL_INVENTORIES.read(variables),
        planner={option.name.removeprefix("quorate_"): option.read(variables) for option in planner},
        hooks=hooks.read_hooks(variables, hooks.OF_INSTANCES),
        report=table.REPORT.read(variables),
        step_timeout=table.STEP_TIMEOUT.read(variables),
        observe_timeout=table.OBSERVE_TIMEOUT.read(variables),
        lease_wait=table.LEASE_WAIT.read(variables),
        max_parallel=table.MAX_PARALLEL.read(variables),
        bandwidth=table.BANDWIDTH.read(variables),
    )
