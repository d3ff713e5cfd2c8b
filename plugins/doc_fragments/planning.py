# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  _input:
    description:
      - The fleet, with the keys C(hosts), C(groups), C(instances), C(flavors), C(quotas), C(enabled_policies) and
        C(coordinates). Only C(hosts) is required. C(docs/placement.md) in the collection lists every key.
    type: dict
    required: true
"""

    OPTIONS = r"""
options:
  strategy:
    description:
      - Where rules and preferences leave a choice, take the emptiest host (V(spread)) or the fullest (V(pack)).
    type: str
    choices: [spread, pack]
    default: spread
  waive:
    description: Hard groups to treat as soft, with no C(max_unavailable), for this plan.
    type: list
    elements: str
    default: []
  avoid:
    description: Hosts that take nothing.
    type: list
    elements: str
    default: []
  keep_spare:
    description: Add no C(no_spare_capacity) finding to the audit of the fleet.
    type: bool
    default: false
  spare_for:
    description:
      - The loss that O(keep_spare) keeps room for, as in P(quorate.cluster.audit_fleet#filter). It is V(host), V(rack),
        V(zone), V(cell) or a label's key.
    type: str
    default: host
  cross_cell:
    description: Let a move leave its cell.
    type: bool
    default: false
"""
