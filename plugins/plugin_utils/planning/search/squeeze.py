"""Fits in one more guest by overfilling a host, and passing the overflow on by moves and swaps until none is left.

That gathers room which is scattered in pieces too small for any guest. An overflow that no swap lessens gets dearer,
until it pays to push it to another host.
"""

from __future__ import annotations

from collections.abc import Container
from random import Random

from ...fleet.resources import Size, holds, plus, used
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest

_PARTNERS = 6  # hosts with which a swap is sought in one round


class Squeeze:
    """Only guests in `movable` move. Every rule but capacity holds all along."""

    def __init__(self, allocation: Allocation, movable: Container[Guest], random: Random, effort: Effort) -> None:
        self.allocation, self.movable, self.random, self.effort = allocation, movable, random, effort
        self.price: dict[int, list[float]] = {}
        self.before: dict[Guest, int] = {}
        self.overfull: list[int] = []
        self.resources = range(len(allocation.nothing))

    def run(self, guest: Guest, rounds: int) -> bool:
        """On failure nobody has moved."""
        allocation = self.allocation
        hosts = [host for host in self._sample(guest, 8 * _PARTNERS) if self._may_go(guest, host)]
        if not hosts:
            return False
        self._put(
            guest,
            min(
                hosts, key=lambda host: self._cost(host, allocation.free[host], guest.size) * (1 + self.random.random())
            ),
        )
        for __ in range(rounds):
            if not self.overfull or self.effort.spent:
                break
            self._relieve(self.random.choice(self.overfull))
        if self.overfull:
            allocation.arrange(self.before)
        return not self.overfull

    def _sample(self, guest: Guest, count: int) -> list[int]:
        hosts = guest.allowed.ordered
        return self.random.sample(hosts, min(len(hosts), count))

    def _may_go(self, guest: Guest, host: int) -> bool:
        allocation = self.allocation
        if host not in guest.allowed or host in allocation.closed or host == guest.origin:
            return False
        return holds(allocation.usable[host], guest.size) and allocation.groups_admit(guest, host)

    def _cost(self, host: int, room: Size, comes: Size) -> float:
        """Of what would overflow, if that much came into that room."""
        price, cost = self.price.get(host) or self.allocation.unit, 0.0
        for resource in self.resources:
            if comes[resource] > room[resource]:
                cost += (comes[resource] - room[resource]) * price[resource]
        return cost

    def _choices(self, host: int) -> list[Guest]:
        """One guest of each size."""
        guests = [guest for guest in self.allocation.on(host) if guest in self.movable]
        self.random.shuffle(guests)
        return list({guest.size: guest for guest in guests}.values())

    def _relieve(self, host: int) -> None:
        ours, cost, free, nothing = self._choices(host), self._cost, self.allocation.free, self.allocation.nothing
        room_without = [(guest, plus(free[host], guest.size)) for guest in ours]
        swaps: list[tuple[float, int, Guest, Guest | None, int]] = []
        present = cost(host, free[host], nothing)
        for partner in self._sample(self.random.choice(ours), _PARTNERS) if ours else ():
            if partner == host or partner in self.allocation.closed:
                continue
            theirs, there = [None, *self._choices(partner)], cost(partner, free[partner], nothing)
            self.effort.spend(8 + len(ours) * len(theirs) // 2)
            for other in theirs:
                comes = other.size if other else nothing
                their_room = plus(free[partner], comes)
                for guest, room in room_without:
                    gain = present - cost(host, room, comes)
                    if gain > 0 and (gain := gain + there - cost(partner, their_room, guest.size)) > 1e-12:
                        swaps.append((-gain, len(swaps), guest, other, partner))
        self.effort.spend(8)
        if not any(self._swap(guest, other, partner) for __, __, guest, other, partner in sorted(swaps)):
            price = self.price.setdefault(host, list(self.allocation.unit))
            price[:] = [
                old * 1.5 if room < 0 and old < 1e100 else old
                for old, room in zip(price, self.allocation.free[host], strict=True)
            ]

    def _swap(self, guest: Guest, other: Guest | None, partner: int) -> bool:
        allocation, moves = self.allocation, {guest: partner, **({other: guest.host} if other else {})}
        with allocation.without(moves):
            for mover, host in moves.items():
                if not self._may_go(mover, host):
                    return False
                allocation.put(mover, host)
        for mover, host in moves.items():
            self._put(mover, host)
        return True

    def _put(self, guest: Guest, host: int) -> None:
        allocation, source = self.allocation, guest.host
        self.before.setdefault(guest, source)
        allocation.arrange({guest: host})
        touched = dict.fromkeys([*self.overfull, host, source])
        self.overfull = [host for host in touched if host != NOWHERE and self._overflows(host)]

    def _overflows(self, host: int) -> bool:
        """A resource that was overfull before the search is no concern of those who use none."""
        room, residents = self.allocation.free[host], self.allocation.residents[host]
        return min(room) < 0 and any(
            room[resource] < 0 for guest in residents if guest in self.movable for resource, __ in used(guest.size)
        )
