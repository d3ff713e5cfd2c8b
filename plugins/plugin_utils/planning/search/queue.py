"""Hosts in the order of a strategy, kept in step with the allocation at a logarithmic cost for each change."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heapify, heappop, heappush, heapreplace
from itertools import islice

from ...fleet.resources import Size, holds, used
from ..rules.allocation import Allocation
from ..rules.eligibility import HostSet
from ..rules.guest import NOWHERE
from .strategies import Rank, Strategy

Entry = tuple[float, int]

_MOST_QUEUES = 256
_FEW, _MANY = 8, 96


def queue_for(allocation: Allocation, hosts: HostSet, strategy: Strategy, size: Size) -> Queue:
    queues = allocation.indexes.setdefault("queues", {})
    key = hosts, strategy.shape(size)
    if key not in queues:
        if len(queues) >= _MOST_QUEUES:
            del queues[next(iter(queues))]
        queues[key] = Queue(allocation, hosts, strategy.ranking(size))
    return queues[key]


class Queue:
    """A host that is too full for one size is set aside until a size comes that it may hold."""

    def __init__(self, allocation: Allocation, hosts: HostSet, rank: Rank) -> None:
        self._allocation, self._hosts, self._rank = allocation, hosts, rank
        self._rebuild()

    def first(self, size: Size, accept: Callable[[int], bool] | None = None) -> int:
        """The best open host with room that `accept` takes, or NOWHERE."""
        self._catch_up()
        if size != self._size:
            self._recall(size)
        heap, current, free, closed = self._heap, self._current, self._allocation.free, self._allocation.closed
        found, too_full = NOWHERE, 0
        passed: list[Entry] = []
        while heap:
            entry = heap[0]
            host = entry[1]
            room = free[host]
            if current[host] is not entry or host in closed:
                heappop(heap)
            elif not holds(room, size):
                lacking = next(resource for resource, amount in self._needs if amount > room[resource])
                heappush(self._aside[lacking], (-max(0, room[lacking]), heappop(heap)))
                too_full += 1
                # To set nearly all hosts aside, and recall them for the next size, costs more than one look at each.
                if (
                    too_full == _FEW
                    and len(roomy := list(islice(self._allocation.with_room(self._hosts, size), _MANY))) < _MANY
                ):
                    seen = {host for __, host in passed}
                    ranked = sorted((host for host in roomy if host not in seen), key=current.__getitem__)
                    found = next((host for host in ranked if accept is None or accept(host)), NOWHERE)
                    break
            elif accept is None or accept(host):
                found = host
                break
            else:
                passed.append(heappop(heap))
        for entry in passed:
            heappush(heap, entry)
        return found

    def best(self, size: Size, count: int) -> list[int]:
        found: list[int] = []

        def enough(host: int) -> bool:
            found.append(host)
            return len(found) >= count

        self.first(size, enough)
        return found

    def _rebuild(self) -> None:
        self._heap: list[Entry] = [(self._rank(host), host) for host in self._hosts]
        self._current = {entry[1]: entry for entry in self._heap}
        heapify(self._heap)
        self._aside: list[list[tuple[int, Entry]]] = [[] for __ in self._allocation.nothing]
        self._size: Size | None = None
        self._seen = len(self._allocation.changes)

    def _catch_up(self) -> None:
        changes, heap, current = self._allocation.changes, self._heap, self._current
        if len(changes) - self._seen > 16 * len(current) or len(heap) > 4 * len(current):
            self._rebuild()
            return
        for host in set(changes[self._seen :]):
            if host in current:
                entry = current[host] = self._rank(host), host
                if heap and heap[0][1] == host:
                    heapreplace(heap, entry)
                else:
                    heappush(heap, entry)
        self._seen = len(changes)

    def _recall(self, size: Size) -> None:
        self._size, self._needs = size, used(size)
        for aside, amount in zip(self._aside, size, strict=True):
            while aside and -aside[0][0] >= amount:
                heappush(self._heap, heappop(aside)[1])
