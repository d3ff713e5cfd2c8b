"""One host's variables, as a task on that host would see them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from ...module_utils.errors import InputError
from ...module_utils.values import is_empty

MAX_DEPTH = 50


class Variables:
    """Serves a plain mapping. `compat.variables` has the kind that works out Ansible's templates."""

    def __init__(self, raw: Mapping[str, Any]) -> None:
        self.raw = raw

    @property
    def host(self) -> str:
        return str.__str__(self.raw.get("inventory_hostname", "localhost"))

    def get(self, name: str, default: Any = None) -> Any:
        """The value in built-in types; one left empty gives the default."""
        value = self._worked_out(name)
        return default if is_empty(value) else value

    def as_written(self, name: str) -> Any:
        """The value in built-in types, with any Jinja left in it."""
        return deepcopy(self.raw.get(name))

    def structure(self, name: str) -> Any:
        """A list or mapping, which an INI inventory, `-e name=...` or a survey may have left as JSON text."""
        value = self.get(name)
        if not isinstance(value, str) or value.lstrip()[:1] not in ("[", "{"):
            return value
        try:
            parsed = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(name, "arrived as text that is not JSON; write it as JSON, or in YAML") from None
        if _is_deeper(parsed, MAX_DEPTH):
            raise nested_too_deep(name)
        return parsed

    def members(self, group: str) -> list[str]:
        return sorted(map(str.__str__, self.raw.get("groups", {}).get(group, ())))

    def in_inventory(self, host: str) -> Variables:
        """Another host's variables, without those of the play. A host that is not in the inventory has none."""
        return Variables(self.raw.get("hostvars", {}).get(host, {}))

    def _worked_out(self, name: str) -> Any:
        return self.as_written(name)


def nested_too_deep(path: str) -> InputError:
    return InputError(path, f"is nested more than {MAX_DEPTH} levels deep, or holds itself; flatten it")


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, (dict, list)):
        return False
    entries = value.values() if isinstance(value, dict) else value
    return levels < 0 or any(_is_deeper(entry, levels - 1) for entry in entries)
