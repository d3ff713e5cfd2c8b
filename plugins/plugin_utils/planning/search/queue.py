"""Hosts in the order of a strategy, kept in step with the allocation at a logarithmic cost for each change."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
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
    queues: dict[Hashable, Queue] = allocation.queues
    key = hosts, strategy.shape(size)
    if (queue := queues.get(key)) is None:
        if len(queues) >= _MOST_QUEUES:
            del queues[next(iter(queues))]
        queue = queues[key] = Queue(allocation, hosts, strategy.ranking(size))
    return queue


class Queue:
    """A host that is too full for one size is set aside until a size comes that it may hold."""

    def __init__(self, allocation: Allocation, hosts: HostSet, rank: Rank) -> None:
        # The allocation holds its queues. In a cycle, it and all its guests would be left to the garbage collector.
        self._allocation: Allocation = weakref.proxy(allocation)
        self._free, self._closed, self._changes = allocation.free, allocation.closed, allocation.changes
        self._hosts, self._rank = hosts, rank
        self._rebuild()

    def first(self, size: Size, accept: Callable[[int], bool] | None = None) -> int:
        """The best open host with room that `accept` takes, or NOWHERE."""
        self._catch_up()
        if size != self._size:
            self._recall(size)
        heap, current, free, closed = self._heap, self._current, self._free, self._closed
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
        self._seen = len(self._changes)

    def _catch_up(self) -> None:
        changes, heap, current = self._changes, self._heap, self._current
        behind = len(changes) - self._seen
        if behind == 1 and heap and heap[0][1] == (host := changes[-1]):  # the usual case: its first host was taken
            entry = current[host] = self._rank(host), host
            heapreplace(heap, entry)
        elif behind > 16 * len(current) or len(heap) > 4 * len(current):
            self._rebuild()
        else:
            for host in current.keys() & changes[self._seen :]:
                entry = current[host] = self._rank(host), host
                heappush(heap, entry)
        self._seen = len(changes)

    def _recall(self, size: Size) -> None:
        self._size, self._needs = size, used(size)
        for aside, amount in zip(self._aside, size, strict=True):
            while aside and -aside[0][0] >= amount:
                heappush(self._heap, heappop(aside)[1])
