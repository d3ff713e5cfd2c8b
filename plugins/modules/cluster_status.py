#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_status
short_description: Compact a status of your own, and keep it in the ledger
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Drops the roles and members that are done, as P(quorate.cluster.compact_status#filter) does, and writes the rest to
    the ledger under a name. It takes no lease, so it works while a job runs.
  - It never overwrites a status that is newer than the one you read. Pass the RV(revision) that came with that one.
  - The cluster's own status is written by the jobs, and cannot be changed here.
extends_documentation_fragment:
  - quorate.cluster.ledger
attributes:
  check_mode:
    description: Returns the status that would be stored, or the refusal.
    support: full
  diff_mode:
    description: Shows the stored status before and after.
    support: full
options:
  name:
    description: What to keep the status under.
    type: str
    required: true
  status:
    description:
      - A status, or a whole resource that holds one under C(status). Once compacted it may have 1 MiB as JSON.
      - Left out, the stored one is taken. That needs no O(revision), and loses no other run's change.
      - It is stored as it is, so take secrets such as C(authToken) out first.
    type: dict
  state:
    description: V(absent) removes the status.
    type: str
    choices: [present, absent]
    default: present
  revision:
    description:
      - The revision at which you read the status; V(0) if there was none. If it has another one by now, the task fails,
        unless there is nothing to change.
      - A O(status) without a revision is stored only if there is none yet.
    type: int
  force:
    description: Write whatever the stored revision is.
    type: bool
    default: false
  done_roles:
    description: Roles to mark as done first, by their C(id) or their marker's value.
    type: list
    elements: str
  done_members:
    description: Members to mark as done first, by their C(id) or their marker's value.
    type: list
    elements: str
  rollup:
    description: Also set C(memberStateRollup), by P(quorate.cluster.status_rollup#filter), from what remains.
    type: bool
    default: false
  roles:
    description: Where the roles are, seen from the status. This and the next three are keys or JMESPath expressions.
    type: str
    default: roles
  role_marker:
    description: What is empty in a role that is done.
    type: str
    default: statefulSet
  members:
    description: Where the members are, seen from a role.
    type: str
    default: members
  member_marker:
    description: What is empty in a member that is done.
    type: str
    default: pod
seealso:
  - module: quorate.cluster.cluster_status_info
"""

EXAMPLES = r"""
- name: Read the status of the Spark cluster
  quorate.cluster.cluster_status_info:
    name: spark
  register: spark

- name: Write it back, unless another run was faster
  quorate.cluster.cluster_status:
    name: spark
    status: "{{ spark.status | default({}, true) | combine({'state': 'configured'}) }}"
    revision: "{{ spark.revision }}"

- name: Drop a worker that is gone
  quorate.cluster.cluster_status:
    name: spark
    done_members: [worker-3]
    rollup: true
"""

RETURN = r"""
status:
  description: The compacted status, as it is now stored; null if there is none.
  returned: success
  type: dict
  sample: {roles: [{id: worker, statefulSet: worker, members: [{pod: worker-1}]}]}
revision:
  description: What to pass as O(revision) with the next change; V(0) if there is no status.
  returned: success
  type: int
  sample: 42
"""
