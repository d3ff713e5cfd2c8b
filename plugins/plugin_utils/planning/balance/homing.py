"""Sends instances home, where no group is the worse for it. Nobody else moves to make room."""

from __future__ import annotations

from ..planners.guard import Guard
from ..rules.guest import Guest, by_name, by_priority, linked
from ..rules.mobility import aim, may_give_way
from ..rules.wishes import present_regret
from ..steps.relocation import Relocation
from ..steps.room import block_of


def send_home(guard: Guard) -> None:
    board = guard.board
    board.allow_no_worse()
    for guest in _away(guard):
        if _is_away(guard, guest):
            _send(guard, dict.fromkeys(block_of(guest), guest.instance.home))
    # Those that are left may go only in company, or be in each other's way.
    for company in linked(_away(guard), lambda tally: not tally.apart):
        if len(company) > 1:
            _send(guard, _homes(company))
    _send(guard, _homes(_away(guard)))
    # One whose soft group would suffer spoils that for all.
    left = _away(guard)
    if len(unbound := [guest for guest in left if all(tally.binds for tally in guest.tallies)]) < len(left):
        _send(guard, _homes(unbound))


def _homes(guests: list[Guest]) -> dict[Guest, tuple[str, ...]]:
    return {guest: guest.instance.home for guest in guests}


def _is_away(guard: Guard, guest: Guest) -> bool:
    home = guest.instance.home
    return bool(home) and guard.board.hosts[guest.host].name not in home and may_give_way(guard.board, guest)


def _away(guard: Guard) -> list[Guest]:
    return by_priority(guest for guest in guard.board.guests.values() if _is_away(guard, guest))


def _send(guard: Guard, homes: dict[Guest, tuple[str, ...]]) -> None:
    draft, board, guests = guard.draft, guard.board, by_name(homes)
    if not guests or guard.moves_left() <= 0 or not all(may_give_way(board, guest) for guest in guests):
        return
    mark, before = draft.mark(), present_regret(board, guests)
    for guest in guests:
        aim(board, guest, board.eligibility.named(homes[guest]))
    guard.run(Relocation(draft, patience=0.1).run, guests)
    if present_regret(board, guests) >= before:
        draft.undo(mark)
