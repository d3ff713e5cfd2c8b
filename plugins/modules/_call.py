#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _call
short_description: Make a job's calls to a host (private)
description:
  - Private to the roles of this collection. Its options and results may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  delegate:
    description: The host to which the task is delegated.
    type: str
"""

EXAMPLES = r"""
- name: Work on the hosts
  quorate.cluster._call:
"""
