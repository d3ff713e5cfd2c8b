"""How hosts are ranked when rules and preferences leave a choice. A lower rank is better."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from operator import mul
from typing import Protocol

from ...fleet.resources import MEMORY, UNLIMITED, VCPUS, Size
from ..rules.allocation import Allocation
from ..rules.guest import Guest

Rank = Callable[[int], float]


class Strategy(Protocol):
    def shape(self, size: Size) -> Hashable:
        """Sizes of one shape rank the hosts alike, and so share a queue."""

    def ranking(self, size: Size) -> Rank: ...


class ByLoad:
    """`spread` and `pack`: by the share of vCPUs and memory in use, once a typical guest of the batch has come."""

    def __init__(self, allocation: Allocation, guests: list[Guest], name: str) -> None:
        asked = allocation.total(guests)
        count = max(1, len(guests))
        # Rounded to a power of four, so that like batches share their queues.
        vcpus, memory = (
            4 ** (max(0, (total // count).bit_length() - 1) // 2) for total in (asked[VCPUS], asked[MEMORY])
        )
        self._shape = name, vcpus, memory
        free, usable, sign = allocation.free, allocation.usable, 0.5 if name == "pack" else -0.5

        def rank(host: int) -> float:
            room, whole = free[host], usable[host]
            return sign * ((room[VCPUS] - vcpus) / (whole[VCPUS] or 1) + (room[MEMORY] - memory) / (whole[MEMORY] or 1))

        self._rank = rank

    def shape(self, size: Size) -> Hashable:
        return self._shape

    def ranking(self, size: Size) -> Rank:
        return self._rank


class ByFit:
    """For tight fleets: the host whose room has the guest's proportions, so that no resource is stranded."""

    def __init__(self, allocation: Allocation, guests: list[Guest]) -> None:
        self._allocation = allocation
        self._shapes: dict[Size, tuple[int, ...]] = {}
        supply = allocation.open_room()
        pressure = [asked / max(1, there) for asked, there in zip(allocation.total(guests), supply, strict=True)]
        # A resource that is plentiful must not steer the choice.
        self._scale = tuple(
            (share / (max(pressure) or 1)) ** 4 / there if 0 < there < UNLIMITED else 0.0
            for share, there in zip(pressure, supply, strict=True)
        )

    def shape(self, size: Size) -> Hashable:
        return self._scale, self._direction(size)

    def ranking(self, size: Size) -> Rank:
        free, scale, direction = self._allocation.free, self._scale, self._direction(size)

        def rank(host: int) -> float:
            room = list(map(mul, free[host], scale))
            return -sum(map(mul, room, direction)) / (math.hypot(*room) or 1)

        return rank

    def _direction(self, size: Size) -> tuple[int, ...]:
        if size not in self._shapes:
            scaled = [amount * scale for amount, scale in zip(size, self._scale, strict=True)]
            self._shapes[size] = tuple(round(24 * part / (sum(scaled) or 1)) for part in scaled)
        return self._shapes[size]
