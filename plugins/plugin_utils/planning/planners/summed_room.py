"""Free room, summed over hosts. Where the sum is too small, no search can succeed."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ...fleet.resources import Size
from ..rules.allocation import Allocation
from ..rules.guest import Guest


class SummedRoom:
    """Where all sizes are multiples of 2 GiB, an odd GiB on a host is of no use, and is left out."""

    def __init__(self, allocation: Allocation, newcomers: Iterable[Guest] = ()) -> None:
        self._allocation = allocation
        sizes = {guest.size for guest in (*allocation.guests.values(), *newcomers)}
        self._grains = [math.gcd(*(size[r] for size in sizes)) or 1 for r in range(len(allocation.nothing))]

    def of(self, hosts: Iterable[int]) -> Size:
        rooms = [self._allocation.free[host] for host in hosts]
        return tuple(sum(max(0, room[r]) // grain * grain for room in rooms) for r, grain in enumerate(self._grains))
