#!/usr/bin/python
# Copyright (c) Quorate maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _watch_targets
short_description: Tell the watcher what to probe (private)
description:
  - Private to the playbooks of this collection. Its options and results may change in any release.
author: Quorate maintainers (!UNKNOWN)
options:
  trial:
    description: Also tell which cluster the inventory means, and which hosts let the play before this one log in.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Tell the watcher what to probe
  quorate.cluster._watch_targets:
"""
