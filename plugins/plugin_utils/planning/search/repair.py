"""Fits in the guests that the greedy pass left out, by ejecting others of the batch.

A guest that finds no room takes the place of the lightest set that it can eject, and gets heavier. So those that are
hard to place come to stay, and the pool is left with guests that fit the gaps. Whenever that stalls, a
squeeze takes a turn, and then a few hosts are packed anew.
"""

from __future__ import annotations

import itertools
import math
from random import Random

from ...fleet.resources import Size, holds, lack, minus, plus
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, by_name, shortfall
from .choice import Chooser, may_take
from .greedy import fill
from .squeeze import Squeeze
from .strategies import Strategy

_HOSTS_SAMPLED = 24
_MOST_EJECTED = 3
_STALL = 25
_HOSTS_SHAKEN = 3
_SQUEEZE_ROUNDS = 40


def repair(
    allocation: Allocation, placed: list[Guest], pool: list[Guest], strategy: Strategy, effort: Effort
) -> list[Guest]:
    """Leaves the allocation in the best state seen, and returns who is left out there."""
    return _Repair(allocation, placed, pool, strategy, effort).run()


class _Repair:
    def __init__(
        self, allocation: Allocation, placed: list[Guest], pool: list[Guest], strategy: Strategy, effort: Effort
    ) -> None:
        self.allocation, self.pool, self.effort = allocation, list(pool), effort
        self.chooser = Chooser(allocation, strategy)
        self.random = Random(0)
        self.bulk = {guest: allocation.bulk(guest.size) for guest in (*placed, *pool)}
        self.weight = dict(self.bulk)
        self.step = sum(self.bulk.values()) / len(self.bulk)
        self.best, self.least = list(pool), shortfall(pool)
        self.at_best: dict[Guest, int] = {}  # where those who moved since stood in the best state

    def run(self) -> list[Guest]:
        for number in itertools.count(1):
            length = number & -number  # mostly short runs, and now and then a long one: 1, 2, 1, 4, 1, 2, 1, 8
            self._eject_until_stalled(_STALL * length)
            self.allocation.arrange(self.at_best)
            self.at_best.clear()
            self.pool, self.weight = list(self.best), dict(self.bulk)
            while self.pool and not self.effort.spent and self._squeeze_one(_SQUEEZE_ROUNDS * length):
                self.best, self.least = list(self.pool), shortfall(self.pool)
            if not self.best or self.effort.spent:
                break
            self._shake()
        return self.best

    def _eject_until_stalled(self, patience: int) -> None:
        stalled = 0
        while True:
            missing = shortfall(self.pool)
            stalled = 0 if missing < self.least else stalled + 1
            if missing <= self.least:
                self.best, self.least = list(self.pool), missing
                self.at_best.clear()
            if not self.pool or stalled > patience or not self.effort.spend(_HOSTS_SAMPLED + len(self.pool) // 8):
                return
            self._force(self.pool.pop(self.random.randrange(len(self.pool))))

    def _squeeze_one(self, rounds: int) -> bool:
        guest = self.random.choice(self.pool)
        if not Squeeze(self.allocation, self.bulk, self.random, self.effort).run(guest, rounds):
            return False
        self.pool.remove(guest)
        return True

    def _shake(self) -> None:
        """Large guests that strand a resource are too heavy to eject: send one elsewhere, and pack around it anew."""
        allocation, random = self.allocation, self.random
        hosts = self._sample(random.choice(self.pool))
        if len(hosts) < 2:
            return
        wasteful = max(
            hosts, key=lambda host: max(allocation.scaled(allocation.free[host])[:2]) * (1 + random.random())
        )
        large = sorted((guest for guest in allocation.on(wasteful) if guest in self.bulk), key=self.bulk.__getitem__)[
            -2:
        ]
        others = random.sample(hosts, min(len(hosts), _HOSTS_SHAKEN))
        shaken = [g for host in dict.fromkeys((wasteful, *others)) for g in allocation.on(host) if g in self.bulk]
        guests = self.pool + shaken
        for guest in guests:
            self.at_best[guest] = allocation.lift(guest)
        if large and others[0] != wasteful and may_take(allocation, guest := random.choice(large), others[0]):
            allocation.put(guest, others[0])
        self.effort.spend(len(allocation.hosts) + len(self.bulk) // 16 + 30 * len(guests))
        self.pool = fill(allocation, [guest for guest in guests if guest.host == NOWHERE], self.chooser.strategy)

    def _force(self, guest: Guest) -> None:
        self.at_best.setdefault(guest, NOWHERE)
        if self.chooser.place(guest):
            return
        self.weight[guest] += self.step * self.random.random()
        lightest, choice = math.inf, None
        for host in self._sample(guest):
            found = self._ejection(guest, host, lightest)
            if found:
                lightest, choice = found[0], (host, found[1])
        if choice is None:
            self.pool.append(guest)
            return
        host, ejected = choice
        for other in ejected:
            self.at_best.setdefault(other, self.allocation.lift(other))
        self.allocation.put(guest, host)
        self.pool += [other for other in ejected if not self.chooser.place(other)]

    def _sample(self, guest: Guest) -> list[int]:
        hosts = guest.allowed.ordered
        sample = self.random.sample(hosts, min(len(hosts), _HOSTS_SAMPLED))
        for usage in guest.usages:
            if usage.binds and not usage.apart and usage.members:
                beside = usage.scope.hosts_in[usage.domain_of[by_name(usage.members)[0].host]]
                sample += self.random.sample(beside, min(len(beside), _HOSTS_SAMPLED))
        return [h for h in sample if h not in self.allocation.closed and h != guest.origin and h in guest.allowed]

    def _weigh(self, guests: list[Guest]) -> float:
        return sum(self.weight.get(guest, math.inf) for guest in guests)

    def _ejection(self, guest: Guest, host: int, limit: float) -> tuple[float, list[Guest]] | None:
        """The lightest set found, if lighter than `limit`, without which the host admits the guest."""
        ejected: list[Guest] = []
        for usage in guest.usages:
            if not usage.admits(guest, host):
                ejected += [other for other in usage.blockers(guest, host, self._weigh) if other not in ejected]
        cost = self._weigh(ejected)
        if cost >= limit:
            return None
        room = self.allocation.free[host]
        if ejected:
            room = plus(room, self.allocation.total(other for other in ejected if other.host == host))
        if holds(room, guest.size):
            return cost, ejected
        lacking = lack(room, guest.size)
        weight = self.weight
        others = sorted(
            (weight[other], other.name, other)
            for other in self.allocation.residents[host]
            if weight.get(other, math.inf) < limit - cost and other not in ejected
        )
        self.effort.spend(len(others))
        found = self._cover(others, 0, lacking, limit - cost, _MOST_EJECTED) or _cover_by_many(
            others, lacking, limit - cost
        )
        return found and (cost + found[0], ejected + found[1])

    def _cover(
        self, others: list[tuple[float, str, Guest]], start: int, lacking: Size, limit: float, most: int
    ) -> tuple[float, list[Guest]] | None:
        """The lightest set of at most `most` that frees `lacking`. `others` are sorted by weight."""
        best, tried = None, set()
        self.effort.spend(2)
        for position in range(start, len(others)):
            weight, __, other = others[position]
            if weight >= limit:
                break
            size = other.size
            if holds(size, lacking):
                return weight, [other]
            if most > 1 and 2 * weight < limit and size not in tried:
                tried.add(size)
                rest = self._cover(others, position + 1, minus(lacking, size), limit - weight, most - 1)
                if rest:
                    limit = weight + rest[0]
                    best = limit, [other, *rest[1]]
        return best


def _cover_by_many(
    others: list[tuple[float, str, Guest]], lacking: Size, limit: float
) -> tuple[float, list[Guest]] | None:
    """For a large guest among small ones."""
    cost, taken = 0.0, []
    for weight, __, other in others:
        cost += weight
        if cost >= limit:
            break
        taken.append(other)
        lacking = minus(lacking, other.size)
        if max(lacking) <= 0:
            return cost, taken
    return None
