"""What makes one valid host better than another, before the strategy has a say.

The terms are ranked, not weighed: each has a place value that no sum of lesser terms reaches, so that regrets can
be added up and still compare term by term.
"""

from __future__ import annotations

from itertools import islice

from .board import Board, holds
from .guest import Guest
from .mobility import reach
from .tallies import Tally

NEAR, AWAY_FROM_HOME, STRAIN, SOFT_GROUP, HARD_GROUP = (10 ** (16 * rank) for rank in range(5))
_NO_DISTANCE_US = 10**9
_HOSTS_SAMPLED = 16


def regret(board: Board, guest: Guest, host: int) -> int:
    """What a lifted guest's wishes would lose there; 0 if nothing."""
    instance, total = guest.instance, 0
    for tally in guest.tallies:
        total += group_regret(tally, guest, host)
    if instance.home and board.hosts[host].name not in instance.home:
        total += AWAY_FROM_HOME
    if instance.near:
        total += NEAR * _distance_us(board, instance.near, host)
    return total


def group_regret(tally: Tally, guest: Guest, host: int) -> int:
    """A hard group has a say too: when it is waived, or was found broken, it is mended where that is free."""
    worsens = tally.worsens(guest, host)
    if tally.binds:
        return HARD_GROUP if worsens else 0
    unknown_place = tally.domain_of[host] is None
    if not tally.hard:
        return SOFT_GROUP * worsens + STRAIN * (tally.strain(guest, host) + unknown_place)
    within_limit = tally.apart and not worsens
    return HARD_GROUP * (worsens or unknown_place) + STRAIN * (0 if within_limit else tally.strain(guest, host))


def present_regret(board: Board, guests: list[Guest]) -> int:
    """What these guests' wishes lose where they stand."""
    places = {guest: board.lift(guest) for guest in guests if has_wishes(guest)}
    total = 0
    for guest, host in places.items():
        if host >= 0:
            total += regret(board, guest, host)
            board.put(guest, host)
    return total


def regret_of_leaving(board: Board, guest: Guest) -> int:
    """What its soft groups, `home` and `near` would lose by a move, by a sample of hosts. Below 0 if they gain."""
    instance = guest.instance
    if not (instance.home or instance.near or any(not tally.hard for tally in guest.tallies)):
        return 0
    source, allowed = guest.host, reach(board, instance, guest.host)
    hosts = {*islice(board.with_room(allowed, guest.size), _HOSTS_SAMPLED), *board.eligibility.named(instance.home)}
    with board.without([guest]):
        here = regret(board, guest, source) % HARD_GROUP
        elsewhere = [
            regret(board, guest, host) % HARD_GROUP
            for host in allowed.intersection(hosts) - board.closed - {source}
            if holds(board.free[host], guest.size) and board.groups_admit(guest, host)
        ]
    return min(elsewhere, default=here) - here


def has_wishes(guest: Guest) -> bool:
    return bool(guest.tallies or guest.instance.home or guest.instance.near)


def _distance_us(board: Board, anchor: str, host: int) -> int:
    known = board.indexes.setdefault(("near", anchor), {})
    if host not in known:
        rtt = board.fleet.coordinates.rtt_ms(anchor, board.hosts[host].name)
        known[host] = _NO_DISTANCE_US if rtt is None else min(max(0, round(rtt * 1000)), _NO_DISTANCE_US - 1)
    return known[host]
