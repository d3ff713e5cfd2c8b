#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _job
short_description: Start a job, and tell its role what comes next (private)
description:
  - Private to the roles of this collection. Its options and results may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  job:
    description: The job's name.
    type: str
  phase:
    description: Start the job's process, ask it for the next stage, tell it how a hook went, or print the summary.
    type: str
    required: true
    choices: [start, next, hook, report]
  error:
    description: Why the hook failed on this host.
    type: str
"""

EXAMPLES = r"""
- name: Start a drain
  quorate.cluster._job:
    job: drain
    phase: start
  run_once: true
"""
