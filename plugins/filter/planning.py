# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The planners as filters. Each is documented in the .yml file of its name."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.planning import api
from ..plugin_utils.runtime.boundary import as_filter


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {planner.__name__: as_filter(planner) for planner in api.PLANNERS}
