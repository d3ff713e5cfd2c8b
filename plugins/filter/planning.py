# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The planners as filters. Each is documented in the .yml file of its name."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..plugin_utils.compat.boundary import as_filter
from ..plugin_utils.planning import api


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A large fleet is millions of objects that all live to the end; to scan them often takes a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {planner.__name__: _collecting_seldom()(as_filter(planner)) for planner in api.PLANNERS}
