#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _ledger_copy
short_description: Private; use the role ledger_copy
version_added: 1.0.0
author: Quorate maintainers (!UNKNOWN)
description:
  - Copies a ledger as the variables of the role C(quorate.cluster.ledger_copy) say. It may change in any release.
"""

EXAMPLES = r"""
- name: Copy the ledger
  quorate.cluster._ledger_copy:
"""

RETURN = r"""
artifact:
  description: The value for the artifact C(quorate).
  type: dict
  returned: always
"""
