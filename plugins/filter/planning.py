# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The planners as filters. Each is documented in the .yml file of its name."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..module_utils.memory import collecting_seldom
from ..plugin_utils.compat.boundary import as_filter
from ..plugin_utils.compat.numerals import as_typed
from ..plugin_utils.fleet import AsTyped
from ..plugin_utils.planning import api


def _for_users(planner: Callable[..., Any]) -> Callable[..., Any]:
    @collecting_seldom()
    @functools.wraps(planner)
    def call(fleet: Any, /, *args: Any, **options: Any) -> Any:
        return planner(AsTyped(fleet), *args, **options)

    return as_filter(call, whole=as_typed)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {planner.__name__: _for_users(planner) for planner in api.PLANNERS}
