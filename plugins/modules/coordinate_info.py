#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: coordinate_info
short_description: List the stored network coordinates, by node and by zone
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Returns what Consul's C(/v1/coordinate/nodes) and C(/v1/coordinate/datacenters) return, with zones as datacenters.
  - With O(index), it first waits for a change. A ledger that does not exist has no coordinates.
extends_documentation_fragment:
  - quorate.cluster.ledger
  - quorate.cluster.ledger.reads
options:
  node:
    description: Only these nodes in RV(nodes), whatever their letter case.
    type: list
    elements: str
    aliases: [nodes]
  segment:
    description: Only this segment in RV(nodes). The default segment is the empty text.
    type: str
  near:
    description:
      - Sort both lists by distance from this node, which comes first. Nodes with no distance go last.
      - A name that is no node's, but a zone's, stands for O(near_zone). Any other leaves the order by name.
    type: str
  near_zone:
    description: Like O(near), by the median distance from the nodes of this zone, which come first.
    type: str
  index:
    description: Wait until RV(index) is above this one, or for O(wait). V(0) does not wait.
    type: int
    default: 0
  wait:
    description: The longest wait, in seconds or with a unit (V(500ms), V(30s), V(5m)); at most V(10m).
    type: str
    default: 5m
    aliases: [timeout]
seealso:
  - module: quorate.cluster.coordinate
  - plugin: quorate.cluster.rtt
    plugin_type: filter
"""

EXAMPLES = r"""
- name: List nodes and zones, nearest to kvm1 first
  quorate.cluster.coordinate_info:
    near: kvm1
  register: known

- name: Wait up to a minute for newer coordinates
  quorate.cluster.coordinate_info:
    index: "{{ known.index }}"
    wait: 1m
  register: newer
  failed_when: newer.timed_out
"""

RETURN = r"""
nodes:
  description: One entry for each node and segment. The filters and a fleet's C(coordinates) take this list.
  type: list
  elements: dict
  returned: success
  sample:
    - Node: kvm1
      Segment: ""
      Coord: {Vec: [0.001, 0, 0, 0, 0, 0, 0, 0], Error: 0.02, Adjustment: 0, Height: 0.0001}
datacenters:
  description: One entry for each zone and segment. Nodes with no zone are in V(default).
  type: list
  elements: dict
  returned: success
  contains:
    Datacenter:
      description: The zone.
      type: str
    AreaID:
      description: The segment; V(wan) for the default one.
      type: str
    Coordinates:
      description: As in RV(nodes), with the ending C(.zone) cut from names.
      type: list
      elements: dict
index:
  description: Rises when a coordinate changes, and with nothing else. It starts anew in a copy of the ledger.
  type: int
  returned: success
timed_out:
  description: Whether the wait ended with no newer index.
  type: bool
  returned: success
"""
