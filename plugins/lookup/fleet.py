# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: fleet
short_description: Build a fleet from the inventory alone
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Gives the fleet that the inventory describes, with each instance on its first C(home). It asks no host and reads no
    ledger, so an edit of the inventory can be audited in CI.
  - Hosts are the group C(quorate_hosts) with their C(quorate_host). The rest comes from C(quorate_instances),
    C(quorate_instance), C(quorate_groups), C(quorate_flavors) and C(quorate_quotas).
  - A host's C(vcpus) and C(memory_mb) come from its gathered or cached facts, C(processor_vcpus) and C(memtotal_mb),
    where neither C(quorate_host) nor O(host_defaults) gives them.
  - An instance that is C(absent) is left out, and so is each C(spec).
options:
  host_defaults:
    description:
      - Host keys for what C(quorate_host) leaves to be observed. Each host needs any C(storage), C(arch) or
        C(networks) that its instances ask for, and without facts also C(vcpus) and C(memory_mb).
    type: dict
  homeless:
    description: What to do with an instance that has no C(home).
    type: str
    choices:
      place: Put it where P(quorate.cluster.plan_placement#filter) would, and fail if there is no such host.
      skip: Leave it out.
      error: Fail.
    default: place
seealso:
  - module: quorate.cluster.fleet_info
  - plugin: quorate.cluster.audit_fleet
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Refuse an edit that breaks a rule
  ansible.builtin.assert:
    that: audit.ok
    fail_msg: "{{ audit.findings | map(attribute='message') }}"
  vars:
    audit: "{{ lookup('quorate.cluster.fleet') | quorate.cluster.audit_fleet }}"
"""

RETURN = r"""
_raw:
  description: One fleet, with C(hosts), C(groups), C(instances), C(flavors) and C(quotas), as the filters take it.
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils import values
from ..module_utils.errors import InputError, QuorateError
from ..plugin_utils.compat.boundary import plain
from ..plugin_utils.compat.numerals import as_typed
from ..plugin_utils.compat.play import required_members
from ..plugin_utils.compat.variables import AnsibleVariables
from ..plugin_utils.config import table
from ..plugin_utils.config.checks import require_alike
from ..plugin_utils.fleet import canonical
from ..plugin_utils.instances.declared import read_cluster
from ..plugin_utils.inventory.homes import HOMELESS, declared_hosts, fleet_at_home

_SHARED = (table.INSTANCES, table.GROUPS, table.FLAVORS, table.QUOTAS, table.ENABLED_POLICIES, table.PROVIDER)


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[dict[str, Any]]:
        try:
            if terms:
                raise InputError("quorate.cluster.fleet", f"takes no terms; remove {values.shown(terms[0])}")
            given = values.keys(plain(options, whole=as_typed), "quorate.cluster.fleet", ("host_defaults", "homeless"))
            return [self._fleet(AnsibleVariables(variables, self._templar), **given)]
        except QuorateError as error:
            raise AnsibleLookupError(str(error)) from None

    def _fleet(self, task: AnsibleVariables, host_defaults: Any = None, homeless: Any = "place") -> dict[str, Any]:
        hosts = {name: task.lent_to(name) for name in required_members(task, table.HOSTS_GROUP)}
        require_alike(hosts, _SHARED)
        declared = read_cluster(next(iter(hosts.values())), map(task.lent_to, task.members("all")))
        defaults = canonical.host_keys(host_defaults, "host_defaults")
        sized = declared_hosts(hosts.values(), defaults, lambda host, name: task.in_inventory(host).fact(name))
        return fleet_at_home(sized, declared, values.choice(homeless, "homeless", HOMELESS))
