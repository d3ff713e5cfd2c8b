"""First fit decreasing, with eviction: a quick way to empty closed hosts, even in a full fleet.

The largest go first, while the room that is scattered over the fleet can still take those that they evict. It compares
no alternatives, so it moves more bystanders than the other searches do.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, zip_longest

from ...fleet.resources import Size, holds, plus
from ..effort import Effort
from ..rules.guest import Guest
from ..rules.mobility import reach
from ..rules.preferences import has_preferences, penalty
from ..search.choice import attractions
from ..search.strategies import ByFit
from .draft import Draft
from .room import MayMove, block_of

_HOSTS_CLEARED = (8, 2)  # how many are tried at each depth
_HOSTS_COMPARED = 16
_MISSES = 20  # hosts cleared in vain, and one more for each guest


def first_fit(draft: Draft, guests: list[Guest], may_move: MayMove, preferences: bool = False) -> bool:
    """Move all of the guests, or nobody. They stand on closed hosts, and come with `origin` and `allowed` set."""
    mark = draft.mark()
    for by_shape in (False, True):  # the second is slower, and strands less where two resources are short
        search = _FirstFit(draft, guests, may_move, preferences, ByFit(draft.allocation, guests) if by_shape else None)
        if all(guest.host != guest.origin or search.move(guest) for guest in search.largest_first(guests)):
            return True
        draft.undo(mark)
    return False


class _FirstFit:
    def __init__(
        self, draft: Draft, asked: list[Guest], may_move: MayMove, preferences: bool, fit: ByFit | None
    ) -> None:
        self.draft, self.allocation, self.fit = draft, draft.allocation, fit
        self.asked, self.may_move, self.preferences = set(asked), may_move, preferences
        self.misses = Effort(_MISSES + len(asked))
        self.bulk = cache(self.allocation.bulk)

    def largest_first(self, guests: Iterable[Guest]) -> list[Guest]:
        return sorted(guests, key=lambda guest: (-self.bulk(guest.size), not guest.usages, guest.name))

    def move(self, guest: Guest, depth: int = 0) -> bool:
        """On failure nothing has moved."""
        block = block_of(guest) if guest.usages else [guest]
        if not all(map(self._is_movable, block)):
            return False
        size, hosts = guest.size, self._hosts(guest)
        if len(block) > 1:
            size, hosts = self.allocation.total(block), hosts.intersection(*map(self._hosts, block))
        if any(self._go(block, host) for host in self._with_room(block, hosts, size)):
            return True
        if depth == len(_HOSTS_CLEARED) or self.misses.spent:
            return False
        mark = self.draft.mark()
        for host, residents in islice(self._worth_clearing(block, hosts, size), _HOSTS_CLEARED[depth]):
            if self._clear(host, residents, size, depth) and self._go(block, host):
                return True
            self.draft.undo(mark)
            self.misses.spend()
        return False

    def _is_movable(self, guest: Guest) -> bool:
        return guest in self.asked or self.may_move(guest)

    def _hosts(self, guest: Guest) -> frozenset[int]:
        return guest.allowed if guest in self.asked else reach(self.allocation, guest.instance, guest.host)

    def _go(self, block: list[Guest], host: int) -> bool:
        return self.draft.move([(guest, host) for guest in block])

    def _with_room(self, block: list[Guest], hosts: frozenset[int], size: Size) -> Iterator[int]:
        allocation = self.allocation
        roomy = allocation.with_room(hosts, size)
        if self.fit:
            roomy = iter(sorted(roomy, key=self.fit.ranking(size)))
        if self.preferences and any(map(has_preferences, block)):
            some = {*islice(roomy, _HOSTS_COMPARED), *hosts.intersection(attractions(allocation, block[0]))}
            with allocation.without(block):
                ranked = sorted((sum(penalty(allocation, guest, host) for guest in block), host) for host in some)
            yield from (host for __, host in ranked)
        yield from roomy

    def _worth_clearing(
        self, block: list[Guest], hosts: frozenset[int], size: Size
    ) -> Iterator[tuple[int, list[Guest]]]:
        """The hosts that lack the least first, each with the guests that may be evicted: none larger than the block."""
        allocation, bulk, most = self.allocation, self.bulk, self.bulk(size)
        for host in allocation.by_lack(hosts, size):
            if all(allocation.groups_admit(guest, host) for guest in block):
                residents = [g for g in allocation.residents[host] if bulk(g.size) <= most and self._is_movable(g)]
                if holds(plus(allocation.free[host], allocation.total(residents)), size):
                    yield host, self.largest_first(residents)

    def _clear(self, host: int, residents: list[Guest], size: Size, depth: int) -> bool:
        """First evict those that find room as it is, and none larger than need be. Then make room for the smallest."""
        allocation, free = self.allocation, self.allocation.free
        everywhere = range(len(free))
        # While this host is cleared, the room elsewhere only shrinks.
        had_room = cache(lambda size: next(allocation.with_room(everywhere, size), None) is not None)
        with allocation.closing([host]):
            for guest, smaller in zip_longest(residents, residents[1:]):
                is_needless = smaller and holds(plus(free[host], smaller.size), size)
                if guest.host == host and not is_needless and had_room(guest.size):
                    self.move(guest, len(_HOSTS_CLEARED))
                    if holds(free[host], size):
                        return True
            for guest in reversed(residents):
                if holds(free[host], size) or (guest.host == host and not self.move(guest, depth + 1)):
                    break
        return holds(free[host], size)
