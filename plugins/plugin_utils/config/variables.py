"""One host's variables, as a task on that host would see them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils.errors import InputError
from ...module_utils.values import is_empty
from ..compat.boundary import plain


class Variables:
    """Templates a variable only when it is asked for. Without a templar it serves a plain mapping."""

    def __init__(self, raw: Mapping[str, Any], templar: Any = None) -> None:
        self.raw = raw
        self._templar = templar

    @property
    def host(self) -> str:
        return str.__str__(self.raw.get("inventory_hostname", "localhost"))

    def get(self, name: str, default: Any = None) -> Any:
        """The value in built-in types; one left empty gives the default."""
        value = plain(self.raw.get(name), name, (lambda text: self._render(name, text)) if self._templar else None)
        return default if is_empty(value) else value

    def structure(self, name: str) -> Any:
        """A list or mapping, which an INI inventory, `-e name=...` or a survey may have left as JSON text."""
        value = self.get(name)
        if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
            try:
                return plain(json.loads(value), name)
            except (ValueError, RecursionError):
                raise InputError(name, "arrived as text that is not JSON; write it as JSON, or in YAML") from None
        return value

    def members(self, group: str) -> list[str]:
        return sorted(map(str.__str__, self.raw.get("groups", {}).get(group, ())))

    def _render(self, name: str, text: str) -> Any:
        try:
            return self._templar.copy_with_new_env(available_variables=self.raw).template(text)
        except AnsibleError as error:
            raise InputError(f"{name} of {self.host}", f"cannot be worked out: {error.message}") from None
