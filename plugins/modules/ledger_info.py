#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: ledger_info
short_description: Show where a cluster's ledger is, who holds its lease, and what it holds
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Reads the ledger, and asks no host.
  - A ledger that does not exist is a result. One that is unreachable, damaged or too new fails the task.
extends_documentation_fragment:
  - quorate.cluster.ledger
  - quorate.cluster.ledger.reads
options:
  tables:
    description:
      - Tables to return whole. Their records are private, and may change between releases; for hosts, groups and
        instances in a stable shape, use M(quorate.cluster.fleet_info).
    type: list
    elements: str
    choices: [hosts, instances, groups, quotas, steps, definitions, runs, status, statuses, history, coordinates, load]
"""

EXAMPLES = r"""
- name: Wait until no job is at work on the cluster
  quorate.cluster.ledger_info:
  register: ledger
  until: ledger.lease is none
  retries: 60
  delay: 10

- name: Check a backup
  quorate.cluster.ledger_info:
    ledger: /backup/quorate.db
  register: backup
  failed_when: not backup.exists
"""

RETURN = r"""
exists:
  description: Whether anything has made the ledger yet.
  type: bool
  returned: success
location:
  description: The ledger's address, as a value for C(quorate_ledger).
  type: str
  returned: success
  sample: etcd://a:2379,b:2379
store:
  description: V(sqlite), V(ssh) or V(etcd).
  type: str
  returned: success
cluster:
  description: The cluster's name.
  type: str
  returned: success
id:
  description: The UUID with which the hosts are stamped. Copies keep it. Null if there is no ledger.
  type: str
  returned: success
format:
  description: The version of the ledger's format. Null if there is no ledger.
  type: int
  returned: success
token:
  description: The number of the newest token; it rises with each lease. Null if there is no ledger.
  type: int
  returned: success
revision:
  description: The store's revision, which rises with each write.
  type: int
  returned: success
lease:
  description: The lease, or null if it is free.
  type: dict
  returned: success
  contains:
    token:
      description: The number of its token.
      type: int
    holder:
      description: The run that took it.
      type: dict
      sample: {job: drain, inventory: east, user: ops, controller: bastion, pid: 4711, started: "2026-03-01T10:00:00Z"}
    expired:
      description: Whether it is overdue for renewal, as it is when its run has died or is in a long step.
      type: bool
counts:
  description: How many hosts, instances, groups, quotas and open steps there are.
  type: dict
  returned: success
  sample: {hosts: 3, instances: 12, groups: 2, quotas: 0, steps: 0}
open_steps:
  description: The instances with a step that was begun and is not yet settled.
  type: list
  elements: str
  returned: success
tables:
  description: The records of each of O(tables), by name.
  type: dict
  returned: success
"""
