"""Tries every sequence of safe moves, the shortest first. It misses no plan, and so serves only small fleets.

The other searches choose the hosts first and the order afterwards, which misses plans in which guests must step aside
for each other again and again.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush

from ...fleet.resources import holds
from ..rules.allocation import Allocation
from ..rules.guest import Guest, by_name, linked, ties
from ..rules.mobility import reach
from .draft import Draft, Moves
from .room import MayMove

_MOST_ARRANGEMENTS = 4**8  # any fleet of four hosts and eight guests

Places = tuple[int, ...]  # the host of each guest that may move


def choices_if_few(allocation: Allocation, leaving: list[Guest], may_move: MayMove) -> dict[Guest, list[int]] | None:
    """Where each guest that may move could ever stand; None if that makes too many arrangements to try."""
    choices, arrangements, asked = {}, 1, set(leaving)
    for guest in (guest for residents in allocation.residents for guest in residents):
        if guest in asked or may_move(guest):
            hosts = guest.allowed if guest in asked else reach(allocation, guest.instance, guest.host)
            choices[guest] = allocation.open(hosts)
            arrangements *= len({guest.host, *choices[guest]})
            if arrangements > _MOST_ARRANGEMENTS:
                return None
    return {guest: choices[guest] for guest in by_name(choices)}


def move_by_any_way(draft: Draft, leaving: list[Guest], choices: dict[Guest, list[int]]) -> bool:
    """Take the fewest moves after which all have left their origins, if any do that."""
    allocation, start = draft.allocation, {guest: guest.host for guest in choices}
    way = _Search(draft, leaving, choices).run()
    allocation.arrange(start)
    return way is not None and all(map(draft.move, way))


class _Search:
    """A*, in which each guest that has yet to leave counts as one move."""

    def __init__(self, draft: Draft, leaving: list[Guest], choices: dict[Guest, list[int]]) -> None:
        self.draft, self.allocation, self.choices = draft, draft.allocation, choices
        self.position = {guest: position for position, guest in enumerate(choices)}
        self.origins = [(self.position[guest], guest.origin) for guest in leaving]
        self.companies = [company for company in linked(choices, ties) if len(company) > 1]

    def run(self) -> list[Moves] | None:
        start = tuple(guest.host for guest in self.choices)
        ways: dict[Places, tuple[int, list[Moves]]] = {start: (0, [])}
        frontier = [(0, self._waiting(start), start)]
        while frontier:
            __, waiting, places = heappop(frontier)
            count, way = ways[places]
            if not waiting:
                return way
            self.allocation.arrange(dict(zip(self.choices, places, strict=True)))
            for moves in self._candidates():
                after, cost = self._after(places, moves), count + len(moves)
                if (after not in ways or cost < ways[after][0]) and self.draft.may_move(moves):
                    ways[after], left = (cost, [*way, moves]), self._waiting(after)
                    heappush(frontier, (cost + left, left, after))
        return None

    def _waiting(self, places: Places) -> int:
        return sum(places[position] == origin for position, origin in self.origins)

    def _after(self, places: Places, moves: Moves) -> Places:
        after = list(places)
        for guest, host in moves:
            after[self.position[guest]] = host
        return tuple(after)

    def _candidates(self) -> list[Moves]:
        """Each guest alone, and those that affinity ties together in one wave."""
        free = self.allocation.free
        roomy = {
            guest: [host for host in hosts if host != guest.host and holds(free[host], guest.size)]
            for guest, hosts in self.choices.items()
        }
        found: list[Moves] = [[(guest, host)] for guest, hosts in roomy.items() for host in hosts]
        for company in self.companies:
            with self.allocation.without(company) as sources:
                found += [moves for moves in self._together(list(sources.items()), roomy) if len(moves) > 1]
        return found

    def _together(self, lifted: list[tuple[Guest, int]], roomy: dict[Guest, list[int]]) -> Iterator[Moves]:
        """Each way in which lifted guests can stay or move, and leave their affinity groups no worse."""
        if not lifted:
            yield []
            return
        (guest, source), *others = lifted
        for host in (source, *roomy[guest]):
            if all(usage.admits(guest, host) for usage in guest.usages if ties(usage)):
                self.allocation.put(guest, host)
                yield from ([(guest, host)] * (host != source) + [*moves] for moves in self._together(others, roomy))
                self.allocation.lift(guest)
