#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_group
short_description: Create or delete a group of instances that are kept together or apart
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Keeps a group in the ledger, where every inventory sees it. An instance joins by naming it in C(groups).
  - A group's policy, scope, O(max_per_scope) and project cannot be edited; delete it and create it again.
    A key that is left out keeps its value.
  - Deleting a group leaves its members where they are, no longer bound by it.
  - A group that an inventory declares in C(quorate_groups) is changed there, not here.
  - A change takes the cluster's lease, and so waits for a running job.
attributes:
  check_mode:
    description: Refuses what a real run would refuse. A group that would be created has a null id.
    support: full
  diff_mode:
    description: Shows the group's keys before and after.
    support: full
extends_documentation_fragment:
  - quorate.cluster.ledger
options:
  name:
    description: The group's name, unique in the cluster. Needed unless O(id) is given.
    type: str
  id:
    description: The id of a group that exists.
    type: str
  state:
    description: Whether the group should exist.
    type: str
    choices: [present, absent]
    default: present
  policy:
    description: Needed to create a group. A soft policy is a preference; the others refuse a placement.
    type: str
    choices: [affinity, anti-affinity, soft-affinity, soft-anti-affinity]
  policies:
    description: Nova's older spelling of O(policy), a list of exactly one.
    type: list
    elements: str
  scope:
    description: V(host), V(rack), V(zone), V(cell) or the key of a host's label. A new group has V(host).
    type: str
  max_per_scope:
    description: Members allowed together; only for V(anti-affinity), where a new group has 1.
    type: int
  rules:
    description: Nova's spelling of O(max_per_scope).
    type: dict
    suboptions:
      max_server_per_host:
        description: Members allowed together.
        type: int
  max_moving:
    description: Members that may migrate in one wave; not for V(affinity).
    type: int
  max_unavailable:
    description: Members that a drain may leave stopped or be moving cold. A new V(anti-affinity) group has 1.
    type: int
  project:
    description: The owner, for quotas and listing. A new group has V(default).
    type: str
  quotas:
    description:
      - Limits by project; C(groups) is the one that counts here. Defaults to the variable C(quorate_quotas).
      - A quota that another inventory has recorded in the ledger holds too.
    type: dict
  enabled_policies:
    description: The policies allowed. Defaults to the variable C(quorate_enabled_policies), then to all four.
    type: list
    elements: str
  lease_wait:
    description: Seconds to wait for a running job. Defaults to the variable C(quorate_lease_wait), then to 600.
    type: float
"""

EXAMPLES = r"""
- name: Keep the databases in different racks
  quorate.cluster.server_group:
    name: db
    policy: anti-affinity
    scope: rack

- name: Allow two web servers on a host, as Nova spells it
  quorate.cluster.server_group:
    name: web
    policy: anti-affinity
    rules:
      max_server_per_host: 2

- name: Delete a group
  quorate.cluster.server_group:
    name: web
    state: absent
"""

RETURN = r"""
server_group:
  description: The group as it is now, or null if O(state=absent).
  type: dict
  returned: success
  contains:
    id:
      description: A UUID, which a group keeps until it is deleted.
      type: str
    name:
      description: Its name.
      type: str
    policy:
      description: Its policy.
      type: str
    scope:
      description: What its members are kept together in, or apart across.
      type: str
    project:
      description: Its owner.
      type: str
    max_per_scope:
      description: Members allowed together. Null unless the policy is V(anti-affinity).
      type: int
    max_moving:
      description: Members that may migrate in one wave, or null for no limit.
      type: int
    max_unavailable:
      description: Members that a drain may leave stopped, or null for no limit.
      type: int
    members:
      description: The names of its instances, from every inventory.
      type: list
      elements: str
    inventory:
      description: The inventory that declares it in C(quorate_groups), or null.
      type: str
"""
