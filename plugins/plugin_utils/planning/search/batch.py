"""The search for a whole batch. It escalates only while somebody is left out."""

from __future__ import annotations

from ..effort import Effort
from ..rules.board import Board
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


def assign(board: Board, guests: list[Guest], *, wishes: bool = True, patience: float = 1) -> bool:
    """Put lifted guests on the board. One that finds no host goes back to its origin, or stays off if it is new.

    Returns whether it is proven that they cannot all be placed. Without `wishes`, the first complete arrangement will
    do. `patience` scales the effort.
    """
    chooser = Chooser(board, ByLoad(board, guests, board.options.strategy))
    left = fill(board, guests, chooser.strategy)
    if not left and not wishes:
        return False
    few = len(guests) <= _FEW_GUESTS and 1 < len(guests) * len(board.hosts) <= _FEW_CHOICES
    if few:
        first_try = {guest: guest.host for guest in guests}
        _send_back(board, guests)
        if _solve_exactly(chooser, guests, patience):
            return any(map(is_left_out, guests))
        if not any(map(is_left_out, guests)):
            left = []
        elif left:
            board.arrange(first_try)
    impossible = bool(left) and _pack(chooser, guests, left, patience)
    _send_back(board, guests)
    if few and left and _solve_exactly(chooser, guests, patience):
        return any(map(is_left_out, guests))
    if wishes or left:
        polish(chooser, guests)
    return impossible


def _solve_exactly(chooser: Chooser, guests: list[Guest], patience: float) -> bool:
    """Whether the effort lasted, so that the board holds the best arrangement there is."""
    effort = Effort(int(_EXACT_EFFORT * patience))
    optimise(chooser, guests, sorted(set().union(*{guest.allowed for guest in guests}) - chooser.board.closed), effort)
    return not effort.spent


def _pack(chooser: Chooser, guests: list[Guest], left: list[Guest], patience: float) -> bool:
    board = chooser.board
    first_try = {guest: board.lift(guest) for guest in guests}
    dropped = hostless(chooser, left)
    if len(dropped) < len(left):
        dropped |= surplus(board, [guest for guest in guests if guest not in dropped])
    if shortfall(left) <= shortfall(dropped):
        board.arrange(first_try)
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
        tries.append((shortfall(left), {guest: board.lift(guest) for guest in guests}))
    board.arrange(min(tries, key=lambda found: found[0])[1])
    return whole is False


def _search_completely(chooser: Chooser, guests: list[Guest], patience: float) -> bool | None:
    """For a batch of modest size: True if it is now placed, False if it cannot be, and None if that is open."""
    board = chooser.board
    if len(guests) * len(board.hosts) > _MODEST_CHOICES:
        return None
    if any(guest.tallies or len(guest.allowed) < len(board.hosts) for guest in guests):
        choices = {guest: [host for *__, host in sorted(chooser.ranked(guest, guest.allowed))] for guest in guests}
        effort = Effort(int(_BACKTRACKING_EFFORT * patience))
        if (placed := backtrack(board, choices, board.admits, effort)) or not effort.spent:
            return placed
    if len(guests) > _FEW_ON_A_HOST * len(board.hosts):
        return None
    return complete(board, guests, int(_COMPLETION_EFFORT_EACH * len(guests) * patience))


def _pack_tightly(chooser: Chooser, parts: list[list[Guest]], dropped: set[Guest], units: int) -> list[Guest]:
    """Part by part: a later part may shift an earlier one, but never at the cost of its place."""
    board = chooser.board
    strategy = ByFit(board, [guest for part in parts for guest in part if guest not in dropped])
    placed: list[Guest] = []
    for part in parts:
        left = fill(board, [guest for guest in part if guest not in dropped], strategy)
        placed += [guest for guest in part if guest.host != NOWHERE]
        if left and units > 0:
            effort = Effort(share := units if len(parts) == 1 else units // 3)
            repair(board, placed, left, strategy, effort)
            units -= share - effort.left + len(placed)
            placed = [guest for guest in (*placed, *left) if guest.host != NOWHERE]
    waiting = [guest for part in parts for guest in part if guest.host == NOWHERE]
    waiting.sort(key=lambda guest: (-guest.instance.priority, board.bulk(guest.size)))
    return [guest for guest in waiting if not chooser.place(guest)]


def _send_back(board: Board, guests: list[Guest]) -> None:
    """Those left out return to their origins, and so does whoever had counted on their leaving."""
    batch = set(guests)
    returning = [guest for guest in guests if guest.host == NOWHERE]
    while returning:
        guest = returning.pop()
        board.arrange({guest: guest.origin})
        if guest.origin == NOWHERE:
            continue
        for tally in guest.tallies:
            while tally.binds and tally.excess > tally.allowance and (moved := _moved(tally.members & batch)):
                board.lift(moved[-1])
                returning.append(moved[-1])
        while board.overfull(guest.origin) and (moved := _moved(board.residents[guest.origin] & batch)):
            board.lift(moved[-1])
            returning.append(moved[-1])


def _moved(guests: set[Guest]) -> list[Guest]:
    return by_priority(guest for guest in guests if not is_left_out(guest))
