"""The variables that an inventory plugin can know: those of the sources before it, and of the folders beside them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible import template
from ansible.inventory.group import Group
from ansible.inventory.helpers import sort_groups
from ansible.vars.plugins import get_vars_from_inventory_sources

from ...module_utils.errors import InputError
from ..config import table
from ..config.variables import Variables
from .variables import AnsibleVariables


def as_data(value: Any) -> Any:
    """Before ansible-core 2.19, any text that is not marked otherwise is taken for a template."""
    if hasattr(template, "trust_as_template"):
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


class EarlierSources:
    """It also stands for `hostvars`, through which a ledger over SSH finds its host's connection."""

    def __init__(self, plugin: Any, path: str) -> None:
        self._inventory, self._loader, self._templar = plugin.inventory, plugin.loader, plugin.templar
        self._extra = plugin._vars
        self._sources = [*self._inventory.processed_sources, path]

    def __contains__(self, name: str) -> bool:
        return name in self._inventory.hosts

    def __getitem__(self, name: str) -> Variables:
        return AnsibleVariables(self._raw(self._inventory.hosts[name]), self._templar)

    def of_cluster(self, given: Mapping[str, Any]) -> Variables:
        """As a job would see them, but for those that are `given`."""
        group = self._inventory.groups.get(table.HOSTS_GROUP) or Group(table.HOSTS_GROUP)
        hosts = sorted(group.get_hosts(), key=lambda host: host.name)
        raw = self._raw(hosts[0]) if hosts else {**self._of_groups([group]), **self._extra}
        return AnsibleVariables({**raw, **given, "hostvars": self}, self._templar)

    def in_host_vars(self, name: str) -> Mapping[str, Any]:
        """These outrank whatever an inventory plugin sets."""
        return self._from_folders([self._inventory.hosts[name]])

    def aliases(self) -> dict[str, str]:
        """The inventory hosts whose quorate_instance gives them another name, by that name."""
        found = {}
        for host in self._inventory.hosts.values():
            raw = self._raw(host)
            if isinstance(request := raw.get(table.INSTANCE.name), Mapping) and request.get("name"):
                with suppress(InputError):  # the name may need a variable that only a play has
                    variables = AnsibleVariables({**raw, table.INSTANCE.name: request["name"]}, self._templar)
                    found[str(variables.get(table.INSTANCE.name))] = host.name
        return found

    def _raw(self, host: Any) -> dict[str, Any]:
        own = {**host.get_vars(), **self._from_folders([host])}
        return {**self._of_groups(host.get_groups()), **own, **self._extra}

    def _of_groups(self, groups: list[Any]) -> dict[str, Any]:
        """In Ansible's default order of precedence."""
        everyone = [self._inventory.groups["all"]]
        others = sort_groups(group for group in groups if group.name != "all")
        inline = {key: value for group in everyone + others for key, value in group.get_vars().items()}
        return {**inline, **self._from_folders(everyone), **self._from_folders(others)}

    def _from_folders(self, entities: list[Any]) -> Mapping[str, Any]:
        return get_vars_from_inventory_sources(self._loader, self._sources, entities, "all")
