#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _master
short_description: Private; use the master_* roles
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Drives the state machine of a master job, round by round. It may change in any release.
options:
  stage:
    description: What to do.
    type: str
    required: true
    choices: [begin, act, decide, end]
  job:
    description: The job to begin.
    type: str
  host:
    description: The host whose orders to carry out.
    type: str
"""

EXAMPLES = r"""
- name: Read the inventory
  quorate.cluster._master:
    stage: begin
    job: check
"""

RETURN = r"""
title:
  description: What the next round does.
  type: str
  returned: from begin and decide
hosts:
  description: The hosts that have an order in the next round. With none, the job is over.
  type: list
  returned: from begin and decide
outsiders:
  description: Those of them that are not in the play.
  type: list
  returned: from begin and decide
artifact:
  description: The value for the artifact C(quorate).
  type: dict
  returned: from end
"""
