# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: instances
short_description: The cluster's instances, each with the host that it is on
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Reads the ledger, and adds each instance to the inventory. It asks no host and takes no lease.
  - Each instance gets the variable C(quorate_current_host), and the mapping C(quorate_current) with C(name), C(uuid),
    C(state), C(groups), C(project), C(vcpus), C(memory_mb), C(disk_gb), C(storage), C(address), C(image),
    C(inventory), and its host's C(host), C(host_state), C(host_labels), C(rack), C(zone) and C(cell).
  - An instance that no earlier source names also gets its C(address) as C(ansible_host).
  - The groups are C(quorate_instances), C(quorate_host_NAME), C(quorate_group_NAME), C(quorate_zone_NAME) and
    C(quorate_project_NAME).
  - The source is a YAML file of any name, with this plugin as its O(plugin).
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
  - quorate.cluster.ledger
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [quorate.cluster.instances]
  host_variable:
    description: Your own name for C(quorate_current_host), which is set as well.
    type: str
  hostname:
    description: A Jinja expression on C(quorate_current) that gives an instance's name in the inventory.
    type: str
  group_prefix:
    description: What the names of the groups start with.
    type: str
    default: quorate_
  require_ledger:
    description: Fail if there is no ledger. Otherwise that gives a warning and no instances, as before the first job.
    type: bool
    default: false
notes:
  - The variables that O(ledger), O(cluster) and O(etcd) default to, and the connection to a ledger's host, are taken
    from extra variables, from earlier sources, and from C(group_vars) and C(host_vars) beside the sources.
  - After a job in the same run, use the meta task C(refresh_inventory). It passes the cache by.
seealso:
  - plugin: quorate.cluster.fleet
    plugin_type: lookup
"""

EXAMPLES = r"""
# inventory/quorate.yml
plugin: quorate.cluster.instances
host_variable: vmhost
compose:
  memory_gib: quorate_current.memory_mb // 1024
keyed_groups:
  - key: quorate_current.rack
    prefix: rack
groups:
  stopped: quorate_current.state == 'stopped'
"""

from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils import values
from ..module_utils.errors import InputError, QuorateError
from ..module_utils.ledger.store import missing
from ..plugin_utils.compat.boundary import plain
from ..plugin_utils.compat.inventory import EarlierSources, as_data
from ..plugin_utils.config.variables import Variables
from ..plugin_utils.inventory.current import Current, current_instances, groups_of
from ..plugin_utils.state.connect import LEDGER_OPTIONS, connect, locate
from ..plugin_utils.state.records import FLEET_TABLES
from ..plugin_utils.state.snapshot import Snapshot


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "quorate.cluster.instances"

    def verify_file(self, path: str) -> bool:
        return super().verify_file(path) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        config = self._read_config_data(path)
        try:
            values.keys(config, path, self.get_options())
            earlier = EarlierSources(self, path)
            given = {f"quorate_{name}": config[name] for name in LEDGER_OPTIONS if config.get(name)}
            instances = self._instances(earlier.of_cluster(given), path, cache)
            self._populate(as_data(instances), earlier)
        except QuorateError as error:
            raise AnsibleParserError(str(error)) from None

    def _instances(self, settings: Variables, path: str, may_use_cache: bool) -> list[Current]:
        location = locate(settings)
        key, caching = self.get_cache_key(f"{path} {location.cluster} {location}"), self.get_option("cache")
        if caching and may_use_cache and (cached := self.cache.get(key)) is not None:
            return plain(cached)
        with connect(settings) as ledger:
            if ledger.identity() is None:
                if self.get_option("require_ledger"):
                    raise missing(ledger.label)
                self.display.warning(f"There is no ledger at {ledger.label} yet, so {path} adds no instances.")
                return []
            instances = current_instances(Snapshot(ledger, FLEET_TABLES).sound())
        if caching:
            self.cache[key] = instances
        return instances

    def _populate(self, instances: list[Current], earlier: EarlierSources) -> None:
        own_name = self.get_option("host_variable")
        if own_name and not (own_name.isidentifier() and own_name.isascii()):
            raise InputError("host_variable", f"{values.shown(own_name)} cannot name a variable; write one like vmhost")
        host_variables = ["quorate_current_host", *filter(None, [own_name])]
        named = self._named(instances, earlier)
        self._group(named)
        for name, instance in named.items():
            self.inventory.set_variable(name, "quorate_current", instance)
            for variable in host_variables:
                self.inventory.set_variable(name, variable, instance["host"])
            self._construct(name)
        if overruled := [name for name in named if own_name and own_name in earlier.in_host_vars(name)]:
            self.display.warning(
                f"host_vars set {own_name} for {len(overruled)} of the instances, such as {overruled[0]}, and outrank"
                f" the ledger, so {own_name} will not follow their moves; remove it there."
            )

    def _named(self, instances: list[Current], earlier: EarlierSources) -> dict[str, Current]:
        """Adds the hosts that are new, once it is clear that no two instances get one name."""
        aliases, expression = earlier.aliases() if instances else {}, self.get_option("hostname")
        named: dict[str, Current] = {}
        for instance in instances:
            name = self._compose(expression, {"quorate_current": instance}) if expression else instance["name"]
            name = as_data(values.name(aliases.get(instance["name"], name), "hostname"))
            if named.setdefault(name, instance) is not instance:
                both = f"{named[name]['name']} and {instance['name']}"
                raise InputError("hostname", f"{both} would both be called {name}; make the names differ")
        for name in [name for name in named if name not in earlier]:
            self.inventory.add_host(name)
            if named[name]["address"]:
                self.inventory.set_variable(name, "ansible_host", named[name]["address"])
        return named

    def _group(self, named: dict[str, Current]) -> None:
        spelt: dict[str, str] = {}
        for name, instance in named.items():
            for wanted in groups_of(instance):
                group = self.inventory.add_group(self._sanitize_group_name(self.get_option("group_prefix") + wanted))
                self.inventory.add_child(group, name)
                if spelt.setdefault(group, wanted) != wanted:
                    self.display.warning(f"The group {group} stands for both {spelt[group]} and {wanted}; rename one.")

    def _construct(self, name: str) -> None:
        variables, strict = self.inventory.get_host(name).get_vars(), self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
