"""Counting arguments, which show at once that not all of a batch can be placed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from ...fleet.model import Size
from ..rules.board import Board, holds, total_room
from ..rules.eligibility import HostSet
from ..rules.guest import NOWHERE, Guest, total_size
from ..rules.tallies import Tally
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


def surplus(board: Board, guests: list[Guest]) -> set[Guest]:
    """Lifted guests that must be left out for the sums to work: the lowest in priority, and of those the largest."""
    kept = sorted(guests, key=lambda guest: (-guest.instance.priority, board.bulk(guest.size)))
    for tally in _binding(kept):
        kept = _within_group(board, tally, kept)
    classes = [hosts for hosts, _ in Counter(guest.allowed for guest in kept).most_common(_CLASSES_COUNTED)]
    everywhere = board.eligibility.share(set().union(*{guest.allowed for guest in kept}))
    for hosts in sorted(dict.fromkeys([*classes, everywhere]), key=len):
        kept = _within_hosts(board, hosts, kept)
    return set(guests).difference(kept)


def beyond_help(board: Board, guests: list[Guest]) -> bool:
    """Whether these guests could not all leave their closed hosts, however the others were moved."""
    kinds = {(guest.allowed, guest.size) for guest in guests}
    if any(not any(holds(board.usable[h], size) for h in hosts if h not in board.closed) for hosts, size in kinds):
        return True
    asked = total_size(guest for guest in guests if guest.host in board.closed)
    if not holds(board.open_room(), asked):
        return True
    for tally in _binding(guests):
        members = [guest for guest in guests if tally in guest.tallies]
        if tally.apart and not tally.allowance:
            staying = {mate.key for mate in tally.members if mate.host not in board.closed}
            domains = {domain for host, domain in enumerate(tally.domain_of) if host not in board.closed}
            if len(staying.union(guest.key for guest in members)) > len(domains) * tally.group.max_per_scope:
                return True
    return False


def _binding(guests: list[Guest]) -> list[Tally]:
    return list(dict.fromkeys(tally for guest in guests for tally in guest.tallies if tally.binds))


def _within_group(board: Board, tally: Tally, kept: list[Guest]) -> list[Guest]:
    members = [guest for guest in kept if tally in guest.tallies]
    if len(members) < 2:
        return kept
    hosts = set().union(*{guest.allowed for guest in members}) - board.closed
    if tally.apart:
        domains = {tally.domain_of[host] for host in hosts}
        places = sum(max(0, tally.group.max_per_scope - len(tally.present.get(domain, ()))) for domain in domains)
        present = {key for here in tally.present.values() for key in here}
        keys = list(dict.fromkeys(guest.key for guest in members if guest.key not in present))
        beyond = set(keys[places + max(0, tally.allowance - tally.excess) :])
        dropped = {guest for guest in members if guest.key in beyond}
    elif tally.allowance or tally.excess:
        return kept
    else:
        domains = set(tally.present or (tally.domain_of[host] for host in hosts))
        rooms = {total_room(board.free[h] for h in tally.scope.hosts_in[d] if h in hosts) for d in domains}
        dropped = _overflow(members, lambda size: any(holds(room, size) for room in rooms))
    return [guest for guest in kept if guest not in dropped] if dropped else kept


def _within_hosts(board: Board, hosts: HostSet, kept: list[Guest]) -> list[Guest]:
    confined = {allowed for allowed in {guest.allowed for guest in kept} if allowed <= hosts}
    members = [guest for guest in kept if guest.allowed in confined]
    if not members:
        return kept
    vcpus, memory, disk = (min(guest.size[resource] for guest in members) for resource in range(3))
    rooms = Counter(board.free[h] for h in board.open(hosts) if holds(board.free[h], (vcpus, memory, disk)))
    dropped: set[Guest] = set()
    for size, _ in Counter(guest.size for guest in members).most_common(2 * _CLASSES_COUNTED):
        places = sum(copies(room, size) * count for room, count in rooms.items())
        dropped.update([guest for guest in members if holds(guest.size, size) and guest not in dropped][places:])
    total = total_room(rooms.elements())
    dropped |= _overflow([guest for guest in members if guest not in dropped], lambda size: holds(total, size))
    return [guest for guest in kept if guest not in dropped]


def _overflow(guests: list[Guest], fits: Callable[[Size], bool]) -> set[Guest]:
    """Those that do not fit on top of the ones before them."""
    dropped, taken = set(), (0, 0, 0)
    for guest in guests:
        more = taken[0] + guest.size[0], taken[1] + guest.size[1], taken[2] + guest.size[2]
        if fits(more):
            taken = more
        else:
            dropped.add(guest)
    return dropped
