#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _job
short_description: Advance a job on the controller (private)
description:
  - Private to the roles of this collection. Its options and results may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  job:
    description: The kind of job.
    type: str
  phase:
    description: Open the run, begin a round, go to the round's next turn, say how a hook went, or print the summary.
    type: str
    required: true
    choices: [open, round, turn, hook, report]
  error:
    description: Why the hook failed on this host.
    type: str
"""

EXAMPLES = r"""
- name: Open a drain
  quorate.cluster._job:
    job: drain
    phase: open
  run_once: true
"""
