"""The search for a whole batch. It escalates only while somebody is left out."""

from __future__ import annotations

from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, by_priority, shortfall, tiers
from .backtracking import backtrack
from .bounds import hostless, surplus
from .choice import Chooser
from .completion import complete
from .exact import is_left_out, optimise
from .greedy import fill
from .polish import polish
from .repair import repair
from .strategies import ByFit, ByLoad

_FEW_GUESTS = 12
_FEW_CHOICES = 600  # guests times hosts
_MODEST_CHOICES = 1_500
_FEW_ON_A_HOST = 5
_BACKTRACKING_EFFORT = 80_000
_COMPLETION_EFFORT_EACH = 20_000
_EXACT_EFFORT = 40_000
_REPAIR_EFFORT_EACH = 40_000
_REPAIR_EFFORT_MOST = 12_000_000
_SALVAGE_SHARE = 20  # once the batch cannot be whole, a small part of the effort goes into saving the most


def assign(allocation: Allocation, guests: list[Guest], *, preferences: bool = True, patience: float = 1) -> bool:
    """Allocate lifted guests. One that finds no host goes back to its origin, or stays off if it is new.

    Returns whether it is proven that not all can be placed. Without `preferences`, the first complete arrangement will
    do. `patience` scales the effort.
    """
    chooser = Chooser(allocation, ByLoad(allocation, guests, allocation.options.strategy))
    left = fill(allocation, guests, chooser.strategy)
    if not left and not preferences:
        return False
    few = len(guests) <= _FEW_GUESTS and 1 < len(guests) * len(allocation.hosts) <= _FEW_CHOICES
    if few:
        first_try = {guest: guest.host for guest in guests}
        _send_back(allocation, guests)
        if _solve_exactly(chooser, guests, patience):
            return any(map(is_left_out, guests))
        if not any(map(is_left_out, guests)):
            left = []
        elif left:
            allocation.arrange(first_try)
    impossible = bool(left) and _pack(chooser, guests, left, patience)
    _send_back(allocation, guests)
    if few and left and _solve_exactly(chooser, guests, patience):
        return any(map(is_left_out, guests))
    if preferences or left:
        polish(chooser, guests)
    return impossible


def _solve_exactly(chooser: Chooser, guests: list[Guest], patience: float) -> bool:
    """Whether the effort lasted, so that the allocation holds the best arrangement there is."""
    effort = Effort(int(_EXACT_EFFORT * patience))
    optimise(
        chooser, guests, sorted(set().union(*{guest.allowed for guest in guests}) - chooser.allocation.closed), effort
    )
    return not effort.spent


def _pack(chooser: Chooser, guests: list[Guest], left: list[Guest], patience: float) -> bool:
    allocation = chooser.allocation
    first_try = {guest: allocation.lift(guest) for guest in guests}
    dropped = hostless(chooser, left)
    if len(dropped) < len(left):
        dropped |= surplus(allocation, [guest for guest in guests if guest not in dropped])
    if shortfall(left) <= shortfall(dropped):
        allocation.arrange(first_try)
        return True
    units = int(min(_REPAIR_EFFORT_EACH * len(guests), _REPAIR_EFFORT_MOST) * patience)
    whole = False if dropped else _search_completely(chooser, guests, patience)
    if whole:
        return False
    tries = [(shortfall(left), first_try)]
    rounds = [[guests]] + ([tiers(guests)] if len(tiers(guests)) > 1 else [])
    for number, parts in enumerate(rounds):
        effort = units // _SALVAGE_SHARE if whole is False or number else units
        left = _pack_tightly(chooser, parts, set() if number else dropped, effort)
        if not left:
            return False
        tries.append((shortfall(left), {guest: allocation.lift(guest) for guest in guests}))
    allocation.arrange(min(tries, key=lambda found: found[0])[1])
    return whole is False


def _search_completely(chooser: Chooser, guests: list[Guest], patience: float) -> bool | None:
    """For a batch of modest size: True if it is now placed, False if it cannot be, and None if that is open."""
    allocation = chooser.allocation
    if len(guests) * len(allocation.hosts) > _MODEST_CHOICES:
        return None
    if any(guest.usages or len(guest.allowed) < len(allocation.hosts) for guest in guests):
        choices = {guest: [host for *__, host in sorted(chooser.ranked(guest, guest.allowed))] for guest in guests}
        effort = Effort(int(_BACKTRACKING_EFFORT * patience))
        if (placed := backtrack(allocation, choices, allocation.admits, effort)) or not effort.spent:
            return placed
    if len(guests) > _FEW_ON_A_HOST * len(allocation.hosts):
        return None
    return complete(allocation, guests, int(_COMPLETION_EFFORT_EACH * len(guests) * patience))


def _pack_tightly(chooser: Chooser, parts: list[list[Guest]], dropped: set[Guest], units: int) -> list[Guest]:
    """Part by part: a later part may shift an earlier one, but never at the cost of its place."""
    allocation = chooser.allocation
    strategy = ByFit(allocation, [guest for part in parts for guest in part if guest not in dropped])
    placed: list[Guest] = []
    for part in parts:
        left = fill(allocation, [guest for guest in part if guest not in dropped], strategy)
        placed += [guest for guest in part if guest.host != NOWHERE]
        if left and units > 0:
            effort = Effort(share := units if len(parts) == 1 else units // 3)
            repair(allocation, placed, left, strategy, effort)
            units -= share - effort.left + len(placed)
            placed = [guest for guest in (*placed, *left) if guest.host != NOWHERE]
    waiting = [guest for part in parts for guest in part if guest.host == NOWHERE]
    waiting.sort(key=lambda guest: (-guest.instance.priority, allocation.bulk(guest.size)))
    return [guest for guest in waiting if not chooser.place(guest)]


def _send_back(allocation: Allocation, guests: list[Guest]) -> None:
    """Those left out return to their origins, and so does whoever had counted on their leaving."""
    batch = set(guests)
    returning = [guest for guest in guests if guest.host == NOWHERE]
    while returning:
        guest = returning.pop()
        allocation.arrange({guest: guest.origin})
        if guest.origin == NOWHERE:
            continue
        for usage in guest.usages:
            while usage.binds and usage.excess > usage.allowance and (moved := _moved(usage.members & batch)):
                allocation.lift(moved[-1])
                returning.append(moved[-1])
        while allocation.overfull(guest.origin) and (moved := _moved(allocation.residents[guest.origin] & batch)):
            allocation.lift(moved[-1])
            returning.append(moved[-1])


def _moved(guests: set[Guest]) -> list[Guest]:
    return by_priority(guest for guest in guests if not is_left_out(guest))
