"""Counting arguments, which show at once that not all of a batch can be placed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from ...fleet.resources import Size, holds, plus, total_room
from ..rules.allocation import Allocation
from ..rules.eligibility import HostSet
from ..rules.guest import NOWHERE, GroupUsage, Guest
from .choice import Chooser

NEVER = 10**6
_CLASSES_COUNTED = 16


def copies(room: Size, size: Size) -> int:
    """How many of that size the room holds."""
    return max(0, min(there // amount for there, amount in zip(room, size, strict=True) if amount))


def fewest(amounts: Iterable[int], lack: int) -> int:
    """How many of the amounts it takes to make up the lack."""
    for count, amount in enumerate([0, *sorted(amounts, reverse=True)]):
        lack -= amount
        if lack <= 0:
            return count
    return NEVER


def hostless(chooser: Chooser, guests: list[Guest]) -> set[Guest]:
    """Lifted guests that no host would take even if they came alone."""
    kinds = {guest.kind(): guest for guest in guests}
    lost = {kind for kind, guest in kinds.items() if chooser.choose(guest) == NOWHERE}
    return {guest for guest in guests if guest.kind() in lost} if lost else set()


def surplus(allocation: Allocation, guests: list[Guest]) -> set[Guest]:
    """Lifted guests that must be left out for the sums to work: the lowest in priority, and of those the largest."""
    kept = sorted(guests, key=lambda guest: (-guest.instance.priority, allocation.bulk(guest.size)))
    dropped: set[Guest] = set()
    for usage, members in _by_group(kept).items():
        dropped |= _beyond_group(allocation, usage, [guest for guest in members if guest not in dropped])
    kept = [guest for guest in kept if guest not in dropped]
    classes = [hosts for hosts, __ in Counter(guest.allowed for guest in kept).most_common(_CLASSES_COUNTED)]
    everywhere = allocation.eligibility.share(set().union(*{guest.allowed for guest in kept}))
    for hosts in sorted(dict.fromkeys([*classes, everywhere]), key=len):
        kept = _within_hosts(allocation, hosts, kept)
    return set(guests).difference(kept)


def beyond_help(allocation: Allocation, guests: list[Guest]) -> bool:
    """Whether these guests could not all leave their closed hosts, however the others were moved."""
    kinds = {(guest.allowed, guest.size) for guest in guests}
    if any(
        not any(holds(allocation.usable[h], size) for h in hosts if h not in allocation.closed) for hosts, size in kinds
    ):
        return True
    asked = allocation.total(guest for guest in guests if guest.host in allocation.closed)
    if not holds(allocation.open_room(), asked):
        return True
    for usage, members in _by_group(guests).items():
        if usage.apart and not usage.allowance:
            staying = {mate.key for mate in usage.members if mate.host not in allocation.closed}
            needed = len(staying.union(guest.key for guest in members))
            if needed > _places(allocation, usage, range(len(allocation.hosts)), needed, taken=False):
                return True
    return False


def _by_group(guests: list[Guest]) -> dict[GroupUsage, list[Guest]]:
    """For each group that binds."""
    found: dict[GroupUsage, list[Guest]] = {}
    for guest in guests:
        for usage in guest.usages:
            if usage.binds:
                found.setdefault(usage, []).append(guest)
    return found


def _places(allocation: Allocation, usage: GroupUsage, hosts: Iterable[int], enough: int, taken: bool) -> int:
    """How many members the open hosts can have, less those `taken` already. It stops counting at `enough`."""
    places, seen = 0, set()
    for host in hosts:
        domain = usage.domain_of[host]
        if host not in allocation.closed and domain not in seen:
            seen.add(domain)
            places += max(0, usage.group.max_per_scope - taken * len(usage.present.get(domain, ())))
            if places >= enough:
                break
    return places


def _beyond_group(allocation: Allocation, usage: GroupUsage, members: list[Guest]) -> set[Guest]:
    if len(members) < 2:
        return set()
    first, *others = {guest.allowed for guest in members}
    hosts = first.union(*others) if others else first
    if usage.apart:
        present = {key for here in usage.present.values() for key in here}
        keys = list(dict.fromkeys(guest.key for guest in members if guest.key not in present))
        places = _places(allocation, usage, hosts, len(keys), taken=True) + max(0, usage.allowance - usage.excess)
        beyond = set(keys[places:])
        return {guest for guest in members if guest.key in beyond}
    if usage.allowance or usage.excess:
        return set()

    def fits(size: Size) -> bool:
        if usage.group.scope == "host" and not usage.present:
            return next(allocation.with_room(hosts, size), None) is not None
        domains = (usage.scope.hosts_in[domain] for domain in usage.present or usage.scope.hosts_in)
        return any(holds(allocation.room_on(filter(hosts.__contains__, some)), size) for some in domains)

    return set() if fits(allocation.total(members)) else _overflow(allocation, members, fits)


def _within_hosts(allocation: Allocation, hosts: HostSet, kept: list[Guest]) -> list[Guest]:
    confined = {allowed for allowed in {guest.allowed for guest in kept} if allowed <= hosts}
    members = [guest for guest in kept if guest.allowed in confined]
    if not members:
        return kept
    least = tuple(map(min, zip(*{guest.size for guest in members}, strict=True)))
    rooms = Counter(allocation.free[h] for h in allocation.open(hosts) if holds(allocation.free[h], least))
    dropped: set[Guest] = set()
    for size, __ in Counter(guest.size for guest in members).most_common(2 * _CLASSES_COUNTED):
        places = sum(copies(room, size) * count for room, count in rooms.items())
        dropped.update([guest for guest in members if holds(guest.size, size) and guest not in dropped][places:])
    total = total_room(rooms.elements()) or allocation.nothing
    dropped |= _overflow(
        allocation, [guest for guest in members if guest not in dropped], lambda size: holds(total, size)
    )
    return [guest for guest in kept if guest not in dropped]


def _overflow(allocation: Allocation, guests: list[Guest], fits: Callable[[Size], bool]) -> set[Guest]:
    """Those that do not fit on top of the ones before them."""
    dropped, taken = set(), allocation.nothing
    for guest in guests:
        more = plus(taken, guest.size)
        if fits(more):
            taken = more
        else:
            dropped.add(guest)
    return dropped
