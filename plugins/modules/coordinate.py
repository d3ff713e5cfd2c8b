#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: coordinate
short_description: Store network coordinates in the ledger, by the rules of Consul's endpoint
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Refuses the whole call if a coordinate is invalid (a number is not finite) or incompatible (it has not 8
    dimensions), or if this run's inventory does not hold a node. On etcd, its permissions on the node's key hold too.
  - The latest update for a node and segment wins. One that is stored already is not written, and uses up no batch.
  - Updates beyond O(max_batches) batches are discarded with a warning that counts them. Another call with the same
    updates goes on where this one ended.
  - A node's zone is stored with it, from its C(quorate_host). The module takes no lease.
attributes:
  check_mode:
    description: Counts what it would write. It cannot foresee a denial by etcd.
    support: full
  diff_mode:
    description: Shows no difference.
    support: none
extends_documentation_fragment:
  - quorate.cluster.ledger
options:
  updates:
    description:
      - A list of C({Node, Segment, Coord}), as P(quorate.cluster.fit_coordinates#filter) or Consul's
        C(/v1/coordinate/nodes) gives it. Consul's list of datacenters is read too.
      - Give this, or O(node) and O(coord).
    type: list
    elements: dict
    aliases: [coordinates]
  node:
    description: The node of a single update. With O(state=absent), a node or a list of them.
    type: raw
  segment:
    description: The segment of a single update, empty unless given. With O(state=absent), all unless given.
    type: str
  coord:
    description: The coordinate of a single update, C({Vec, Error, Adjustment, Height}), in seconds.
    type: dict
  state:
    description: V(absent) removes the coordinates of O(node).
    type: str
    choices: [present, absent]
    default: present
  batch_size:
    description: Updates in one write. On etcd, one transaction takes at most 128 nodes.
    type: int
    default: 128
  max_batches:
    description: Writes in one call.
    type: int
    default: 5
seealso:
  - module: quorate.cluster.coordinate_info
"""

EXAMPLES = r"""
- name: Store a fit, however many nodes it has
  quorate.cluster.coordinate:
    updates: "{{ samples | quorate.cluster.fit_coordinates }}"
  run_once: true
  register: stored
  until: stored is failed or stored.discarded == 0
  retries: 20
  delay: 0

- name: Store one coordinate
  quorate.cluster.coordinate:
    node: kvm1
    coord: {Vec: [0.001, 0, 0, 0, 0, 0, 0, 0], Error: 0.2, Adjustment: 0, Height: 0.0001}

- name: Remove the coordinate of a host that has moved to another room
  quorate.cluster.coordinate:
    node: kvm1
    state: absent
"""

RETURN = r"""
written:
  description: How many updates were written.
  type: int
  returned: success
batches:
  description: In how many batches.
  type: int
  returned: success
discarded:
  description: How many updates were beyond the last batch.
  type: int
  returned: success
index:
  description: The index afterwards, as M(quorate.cluster.coordinate_info) gives it.
  type: int
  returned: success
"""
