"""A complete search, host by host. It is strong where a few large guests must fill each host almost exactly.

The room beyond what the batch needs is all that may be wasted, so most ways to fill a host are ruled out at once.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...fleet.resources import MEMORY, VCPUS, Size, holds, minus
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from .choice import may_take

_THRIFT = (1, 2, 4, None)  # how many even shares of the slack one host may waste, in each attempt


def complete(allocation: Allocation, guests: list[Guest], units: int) -> bool | None:
    """Place all the lifted guests. False if that is impossible, None if the effort ran out; then all are lifted."""
    hosts = sorted(
        set().union(*{guest.allowed for guest in guests}) - allocation.closed, key=lambda h: (allocation.free[h], h)
    )
    guests = sorted(guests, key=lambda guest: (-guest.size[MEMORY], -guest.size[VCPUS], guest.name))
    for shares in _THRIFT:
        effort = Effort(units // len(_THRIFT))
        if _fill_next(allocation, hosts, guests, shares or len(hosts), effort):
            return True
    return None if effort.spent else False


def _fill_next(allocation: Allocation, hosts: list[int], guests: list[Guest], shares: int, effort: Effort) -> bool:
    if not guests or not hosts:
        return not guests
    room, need = allocation.room_on(hosts), allocation.total(guests)
    if not holds(room, need) or not effort.spend(20 + 2 * len(guests)):
        return False
    host, part = hosts[0], min(shares, len(hosts))
    waste = tuple(-(-(there - asked) * part // len(hosts)) for there, asked in zip(room, need, strict=True))
    usable = [guest for guest in guests if may_take(allocation, guest, host)]
    # Among hosts that are all alike, the first guest may as well go to this one.
    forced = usable[:1] if allocation.free[host] == allocation.free[hosts[-1]] and _are_plain(guests, hosts) else []
    start = minus(allocation.room_on([host]), allocation.total(forced))
    for chosen in _fillings(usable, len(forced), start, waste, effort):
        placed = []
        for guest in (*forced, *chosen):
            if not allocation.groups_admit(guest, host):
                break
            allocation.put(guest, host)
            placed.append(guest)
        else:
            if _fill_next(allocation, hosts[1:], [guest for guest in guests if guest not in placed], shares, effort):
                return True
        effort.spend(10)
        for guest in placed:
            allocation.lift(guest)
    return False


def _are_plain(guests: list[Guest], hosts: list[int]) -> bool:
    return not any(
        g.origin in hosts or any(t.binds for t in g.usages) or not g.allowed.issuperset(hosts) for g in guests
    )


def _fillings(guests: list[Guest], first: int, room: Size, waste: Size, effort: Effort) -> Iterator[list[Guest]]:
    """The sets of guests from `first` on that fit the room, and leave no more of it than `waste`."""
    if not effort.spend(2 + (len(guests) - first) // 6):
        return
    least_memory = guests[-1].size[MEMORY] if guests else 0
    for position in range(first, len(guests)):
        size = guests[position].size
        memory = room[MEMORY] - size[MEMORY]
        if memory < 0 or waste[MEMORY] < memory < least_memory or not holds(room, size):
            continue
        if (
            position == first
            or size != guests[position - 1].size
            or guests[position].kind() != guests[position - 1].kind()
        ):
            for rest in _fillings(guests, position + 1, minus(room, size), waste, effort):
                yield [guests[position], *rest]
    if holds(waste, room):
        yield []
