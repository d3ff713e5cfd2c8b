"""How well coordinates match round trips."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from ..fleet.coordinate_entries import Entry
from ..fleet.distance import distance_ms
from .fit import fit
from .peers import lot
from .samples import Links, Pair

HELD_OUT = 0.1
# Two fits that differ by less than either of these are alike.
JITTER = 0.1
JITTER_MS = 0.1


class FitError(TypedDict):
    """Relative to the measured round trips."""

    pairs: int
    median: float
    p90: float


def error_on(entries: Sequence[Entry], rtts: Mapping[Pair, float]) -> FitError | None:
    errors = sorted(abs(found / rtt - 1) for found, rtt in zip(_estimates(entries, rtts), rtts.values(), strict=True))
    if not errors:
        return None
    p90 = errors[math.ceil(0.9 * len(errors)) - 1]
    return {"pairs": len(errors), "median": round(statistics.median(errors), 4), "p90": round(p90, 4)}


def held_out_error(links: Links) -> FitError | None:
    """Of a fit without a tenth of the pairs, on those pairs. None if no pair can be spared."""
    held = hold_out(links)
    if not held:
        return None
    return error_on(fit(Links({pair: rtt for pair, rtt in links.rtts.items() if pair not in held}, [])), held)


def hold_out(links: Links) -> dict[Pair, float]:
    """Never a pair of a spanning forest, so what is left still connects each island."""
    parent: dict[str, str] = {}

    def root(node: str) -> str:
        while (above := parent.get(node, node)) != node:
            parent[node] = parent.get(above, above)
            node = above
        return node

    spare = []
    for a, b in sorted(links.rtts, key=lot):
        if root(a) == root(b):
            spare.append((a, b))
        else:
            parent[root(a)] = root(b)
    return {pair: links.rtts[pair] for pair in spare[-math.ceil(HELD_OUT * len(links.rtts)) :]}


def alike(earlier: Sequence[Entry], fitted: Sequence[Entry], links: Links) -> bool:
    """Whether a new fit says nothing new, so that a run on a network that has not changed writes nothing."""

    def outline(entries: Sequence[Entry]) -> set[tuple[object, ...]]:
        return {(entry.node, entry.segment, entry.unreachable, bool(entry.coordinate)) for entry in entries}

    return outline(earlier) == outline(fitted) and all(
        math.isclose(old, new, rel_tol=JITTER, abs_tol=JITTER_MS)
        for old, new in zip(_estimates(earlier, links.rtts), _estimates(fitted, links.rtts), strict=True)
    )


def _estimates(entries: Sequence[Entry], pairs: Mapping[Pair, float]) -> Iterator[float]:
    points = {entry.node: entry.coordinate for entry in entries if entry.coordinate}
    return (distance_ms(points[a], points[b]) for a, b in pairs)
