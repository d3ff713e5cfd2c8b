"""The variables that steer one run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ..config.variables import Variables
from ..planning import api
from ..state.waiting import lease_wait

HOOKS = ("create", "before_drain", "maintain", "after_restore", "health")
PLANNER_OPTIONS = ("strategy", "waive", "avoid", "keep_spare", "cross_cell")
RUN_VARIABLES = tuple(
    f"quorate_{name}"
    for name in (
        *("target", "confirm", "confirm_fenced", "allow_partial", "all_inventories", "report", "hooks"),
        "address_pools",
        *("step_timeout", "lease_wait", "max_parallel", "cluster", "ledger", "inventory", *PLANNER_OPTIONS),
    )
)


@dataclass(frozen=True)
class Options:
    target: list[str]
    confirm: frozenset[str]
    confirm_fenced: list[str]
    allow_partial: bool
    all_inventories: bool
    planner: dict[str, Any]
    hooks: dict[str, str]
    report: str | None
    step_timeout: float
    lease_wait: float
    max_parallel: int


def read_options(variables: Variables) -> Options:
    given = {name: variables.structure(f"quorate_{name}") for name in PLANNER_OPTIONS}
    planner = {name: value for name, value in given.items() if value is not None}
    api.check_options(planner, "quorate_")
    return Options(
        target=names(variables, "quorate_target"),
        confirm=frozenset(names(variables, "quorate_confirm")),
        confirm_fenced=names(variables, "quorate_confirm_fenced"),
        allow_partial=flag(variables, "quorate_allow_partial"),
        all_inventories=flag(variables, "quorate_all_inventories"),
        planner=planner,
        hooks=_hooks(variables),
        report=optional(variables, "quorate_report", values.text),
        step_timeout=values.number(variables.get("quorate_step_timeout", 600), "quorate_step_timeout", least=1),
        lease_wait=lease_wait(variables),
        max_parallel=values.whole(variables.get("quorate_max_parallel", 2), "quorate_max_parallel", least=1),
    )


def names(variables: Variables, name: str) -> list[str]:
    given = variables.structure(name)
    if isinstance(given, bool):
        raise InputError(name, f"{str(given).lower()} names nothing; write the names, such as {name}=one,two")
    return values.names(given, name)


def flag(variables: Variables, name: str) -> bool:
    return values.flag(variables.get(name, False), name)


def optional(variables: Variables, name: str, read: Callable[[Any, str], Any]) -> Any:
    given = variables.get(name)
    return None if given is None else read(given, name)


def _hooks(variables: Variables) -> dict[str, str]:
    """Ansible would look for a relative path beside the collection's playbook, where the user has no files."""
    folders = [variables.get("playbook_dir"), variables.get("inventory_dir"), os.environ.get("PWD"), os.getcwd()]
    hooks = {}
    for hook, given in values.keys(variables.structure("quorate_hooks"), "quorate_hooks", HOOKS).items():
        path = os.path.expanduser(values.text(given, f"quorate_hooks.{hook}"))
        found = [file for folder in folders if folder and os.path.isfile(file := os.path.join(folder, path))]
        if not found:
            raise InputError(
                f"quorate_hooks.{hook}",
                f"there is no file {values.shown(path)}; give a task file's path, absolute or from the inventory",
            )
        hooks[hook] = os.path.abspath(found[0])
    return hooks
