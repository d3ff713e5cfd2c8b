"""How unevenly vCPUs and memory are used, and the sets of guests that may move to change that."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...fleet.resources import Size
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from ..rules.mobility import may_give_way, reach
from ..rules.preferences import has_preferences, penalty
from ..steps.room import block_of

# A move is worth its cost if the host that it leaves is still this much fuller than the one it reaches was.
_WORTH = 0.01


@dataclass(eq=False)
class Block:
    """A guest, or those that affinity holds on one host."""

    guests: list[Guest]
    size: Size
    hosts: frozenset[int]

    @property
    def host(self) -> int:
        return self.guests[0].host


def movable_blocks(allocation: Allocation, hosts: list[int]) -> list[Block]:
    blocks, seen = [], set()
    for guest in (guest for host in hosts for guest in allocation.on(host)):
        if guest not in seen:
            guests = [mate for mate in block_of(guest) if mate not in seen]
            seen.update(guests)
            if all(may_give_way(allocation, mate) for mate in guests):
                first, *others = (reach(allocation, mate.instance, mate.host) for mate in guests)
                blocks.append(Block(guests, allocation.total(guests), first.intersection(*others) if others else first))
    return blocks


def harms_no_preference(allocation: Allocation, block: Block, target: int) -> bool:
    if not any(map(has_preferences, block.guests)):
        return True
    source = block.host
    return _put_at_penalty(allocation, block, target) <= _put_at_penalty(allocation, block, source)


def _put_at_penalty(allocation: Allocation, block: Block, host: int) -> int:
    for guest in block.guests:
        allocation.lift(guest)
    total = 0
    for guest in block.guests:
        total += penalty(allocation, guest, host)
        allocation.put(guest, host)
    return total


class Load:
    """Each host's share in use. Unevenness is the sum, over the two resources, of the shares' standard deviations."""

    def __init__(self, allocation: Allocation, hosts: list[int]) -> None:
        self.count = len(hosts)
        self.unit = [[1 / usable[r] if usable[r] else 0.0 for usable in allocation.usable] for r in (0, 1)]
        self.share = [
            [
                (usable[r] - free[r]) * unit
                for usable, free, unit in zip(allocation.usable, allocation.free, self.unit[r], strict=True)
            ]
            for r in (0, 1)
        ]
        self.total = [math.fsum(self.share[r][host] for host in hosts) for r in (0, 1)]
        self.squares = [math.fsum(self.share[r][host] ** 2 for host in hosts) for r in (0, 1)]

    def unevenness(self) -> float:
        return self._deviation(self.total[0], self.squares[0]) + self._deviation(self.total[1], self.squares[1])

    def shift(self, size: Size, source: int, target: int) -> None:
        for r in (0, 1):
            share, off, on = self.share[r], size[r] * self.unit[r][source], size[r] * self.unit[r][target]
            self.total[r] += on - off
            self.squares[r] += on * (2 * share[target] + on) - off * (2 * share[source] - off)
            share[source] -= off
            share[target] += on

    def gain(self, size: Size, source: int, target: int, back: Size = (0, 0)) -> float:
        """By how much the move, with any that comes `back`, would lower the unevenness; 0 if not worth its cost."""
        gain = narrowed = cost = 0.0
        for r in (0, 1):
            share, unit, net = self.share[r], self.unit[r], size[r] - back[r]
            off, on = net * unit[source], net * unit[target]
            total = self.total[r] + on - off
            squares = self.squares[r] + on * (2 * share[target] + on) - off * (2 * share[source] - off)
            before = self.squares[r] - self.total[r] ** 2 / self.count
            after = squares - total * total / self.count
            narrowed += before - after
            cost += (size[r] + back[r]) * (unit[source] + unit[target])
            gain += math.sqrt(max(0.0, before) / self.count) - math.sqrt(max(0.0, after) / self.count)
        return gain if narrowed > _WORTH * cost and gain > 1e-9 else 0.0

    def _deviation(self, total: float, squares: float) -> float:
        return math.sqrt(max(0.0, squares / self.count - (total / self.count) ** 2))
