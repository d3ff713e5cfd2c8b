#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_status_info
short_description: Read the cluster's status and history, or a status of your own
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Reads the cluster's status as the last job left it, in KubeDirector's shape. Groups are its roles, and instances
    their members. It asks no host and takes no lease; the playbook C(quorate.cluster.status) looks at the hosts.
extends_documentation_fragment:
  - quorate.cluster.ledger
requirements:
  - jmespath on the controller, for O(query)
attributes:
  check_mode:
    description: Changes nothing in either mode.
    support: full
  diff_mode:
    description: Has no difference to show.
    support: N/A
    details: This module changes nothing.
options:
  name:
    description: Read the status that M(quorate.cluster.cluster_status) stored under this name instead.
    type: str
  query:
    description: A JMESPath expression on the status, whose value is returned as RV(result).
    type: str
seealso:
  - module: quorate.cluster.cluster_status
"""

EXAMPLES = r"""
- name: Ask which instances found no host, and why
  quorate.cluster.cluster_status_info:
    query: "roles[].members[?state == 'create pending'][].[pod, stateDetail.schedulingErrorMessage]"
  register: pending

- name: Go on only if every instance found a host
  ansible.builtin.assert:
    that: not pending.status.memberStateRollup.membersNotScheduled
    fail_msg: "{{ pending.result }}"
"""

RETURN = r"""
exists:
  description: Whether such a status has been written.
  returned: success
  type: bool
status:
  description:
    - The status; null if O(name) names none.
    - In the cluster's own, an instance is a member of each of its groups, or else of the role whose C(id) is empty.
  returned: success
  type: dict
  sample:
    state: configured
    lastNodeID: 1
    memberStateRollup: {membersDown: false, membersNotScheduled: false}
    roles:
      - id: db
        statefulSet: db
        policy: anti-affinity
        scope: rack
        members:
          - {pod: db1, nodeID: 1, state: configured, host: kvm1, stateDetail: {lastKnownContainerState: running}}
result:
  description: The value of O(query).
  returned: with O(query)
  type: raw
revision:
  description: What to pass to M(quorate.cluster.cluster_status) with a change; V(0) if there is no such status.
  returned: with O(name)
  type: int
history:
  description: The last jobs that changed something or did not finish, newest first.
  returned: without O(name)
  type: list
  elements: dict
  contains:
    job: {description: The playbook's name., type: str}
    target:
      description: The first 20 names of its C(quorate_target). Null if an earlier release wrote the entry.
      type: list
      elements: str
    target_count: {description: How many names that had., type: int}
    destination: {description: The first 20 names of its C(quorate_destination)., type: list, elements: str}
    outcome:
      description: V(done), V(half done), V(refused) before any step, or V(failed) if no step that it tried came about.
      type: str
    reasons: {description: The first three reasons why it did not finish., type: list, elements: str}
    reason_count: {description: How many there were., type: int}
    times: {description: How often this very refusal came with no change between., type: int}
    first_finished: {description: When the first of those ended in UTC., type: str}
    complete: {description: Whether it did all that it was asked., type: bool}
    changed: {description: Whether it changed anything., type: bool}
    user: {description: Who ran it., type: str}
    controller: {description: Where it ran., type: str}
    inventory: {description: With which inventory., type: str}
    awx_job: {description: The AWX job's id or null., type: str}
    started: {description: When it began in UTC., type: str}
    finished: {description: When it ended in UTC., type: str}
    counts: {description: How many steps of each action it took., type: dict}
    steps: {description: Its first 100 steps as in a plan., type: list, elements: dict}
    unplaced: {description: How many instances it left undone., type: int}
"""
