#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _vote
short_description: Ask a voter for the status job (private)
description:
  - Private to the roles of this collection. Use M(quorate.cluster.master_vote_info) in your own plays.
author: Quorate maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Ask each voter who is master
  quorate.cluster._vote:
"""
