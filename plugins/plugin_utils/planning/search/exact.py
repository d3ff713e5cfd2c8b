"""Branch and bound over a few guests: the best arrangement there is, if the effort lasts."""

from __future__ import annotations

from ...fleet.resources import holds
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, shortfall
from ..rules.preferences import present_penalty
from .choice import Chooser
from .greedy import hardest_first


def is_left_out(guest: Guest) -> bool:
    return guest.host in (NOWHERE, guest.origin)


def optimise(chooser: Chooser, guests: list[Guest], hosts: list[int], effort: Effort) -> None:
    """Rearrange the guests over the hosts, if that leaves fewer out or has less penalty."""
    _Search(chooser, guests, hosts, effort).run()


class _Search:
    def __init__(self, chooser: Chooser, guests: list[Guest], hosts: list[int], effort: Effort) -> None:
        self.allocation: Allocation = chooser.allocation
        self.chooser, self.hosts, self.effort = chooser, hosts, effort
        self.guests = sorted(hardest_first(self.allocation, guests), key=lambda guest: -guest.instance.priority)
        self.kinds = [guest.kind() for guest in self.guests]
        self.best = {guest: guest.host for guest in guests}
        placed = [guest for guest in guests if not is_left_out(guest)]
        self.least = shortfall(filter(is_left_out, guests)), present_penalty(self.allocation, placed)
        # Where a guest that stays stood, it may stay, even if that host is overfull.
        self.floor = {guest.origin: self.allocation.free[guest.origin] for guest in guests if guest.origin != NOWHERE}

    def run(self) -> None:
        for guest in self.guests:
            self.allocation.lift(guest)
        self._extend(0, [], 0, frozenset())
        self.allocation.arrange(self.best)

    def _extend(self, depth: int, left_out: list[int], total: int, barred: frozenset[int]) -> None:
        """`barred` holds the hosts already tried for an earlier guest of the same kind."""
        if (left_out, total) >= self.least:
            return
        if depth == len(self.guests):
            self.least, self.best = (left_out, total), {guest: guest.host for guest in self.guests}
            return
        if not self.effort.spend(len(self.hosts) + 4):
            return
        guest = self.guests[depth]
        twin_follows = self.kinds[depth + 1 : depth + 2] == [self.kinds[depth]]
        for cost, __, host in sorted(self.chooser.ranked(guest, [h for h in self.hosts if h not in barred])):
            if (left_out, total + cost) >= self.least or self.effort.spent:
                break
            self.allocation.put(guest, host)
            self._extend(depth + 1, left_out, total + cost, barred if twin_follows else frozenset())
            self.allocation.lift(guest)
            barred |= {host}
        if guest.origin == NOWHERE or self._may_stay(guest):
            self.allocation.arrange({guest: guest.origin})
            self._extend(
                depth + 1, [*left_out, guest.instance.priority], total, barred if twin_follows else frozenset()
            )
            self.allocation.lift(guest)

    def _may_stay(self, guest: Guest) -> bool:
        host = guest.origin
        room = holds(self.allocation.free[host], guest.size) or min(self.floor[host]) < 0
        return room and all(not usage.counts(host) or usage.admits(guest, host) for usage in guest.usages)
