"""Simulated annealing over the set of moves that a budget allows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from random import Random
from typing import TypeVar

from ...fleet.resources import holds
from ..rules.allocation import Allocation
from .load import Block, Load, harms_no_preference

_TRIALS_FOR_EACH_CHOICE = 40  # of a move of the budget, a block and a target
_TRIALS_AMONG_FEW, _TRIALS_AMONG_MANY = 360_000, 15_000
_FEW_ON_A_HOST = 12
_ROUND_FOR_EACH_MOVE = 5_000
_HOT, _COLD = 0.2, 0.008  # as parts of what an average move gains

Change = list[tuple[Block, int]]
_T = TypeVar("_T")


def anneal(allocation: Allocation, hosts: list[int], reached: dict[Block, int], budget: int) -> dict[Block, int]:
    """Starts from the hosts in `reached`, and returns the best moves found. The allocation is left as it was."""
    annealing = _Annealing(allocation, hosts, list(reached), budget)
    best = annealing.run([(block, host) for block, host in reached.items() if host != block.host])
    allocation.arrange({guest: host for block, host in annealing.origin.items() for guest in block.guests})
    return best


class _Annealing:
    def __init__(self, allocation: Allocation, hosts: list[int], blocks: list[Block], budget: int) -> None:
        self.allocation, self.blocks, self.budget = allocation, blocks, budget
        self.targets = [host for host in hosts if host not in allocation.closed]
        self.origin = {block: block.host for block in blocks}
        self.from_host: dict[int, list[Block]] = {}
        for block in blocks:
            self.from_host.setdefault(block.host, []).append(block)
        self.load = Load(allocation, hosts)
        self.moved: list[Block] = []
        self.spent = 0
        self.random = Random(0)

    def run(self, start: Change) -> dict[Block, int]:
        load, before = self.load, self.load.unevenness()
        for block, host in start:
            load.shift(block.size, block.host, host)
            self._put(block, host)
        least = now = load.unevenness()
        best = {block: block.host for block in self.moved}
        for heat in self._temperatures((before - now) / self.budget) if start else ():
            change = self._propose()
            if change and self._try(change, now - heat * math.log(1 - self.random.random())):
                now = load.unevenness()
                if now < least - 1e-12:
                    least, best = now, {block: block.host for block in self.moved}
        return best

    def _temperatures(self, scale: float) -> Iterator[float]:
        """A small budget freezes early into one set or another, so it is heated and cooled several times."""
        trials = self._trials()
        length = trials // max(1, trials // (_ROUND_FOR_EACH_MOVE * self.budget))
        return (scale * _HOT * (_COLD / _HOT) ** (trial % length / length) for trial in range(trials))

    def _trials(self) -> int:
        """A few large guests fit together in few ways. Among many, single moves come close to the best set already."""
        coarseness = min(1.0, _FEW_ON_A_HOST * len(self.from_host) / len(self.blocks))
        most = max(_TRIALS_AMONG_MANY, int(_TRIALS_AMONG_FEW * coarseness**4))
        return min(most, _TRIALS_FOR_EACH_CHOICE * self.budget * len(self.blocks) * len(self.targets))

    def _propose(self) -> Change:
        """Send a moved block elsewhere, exchange the targets of two, or move another in its stead."""
        pick, kind = self._pick, self.random.random()
        if not self.moved or (self.spent < self.budget and kind < 0.3):
            return [(pick(self.blocks), pick(self.targets))]
        block = pick(self.moved)
        if kind < 0.1:
            return [(block, pick(self.targets))]
        if kind < 0.3:
            other = pick(self.moved)
            return [(block, other.host), (other, block.host)] if other is not block else []
        other = pick(self.from_host[self.origin[block]] if kind < 0.6 else self.blocks)
        target = block.host if self.random.random() < 0.7 else pick(self.targets)
        return [(block, self.origin[block]), (other, target)] if other is not block else []

    def _pick(self, among: list[_T]) -> _T:
        return among[int(self.random.random() * len(among))]

    def _try(self, change: Change, limit: float) -> bool:
        load, spent = self.load, self.spent
        for block, host in change:
            if host == block.host or (host not in block.hosts and host != self.origin[block]):
                return False
            spent += len(block.guests) * ((host != self.origin[block]) - (block.host != self.origin[block]))
        if spent > self.budget:
            return False
        undo = [(block, block.host) for block, __ in change]
        for block, host in change:
            load.shift(block.size, block.host, host)
        if load.unevenness() <= limit and self._carry_out(change, undo):
            return True
        for (block, host), (__, source) in zip(change, undo, strict=True):
            load.shift(block.size, host, source)
        return False

    def _carry_out(self, change: Change, undo: Change) -> bool:
        for block, host in change:
            if not self._admits(block, host):
                break
            self._put(block, host)
        else:
            return True
        for block, host in undo:
            self._put(block, host)
        return False

    def _admits(self, block: Block, host: int) -> bool:
        """A move that harms no preference breaks no group either."""
        return holds(self.allocation.free[host], block.size) and harms_no_preference(self.allocation, block, host)

    def _put(self, block: Block, host: int) -> None:
        was_moved, is_moved = block.host != self.origin[block], host != self.origin[block]
        self.allocation.arrange(dict.fromkeys(block.guests, host))
        self.spent += len(block.guests) * (is_moved - was_moved)
        if is_moved != was_moved:
            (self.moved.append if is_moved else self.moved.remove)(block)
