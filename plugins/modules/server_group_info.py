#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_group_info
short_description: List server groups, with their ids and members
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Lists the groups in the ledger, both those of M(quorate.cluster.server_group) and those that a job has recorded
    from C(quorate_groups).
  - A name or an id that matches nothing gives an empty list.
extends_documentation_fragment:
  - quorate.cluster.ledger
  - quorate.cluster.ledger.reads
options:
  name:
    description: Only the group with this name.
    type: str
  id:
    description: Only the group with this id.
    type: str
  project:
    description:
      - Only this project's groups.
      - Without it, the project is V(default), unless O(name), O(id) or O(all_projects) is given.
    type: str
  all_projects:
    description: List the groups of every project. Not together with O(project).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Look a group up
  quorate.cluster.server_group_info:
    name: db
  register: found

- name: List every group
  quorate.cluster.server_group_info:
    all_projects: true
"""

RETURN = r"""
server_groups:
  description: The groups, by name.
  type: list
  elements: dict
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
