"""The variables that steer one run."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.host.protocol import Keys
from ..config import table
from ..config.variables import Variables

HOOKS = ("create", "before_drain", "maintain", "after_restore", "health")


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
        hooks=_hooks(variables),
        report=table.REPORT.read(variables),
        step_timeout=table.STEP_TIMEOUT.read(variables),
        lease_wait=table.LEASE_WAIT.read(variables),
        max_parallel=table.MAX_PARALLEL.read(variables),
        bandwidth=table.BANDWIDTH.read(variables),
    )


def _hooks(variables: Variables) -> dict[str, str]:
    """Ansible would look for a relative path beside the collection's playbook, where the user has no files."""
    folders = [variables.get("playbook_dir"), variables.get("inventory_dir"), os.environ.get("PWD"), os.getcwd()]
    hooks = {}
    for hook, given in values.keys(table.HOOKS.read(variables), "quorate_hooks", HOOKS).items():
        path = os.path.expanduser(values.text(given, f"quorate_hooks.{hook}"))
        found = [file for folder in folders if folder and os.path.isfile(file := os.path.join(folder, path))]
        if not found:
            raise InputError(
                f"quorate_hooks.{hook}",
                f"there is no file {values.shown(path)}; give a task file's path, absolute or from the inventory",
            )
        hooks[hook] = os.path.abspath(found[0])
    return hooks
