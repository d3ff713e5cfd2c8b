"""Moves one guest at a time on the draft itself, first clearing bystanders out of its way if need be."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from ...fleet import resources
from ...fleet.resources import Size, holds
from ..effort import Effort
from ..rules.guest import GroupUsage, Guest, by_name, ties
from ..rules.mobility import reach
from ..rules.preferences import has_preferences, penalty
from ..search.bounds import fewest
from ..search.strategies import ByFit
from .draft import Draft

MayMove = Callable[[Guest], bool]

_HOSTS_CLEARED = (12, 3, 2)  # how many are tried at each depth
_HOSTS_AT_A_TIME = 32
_LARGEST_COMPARED = 200  # in a larger fleet, the most promising host that can be cleared is taken
_EFFORT_OF_A_LOOK = 10


def companions(guest: Guest, joins: Callable[[GroupUsage], bool] = ties) -> list[Guest]:
    """Itself, and all that hard affinity ties to it."""
    found, seen, reached = {guest}, set(), [guest]
    while reached:
        for usage in reached.pop().usages:
            if usage not in seen and joins(usage):
                seen.add(usage)
                reached += usage.members - found
                found |= usage.members
    return by_name(found)


def block_of(guest: Guest) -> list[Guest]:
    """Itself, and those on its host that must go wherever it goes."""

    def holds_here(usage: GroupUsage) -> bool:
        return ties(usage) and len(usage.scope.hosts_in[usage.domain_of[guest.host]]) == 1

    if not any(map(holds_here, guest.usages)):
        return [guest]
    return [mate for mate in companions(guest, holds_here) if mate.host == guest.host]


class Clearing:
    """`confined` holds the hosts for each guest that was asked to move; any other may go wherever it can."""

    def __init__(self, draft: Draft, asked: list[Guest], may_move: MayMove, effort: Effort) -> None:
        self.draft, self.allocation, self.effort = draft, draft.allocation, effort
        self.confined = {guest: guest.allowed - {guest.origin} for guest in asked}
        self.may_move = may_move
        self.compares = len(self.allocation.hosts) <= _LARGEST_COMPARED
        self.strategy = ByFit(self.allocation, asked)

    def shift(self, guest: Guest, depth: int = 0) -> bool:
        """Move it off its host. On failure nothing has moved."""
        block = block_of(guest)
        if not all(mate in self.confined or self.may_move(mate) for mate in block):
            return False
        with self.allocation.closing([guest.host]):
            return self._direct(block) or (depth < len(_HOSTS_CLEARED) and self._by_clearing(block, depth))

    def _hosts(self, block: list[Guest]) -> frozenset[int]:
        first, *others = (
            self.confined[g] if g in self.confined else reach(self.allocation, g.instance, g.host) for g in block
        )
        return first.intersection(*others) if others else first

    def _direct(self, block: list[Guest]) -> bool:
        self.effort.spend(_EFFORT_OF_A_LOOK)
        roomy = self.allocation.with_room(self._hosts(block), self.allocation.total(block))
        while hosts := list(islice(roomy, _HOSTS_AT_A_TIME)):
            if self._to_best_of(block, hosts):
                return True
        return False

    def _to_best_of(self, block: list[Guest], hosts: list[int]) -> bool:
        allocation, size = self.allocation, self.allocation.total(block)
        hosts.sort(key=self.strategy.ranking(size))
        if any(map(has_preferences, block)):
            with allocation.without(block):
                hosts = [host for host in hosts if all(allocation.groups_admit(guest, host) for guest in block)]
                hosts.sort(key=lambda host: sum(penalty(allocation, guest, host) for guest in block))
        return any(self.draft.move([(guest, host) for guest in block]) for host in hosts)

    def _by_clearing(self, block: list[Guest], depth: int) -> bool:
        draft, best = self.draft, None
        for least, host in self._promising(block, _HOSTS_CLEARED[depth]):
            if self.effort.spent or (best and best[0] <= least + len(block)):
                break
            mark = draft.mark()
            if self._clear(block, host, depth) and draft.move([(guest, host) for guest in block]):
                if depth or not self.compares:
                    return True
                cost = sum(step.guest not in self.confined or step.guest in block for step in draft.steps(mark))
                best = (cost, draft.strides[mark:]) if best is None or cost < best[0] else best
            draft.undo(mark)
        if best:
            draft.redo(best[1])
        return best is not None

    def _promising(self, block: list[Guest], count: int) -> Iterator[tuple[int, int]]:
        """The hosts that lack the least, each with the fewest bystanders that it may cost."""
        self.effort.spend(2 * _EFFORT_OF_A_LOOK)
        hosts = self.allocation.by_lack(self._hosts(block), self.allocation.total(block))
        lot = _HOSTS_AT_A_TIME if self.compares else 2
        everywhere = range(len(self.allocation.hosts))
        has_room = cache(lambda size: next(self.allocation.with_room(everywhere, size), None) is not None)

        def by_lots() -> Iterator[tuple[int, int]]:
            chained = []
            for __ in range(1 + 16 * count // lot):
                with self.allocation.without(block):
                    found = [(cost, h) for h in islice(hosts, lot) if (cost := self._least_cost(block, h, has_room))]
                found.sort(key=lambda entry: entry[0])
                yield from ((cost[1], host) for cost, host in found if not cost[0])
                chained += [(cost[1], host) for cost, host in found if cost[0]]
            yield from chained

        return islice(by_lots(), count)

    def _least_cost(
        self, block: list[Guest], host: int, has_room: Callable[[Size], bool]
    ) -> tuple[bool, int, int] | None:
        """Whether bystanders need room made in turn, their number, and clashes with groups. None if hopeless."""
        clashes = sum(not usage.admits(guest, host) for guest in block for usage in guest.usages)
        lack = self._lack(host, block)
        movable = [other for other in self.allocation.residents[host] if other in self.confined or self.may_move(other)]
        if not holds(self.allocation.total(movable), lack) or not (clashes or any(lack)):
            return None
        light = [g for g in movable if has_room(self.allocation.total(block_of(g)) if g.usages else g.size)]
        chained = not holds(self.allocation.total(light), lack)
        if any(other in self.confined for other in movable):
            return chained, 0, clashes  # it was to move anyway
        sizes = [other.size for other in (movable if chained else light)]
        return chained, max(1, *(fewest((size[r] for size in sizes), amount) for r, amount in enumerate(lack))), clashes

    def _lack(self, host: int, block: list[Guest]) -> Size:
        return resources.lack(self.allocation.free[host], self.allocation.total(block))

    def _clear(self, block: list[Guest], host: int, depth: int) -> bool:
        allocation = self.allocation
        with allocation.closing([host]):
            for guest in block:
                with allocation.without(block):
                    clashing = [usage for usage in guest.usages if not usage.admits(guest, host)]
                    blockers = [other for usage in clashing for other in usage.blockers(guest, host, self._weigh)]
                if any(not usage.apart for usage in clashing):
                    return False
                with allocation.closing(h for usage in clashing for h in usage.scope.hosts_in[usage.domain_of[host]]):
                    if not all(self.shift(other, depth + 1) for other in dict.fromkeys(blockers)):
                        return False
            stuck: set[Guest] = set()
            while any(lack := self._lack(host, block)):
                if not self._evict(host, lack, depth, stuck):
                    return False
        return True

    def _evict(self, host: int, lack: Size, depth: int, stuck: set[Guest]) -> bool:
        """Move the resident that frees most of what is lacking; one that can go straight away comes first."""

        def usefulness(guest: Guest) -> tuple[float, bool, float]:
            freed = sum(min(amount, need) / need for amount, need in zip(guest.size, lack, strict=True) if need)
            return -freed, guest not in self.confined, self.allocation.bulk(guest.size)

        residents = [
            g for g in self.allocation.on(host) if (g in self.confined or self.may_move(g)) and usefulness(g)[0]
        ]
        residents.sort(key=usefulness)
        for guest in residents:
            if guest not in stuck and self.shift(guest, len(_HOSTS_CLEARED)):
                return True
            stuck.add(guest)
        smallest = sorted(residents, key=lambda guest: self.allocation.bulk(guest.size))[:2]
        return depth + 1 < len(_HOSTS_CLEARED) and any(self.shift(guest, depth + 1) for guest in smallest)

    def _weigh(self, guests: list[Guest]) -> float:
        return sum(1 if guest in self.confined or self.may_move(guest) else 1000 for guest in guests)
