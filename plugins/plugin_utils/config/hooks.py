"""Reads quorate_hooks."""

from __future__ import annotations

import os
from collections.abc import Collection

from ...module_utils import values
from ...module_utils.errors import InputError
from . import table
from .variables import Variables

OF_INSTANCES = ("create", "before_drain", "maintain", "after_restore", "health")
OF_MASTERS = ("before_promote", "after_promote")
HOOKS = (*OF_INSTANCES, *OF_MASTERS, "notify")


def read_hooks(variables: Variables, wanted: Collection[str]) -> dict[str, str]:
    """The task files of those that are `wanted`, so that a missing `maintain` holds up no failover."""
    given = values.keys(table.HOOKS.read(variables), table.HOOKS.name, HOOKS)
    return {hook: _find(variables, path, f"quorate_hooks.{hook}") for hook, path in given.items() if hook in wanted}


def _find(variables: Variables, given: object, place: str) -> str:
    """Ansible would look for a relative path beside the collection's playbook, where the user has no files."""
    folders = [variables.get("playbook_dir"), variables.get("inventory_dir"), os.environ.get("PWD"), os.getcwd()]
    path = os.path.expanduser(values.text(given, place))
    found = [file for folder in folders if folder and os.path.isfile(file := os.path.join(folder, path))]
    if not found:
        raise InputError(
            place, f"there is no file {values.shown(path)}; give a task file's path, absolute or from the inventory"
        )
    return os.path.abspath(found[0])
