"""What makes one valid host better than another, before the strategy has a say.

The terms are ranked, not weighed: each has a place value that no sum of lesser terms reaches, so that penalties can
be added up and still compare term by term.
"""

from __future__ import annotations

from itertools import islice

from ...fleet.resources import holds
from .allocation import Allocation
from .guest import GroupUsage, Guest
from .mobility import reach

NEAR, AWAY_FROM_HOME, STRAIN, SOFT_GROUP, HARD_GROUP = (10 ** (16 * rank) for rank in range(5))
_NO_DISTANCE_US = 10**9
_HOSTS_SAMPLED = 16


def penalty(allocation: Allocation, guest: Guest, host: int) -> int:
    """What a lifted guest's preferences would lose there; 0 if nothing."""
    instance, total = guest.instance, 0
    for usage in guest.usages:
        total += group_penalty(usage, guest, host)
    if instance.home and allocation.hosts[host].name not in instance.home:
        total += AWAY_FROM_HOME
    if instance.near:
        total += NEAR * _distance_us(allocation, instance.near, host)
    return total


def group_penalty(usage: GroupUsage, guest: Guest, host: int) -> int:
    """A hard group has a say too: when it is waived, or was found broken, it is fixed where that is free."""
    worsens = usage.worsens(guest, host)
    if usage.binds:
        return HARD_GROUP if worsens else 0
    unknown_place = usage.domain_of[host] is None
    if not usage.hard:
        return SOFT_GROUP * worsens + STRAIN * (usage.strain(guest, host) + unknown_place)
    within_limit = usage.apart and not worsens
    return HARD_GROUP * (worsens or unknown_place) + STRAIN * (0 if within_limit else usage.strain(guest, host))


def present_penalty(allocation: Allocation, guests: list[Guest]) -> int:
    """What these guests' preferences lose where they stand."""
    places = {guest: allocation.lift(guest) for guest in guests if has_preferences(guest)}
    total = 0
    for guest, host in places.items():
        if host >= 0:
            total += penalty(allocation, guest, host)
            allocation.put(guest, host)
    return total


def penalty_of_leaving(allocation: Allocation, guest: Guest) -> int:
    """What its soft groups, `home` and `near` would lose by a move, by a sample of hosts. Below 0 if they gain."""
    instance = guest.instance
    if not (instance.home or instance.near or any(not usage.hard for usage in guest.usages)):
        return 0
    source, allowed = guest.host, reach(allocation, instance, guest.host)
    hosts = {
        *islice(allocation.with_room(allowed, guest.size), _HOSTS_SAMPLED),
        *allocation.eligibility.named(instance.home),
    }
    with allocation.without([guest]):
        here = penalty(allocation, guest, source) % HARD_GROUP
        elsewhere = [
            penalty(allocation, guest, host) % HARD_GROUP
            for host in allowed.intersection(hosts) - allocation.closed - {source}
            if holds(allocation.free[host], guest.size) and allocation.groups_admit(guest, host)
        ]
    return min(elsewhere, default=here) - here


def has_preferences(guest: Guest) -> bool:
    return bool(guest.usages or guest.instance.home or guest.instance.near)


def _distance_us(allocation: Allocation, anchor: str, host: int) -> int:
    known = allocation.indexes.setdefault(("near", anchor), {})
    if host not in known:
        rtt = allocation.fleet.coordinates.rtt_ms(anchor, allocation.hosts[host].name)
        known[host] = _NO_DISTANCE_US if rtt is None else min(max(0, round(rtt * 1000)), _NO_DISTANCE_US - 1)
    return known[host]
