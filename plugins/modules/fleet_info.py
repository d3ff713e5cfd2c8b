#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_info
short_description: Get the fleet as the ledger last knew it, for the planning filters
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Returns the hosts, groups, instances and quotas of every inventory that shares the ledger, the stored coordinates,
    and the flavors in C(quorate_flavors).
  - Asks no host, so it shows what the last job saw. The playbook C(quorate.cluster.status) looks at the hosts.
  - Fails if there is no ledger, because an empty fleet would pass any audit.
extends_documentation_fragment:
  - quorate.cluster.ledger
  - quorate.cluster.ledger.reads
seealso:
  - plugin: quorate.cluster.fleet
    plugin_type: lookup
    description: Builds a fleet from the inventory alone.
"""

EXAMPLES = r"""
- name: Read the fleet
  quorate.cluster.fleet_info:
  register: cluster

- name: Show how many more small guests fit
  ansible.builtin.debug:
    msg: "{{ cluster.fleet | quorate.cluster.spare_capacity({'vcpus': 1, 'memory': '2GiB'}) }}"
"""

RETURN = r"""
fleet:
  description: The input of the planning filters.
  type: dict
  returned: success
  sample:
    hosts: [{name: kvm1, vcpus: 32, memory_mb: 131072, state: up}]
    groups: [{name: db, policy: anti-affinity, scope: host, project: default}]
    instances: [{name: db1, host: kvm1, vcpus: 4, memory_mb: 8192, groups: [db], state: running}]
revision:
  description: The store's revision at which the fleet was read.
  type: int
  returned: success
"""
