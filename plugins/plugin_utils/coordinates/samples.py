"""Measured round trips, and what they say of each pair of nodes."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from ..fleet.coordinate_entries import read_list, read_name

MAX_SAMPLES = 2_000_000
LONGEST_MS = 10_000  # Serf refuses a longer one too
SHORTEST_MS = 0.001  # errors are relative, so no round trip may be zero

_KEYS = ("source", "target", "rtt_ms", "error")
_KEY_SET = frozenset(_KEYS)

Pair = tuple[str, str]


class Sample(NamedTuple):
    source: str
    target: str
    rtt_ms: float | None  # None: the probe failed

    @property
    def pair(self) -> Pair:
        return (self.source, self.target) if self.source < self.target else (self.target, self.source)


@dataclass(frozen=True)
class Links:
    """Both are sorted, so that nothing depends on the order of the samples."""

    rtts: dict[Pair, float]
    unreachable: list[Pair]  # probed, and never with success in either direction

    def islands(self) -> list[list[str]]:
        """The sets of nodes that round trips connect, largest first."""
        neighbours = by_node(self.rtts)
        islands = []
        seen: set[str] = set()
        for first in neighbours:
            if first not in seen:
                island = [first]
                seen.add(first)
                for node in island:
                    island += (fresh := [peer for peer in neighbours[node] if peer not in seen])
                    seen.update(fresh)
                islands.append(sorted(island))
        return sorted(islands, key=lambda island: (-len(island), island[0]))


def by_node(pairs: Iterable[Pair]) -> dict[str, list[str]]:
    partners = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    return dict(partners)


def links_of(samples: Iterable[Sample]) -> Links:
    """A pair counts once, by its median. Of two middle values the lower one, since a disturbance only adds time."""
    measured: dict[Pair, list[float]] = {}
    for sample in samples:
        if sample.source != sample.target:
            rtts = measured.setdefault(sample.pair, [])
            if sample.rtt_ms is not None:
                rtts.append(sample.rtt_ms)
    pairs = sorted(measured)
    return Links(
        {pair: max(statistics.median_low(measured[pair]), SHORTEST_MS) for pair in pairs if measured[pair]},
        [pair for pair in pairs if not measured[pair]],
    )


def read_samples(data: Any, path: str = "samples") -> list[Sample]:
    items = read_list(data, path, "{source, target, rtt_ms}")
    if len(items) > MAX_SAMPLES:
        raise InputError(path, f"{len(items):,} are more than {MAX_SAMPLES:,}; 16 for each node are enough")
    return [_read_sample(item, f"{path}[{index}]") for index, item in enumerate(items) if not values.is_empty(item)]


def _read_sample(item: Any, path: str) -> Sample:
    if not isinstance(item, Mapping):
        fix = "pass the list through flatten" if isinstance(item, list) else "write {source, target, rtt_ms}"
        raise InputError(path, f"{values.shown(item)} is not a sample; {fix}")
    if not _KEY_SET.issuperset(item):
        values.keys(item, path, _KEYS)
    if "rtt_ms" not in item:
        raise InputError(path, "has no rtt_ms; give milliseconds, or null for a probe that failed")
    source, target = (read_name(item.get(key), f"{path}.{key}") for key in ("source", "target"))
    return Sample(source, target, _read_rtt(item["rtt_ms"], f"{path}.rtt_ms"))


def _read_rtt(value: Any, path: str) -> float | None:
    if values.is_empty(value):
        return None
    try:
        rtt = float(value.strip().lower().removesuffix("ms") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        rtt = math.nan
    if isinstance(value, bool) or not 0 <= rtt <= LONGEST_MS:
        raise InputError(
            path,
            f"{values.shown(value)} is not a round trip; "
            f"write milliseconds from 0 to {LONGEST_MS}, or null for a probe that failed",
        )
    return rtt
