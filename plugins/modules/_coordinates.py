#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _coordinates
short_description: Private; use the role coordinates
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Takes one step of the role C(quorate.cluster.coordinates). It may change in any release.
options:
  step:
    description: Which step.
    type: str
    required: true
    choices: [far, probe, near, store]
"""

EXAMPLES = r"""
- name: Choose far peers
  quorate.cluster._coordinates:
    step: far
"""

RETURN = r"""
probing:
  description: Whether any host has a peer to probe in the next round.
  type: bool
  returned: when peers were chosen
artifact:
  description: The value for the artifact C(quorate).
  type: dict
  returned: when the job has ended
"""
