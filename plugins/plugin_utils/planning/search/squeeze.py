"""Fits in one more guest by overfilling a host, and passing the overflow on by moves and swaps until none is left.

That gathers room which is scattered in pieces too small for any guest. An overflow that no swap lessens gets dearer,
until it pays to push it to another host.
"""

from __future__ import annotations

from collections.abc import Container
from random import Random

from ...fleet.model import Size
from ..effort import Effort
from ..rules.allocation import Allocation, holds
from ..rules.guest import NOWHERE, Guest

_PARTNERS = 6  # hosts with which a swap is sought in one round
_NOTHING = (0, 0, 0)


class Squeeze:
    """Only guests in `movable` move. Every rule but capacity holds all along."""

    def __init__(self, allocation: Allocation, movable: Container[Guest], random: Random, effort: Effort) -> None:
        self.allocation, self.movable, self.random, self.effort = allocation, movable, random, effort
        self.price: dict[int, list[float]] = {}
        self.before: dict[Guest, int] = {}
        self.overfull: list[int] = []

    def run(self, guest: Guest, rounds: int) -> bool:
        """On failure nobody has moved."""
        allocation = self.allocation
        hosts = [host for host in self._sample(guest, 8 * _PARTNERS) if self._may_go(guest, host)]
        if not hosts:
            return False
        self._put(
            guest, min(hosts, key=lambda host: self._cost(host, _NOTHING, guest.size) * (1 + self.random.random()))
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

    def _cost(self, host: int, leaves: Size, comes: Size) -> float:
        room, price = self.allocation.free[host], self.price.get(host) or self.allocation.scaled((1, 1, 1))
        vcpus, memory = comes[0] - leaves[0] - room[0], comes[1] - leaves[1] - room[1]
        disk = comes[2] - leaves[2] - room[2]
        return (vcpus > 0 and vcpus * price[0]) + (memory > 0 and memory * price[1]) + (disk > 0 and disk * price[2])

    def _choices(self, host: int) -> list[Guest]:
        """One guest of each size."""
        guests = [guest for guest in self.allocation.on(host) if guest in self.movable]
        self.random.shuffle(guests)
        return list({guest.size: guest for guest in guests}.values())

    def _relieve(self, host: int) -> None:
        ours, cost = self._choices(host), self._cost
        swaps: list[tuple[float, int, Guest, Guest | None, int]] = []
        present = cost(host, _NOTHING, _NOTHING)
        for partner in self._sample(self.random.choice(ours), _PARTNERS) if ours else ():
            if partner == host or partner in self.allocation.closed:
                continue
            theirs, there = [None, *self._choices(partner)], cost(partner, _NOTHING, _NOTHING)
            self.effort.spend(8 + len(ours) * len(theirs) // 2)
            for other in theirs:
                comes = other.size if other else _NOTHING
                for guest in ours:
                    gain = present - cost(host, guest.size, comes)
                    if gain > 0 and (gain := gain + there - cost(partner, comes, guest.size)) > 1e-12:
                        swaps.append((-gain, len(swaps), guest, other, partner))
        self.effort.spend(8)
        if not any(self._swap(guest, other, partner) for __, __, guest, other, partner in sorted(swaps)):
            price = self.price.setdefault(host, list(self.allocation.scaled((1, 1, 1))))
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
        """A disk that was overfull before the search is no concern of those who use none."""
        room = self.allocation.free[host]
        if room[0] < 0 or room[1] < 0:
            return True
        return room[2] < 0 and any(guest.size[2] for guest in self.allocation.residents[host] if guest in self.movable)
