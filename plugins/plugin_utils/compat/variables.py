"""Variables that hold Ansible's own values: templates, vaulted text and lazy containers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils.errors import InputError
from ..config import table
from ..config.variables import Variables
from .boundary import plain
from .numerals import as_typed


class AnsibleVariables(Variables):
    """Templates a variable only when it is asked for, and only if there is a templar."""

    def __init__(self, raw: Mapping[str, Any], templar: Any = None) -> None:
        super().__init__(raw)
        self._templar = templar

    def as_written(self, name: str) -> Any:
        return plain(self.raw.get(name), name)

    def in_inventory(self, host: str) -> AnsibleVariables:
        hostvars = self.raw.get("hostvars", {})
        if host not in hostvars:
            return AnsibleVariables({})
        return AnsibleVariables(hostvars.raw_get(host), self._templar)

    def lent_to(self, host: str) -> AnsibleVariables:
        """Another host's variables, with those of this play. What describes this host is not lent."""
        own = (table.HOST.name, table.INSTANCE.name)
        shared = {name: value for name, value in self.raw.items() if name not in own}
        return AnsibleVariables({**shared, **self.in_inventory(host).raw}, self._templar)

    def fact(self, name: str) -> Any:
        """One that was gathered or cached, or None."""
        return plain(self.raw.get("ansible_facts", {}).get(name), f"ansible_facts.{name}")

    def _worked_out(self, name: str) -> Any:
        render = (lambda text: self._render(name, text)) if self._templar else None
        return plain(self.raw.get(name), name, render, as_typed)

    def _render(self, name: str, text: str) -> Any:
        try:
            return self._templar.copy_with_new_env(available_variables=self.raw).template(text)
        except AnsibleError as error:
            raise InputError(f"{name} of {self.host}", f"cannot be worked out: {error.message}") from None
