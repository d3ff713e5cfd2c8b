# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The filters for a status of roles and members. Each is documented in the .yml file of its name."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.compat.boundary import as_filter
from ..plugin_utils.status.compaction import compact_in_place
from ..plugin_utils.status.layout import Layout
from ..plugin_utils.status.rollup import roll_up


@as_filter  # which hands over a copy
def compact_status(status: Any, /, **options: Any) -> Any:
    compact_in_place(status, Layout(**options))
    return status


@as_filter
def status_rollup(status: Any, /, *, roles: Any = None, members: Any = None) -> dict[str, bool]:
    return roll_up(status, Layout(roles=roles, members=members))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"compact_status": compact_status, "status_rollup": status_rollup}
