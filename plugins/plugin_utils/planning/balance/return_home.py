"""Sends instances home, where no group is the worse for it. Nobody else moves to make room."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..planners.plan_limits import PlanLimits
from ..rules.guest import Guest, by_name, by_priority, linked
from ..rules.mobility import aim, may_give_way
from ..rules.preferences import present_penalty
from ..steps.draft import Step
from ..steps.relocation import Relocation
from ..steps.room import block_of

Accept = Callable[[Sequence[Step]], bool]


def return_home(limits: PlanLimits, accept: Accept = lambda steps: True) -> None:
    """Steps that `accept` turns down are undone."""
    allocation = limits.allocation
    allocation.allow_no_worse()
    for guest in _away(limits):
        if _is_away(limits, guest):
            _send(limits, dict.fromkeys(block_of(guest), guest.instance.home), accept)
    # Those that are left may go only in company, or be in each other's way.
    for company in linked(_away(limits), lambda usage: not usage.apart):
        if len(company) > 1:
            _send(limits, _homes(company), accept)
    _send(limits, _homes(_away(limits)), accept)
    # One whose soft group would suffer spoils that for all.
    left = _away(limits)
    if len(unbound := [guest for guest in left if all(usage.binds for usage in guest.usages)]) < len(left):
        _send(limits, _homes(unbound), accept)


def _homes(guests: list[Guest]) -> dict[Guest, tuple[str, ...]]:
    return {guest: guest.instance.home for guest in guests}


def _is_away(limits: PlanLimits, guest: Guest) -> bool:
    home = guest.instance.home
    return (
        bool(home) and limits.allocation.hosts[guest.host].name not in home and may_give_way(limits.allocation, guest)
    )


def _away(limits: PlanLimits) -> list[Guest]:
    return by_priority(guest for guest in limits.allocation.guests.values() if _is_away(limits, guest))


def _send(limits: PlanLimits, homes: dict[Guest, tuple[str, ...]], accept: Accept) -> None:
    draft, allocation, guests = limits.draft, limits.allocation, by_name(homes)
    if not guests or limits.moves_left() <= 0 or not all(may_give_way(allocation, guest) for guest in guests):
        return
    mark, before = draft.mark(), present_penalty(allocation, guests)
    for guest in guests:
        aim(allocation, guest, allocation.eligibility.named(homes[guest]))
    limits.run(Relocation(draft, patience=0.1).run, guests)
    if present_penalty(allocation, guests) >= before or not accept(draft.steps(mark)):
        draft.undo(mark)
