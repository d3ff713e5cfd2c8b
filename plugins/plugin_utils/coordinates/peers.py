"""Which peers each host probes: first some picked by chance, mostly far; then those that a first fit puts nearest."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Sequence

from .fit import embedding, fit
from .samples import Sample, links_of

CANDIDATES = 4  # for each peer of the bound, as some of the nearest are probed already


def lot(*parts: object) -> bytes:
    """An order by chance that is the same in every run."""
    return hashlib.sha256(repr(parts).encode()).digest()


def far_peers(hosts: Collection[str], bound: int) -> dict[str, list[str]]:
    """All peers if the bound allows it, else half the bound. Each host is probed as often as it probes."""
    ring = sorted(hosts, key=lot)
    offsets = list(range(1, len(ring)))
    if len(offsets) > bound:
        # 1 connects all; up to half the ring, no two offsets give the same pairs.
        offsets = [1, *sorted(range(2, (len(ring) + 1) // 2), key=lot)][: math.ceil(bound / 2)]
    return {host: [ring[(place + offset) % len(ring)] for offset in offsets] for place, host in enumerate(ring)}


def near_peers(probers: Collection[str], samples: Sequence[Sample], bound: int) -> dict[str, list[str]]:
    """Pairs that were not probed yet, until a host has probed `bound` peers. None is the target of more than that."""
    used = Counter(sample.source for sample in samples)
    probed = {sample.pair for sample in samples}
    nodes = {node for pair in probed for node in pair}
    if len(probed) == math.comb(len(nodes), 2):
        return {}
    islands: dict[str, list[tuple[str, Sequence[float], float]]] = {}
    for entry in fit(links_of(samples)):
        if point := entry.coordinate:
            islands.setdefault(entry.segment, []).append((entry.node, point.vec, point.height))
    peers: dict[str, list[str]] = {}
    load: Counter[str] = Counter()
    for island in islands.values():
        names, vectors, heights = zip(*island, strict=True)
        for host, nearest in zip(names, embedding().closest(vectors, heights, CANDIDATES * bound), strict=True):
            for peer in (names[number] for number in nearest if host in probers):
                pair = Sample(host, peer, None).pair
                if peer != host and pair not in probed and used[host] < bound and load[peer] < bound:
                    peers.setdefault(host, []).append(peer)
                    probed.add(pair)
                    used[host] += 1
                    load[peer] += 1
    return peers
