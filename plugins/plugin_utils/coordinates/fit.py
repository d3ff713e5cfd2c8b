"""From round trips to coordinates in Consul's shape."""

from __future__ import annotations

import importlib
import itertools
from collections.abc import Collection, Iterator
from types import ModuleType

from ...module_utils.errors import MissingLibrary
from ..fleet.coordinate_entries import Coordinate, Entry
from .samples import Links, by_node

# Serf's limits
LEAST_HEIGHT = 0.00001
WORST_ERROR = 1.5


def embedding() -> ModuleType:
    """Imported late, so that reading coordinates needs no numpy."""
    try:
        return importlib.import_module(".embedding", __package__)
    except ImportError as error:
        raise MissingLibrary("numpy", "Fitting coordinates", "run `pip install numpy` on the controller") from error


def fit(links: Links, taken_segments: Collection[str] = ()) -> list[Entry]:
    """By name. A node with no round trip gets no entry, and each island a segment, so no distance is made up."""
    solver = embedding()
    islands = links.islands()
    if not islands:
        return []
    segments = {
        node: segment for island, segment in zip(islands, _segments(taken_segments), strict=False) for node in island
    }
    number = {node: index for index, node in enumerate(segments)}
    ends = [(number[a], number[b]) for a, b in links.rtts]
    solved = solver.embed([len(island) for island in islands], ends, list(links.rtts.values()))
    cut_off = by_node(links.unreachable)
    entries = (
        Entry(node, segments[node], _coordinate(*found), frozenset(cut_off.get(node, ())))
        for node, found in zip(segments, solved, strict=True)
    )
    return sorted(entries, key=lambda entry: entry.node)


def _segments(taken: Collection[str]) -> Iterator[str]:
    names = itertools.chain([""], (f"fit-{number}" for number in itertools.count(2)))
    return (name for name in names if name not in taken)


def _coordinate(point_ms: list[float], height_ms: float, error: float) -> Coordinate:
    height = max(_seconds(height_ms), LEAST_HEIGHT)
    return Coordinate(
        vec=tuple(map(_seconds, point_ms)),
        error=round(min(error, WORST_ERROR), 4),
        adjustment=_seconds(height_ms - height * 1000),  # gives back what the floor added
        height=height,
    )


def _seconds(ms: float) -> float:
    return round(ms / 1000, 9) + 0.0  # never -0.0
