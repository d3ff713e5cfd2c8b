# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The filter that tallies votes for a master. It is documented in master_votes.yml."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.compat.boundary import as_filter
from ..plugin_utils.master.election.verdict import master_votes


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"master_votes": as_filter(master_votes)}
