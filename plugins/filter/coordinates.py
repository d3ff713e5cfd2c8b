# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The filters for network coordinates. Each is documented in the .yml file of its name."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.compat.boundary import as_filter
from ..plugin_utils.coordinates.fit import fit
from ..plugin_utils.coordinates.samples import links_of, read_samples
from ..plugin_utils.fleet.coordinate_entries import EntryJson, read_name
from ..plugin_utils.fleet.distance import Map


@as_filter
def fit_coordinates(samples: Any, /) -> list[EntryJson]:
    return [entry.plain() for entry in fit(links_of(read_samples(samples)))]


@as_filter
def rtt(coordinates: Any, /, a: Any, b: Any) -> float:
    return Map(coordinates).estimate_ms(read_name(a, "rtt.a"), read_name(b, "rtt.b"))


@as_filter
def nearest(coordinates: Any, /, origin: Any) -> list[str]:
    return Map(coordinates).nearest(read_name(origin, "nearest.origin"))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"fit_coordinates": fit_coordinates, "rtt": rtt, "nearest": nearest}
