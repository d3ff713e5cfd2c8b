"""Finds an order in which guests can reach the hosts chosen for them, by way of a third host where they must."""

from __future__ import annotations

from ..effort import Effort
from ..rules.guest import Guest, by_priority, linked, ties
from ..rules.mobility import reach
from .change import change
from .draft import Draft

_PARKING_EFFORT = 20_000
_PARKING_HOSTS = 6


def commit(draft: Draft, targets: dict[Guest, int]) -> list[Guest]:
    """Returns the guests for which no order was found. They stand where they stood."""
    waiting = _advance(draft, linked(by_priority(targets), ties), targets)
    effort = Effort(_PARKING_EFFORT)
    while waiting and (shorter := _park(draft, waiting, targets, effort)) is not None:
        waiting = shorter
    return [guest for unit in waiting for guest in unit]


def _advance(draft: Draft, units: list[list[Guest]], targets: dict[Guest, int]) -> list[list[Guest]]:
    """Move whatever can move, until nothing can."""
    while True:
        mark, waiting = draft.mark(), []
        for unit in units:
            if not go(draft, unit, targets):
                rest = unit if len(unit) == 1 else [guest for guest in unit if not go(draft, [guest], targets)]
                waiting += [rest] if rest else []
        if not waiting or draft.mark() == mark:
            return waiting
        units = waiting[::-1]  # a chain that ran the wrong way now resolves in one pass


def go(draft: Draft, unit: list[Guest], targets: dict[Guest, int]) -> bool:
    """Move in one wave. A guest that is to change does so on arrival or, if only that lets it move, beforehand."""
    moves = [(guest, targets[guest]) for guest in unit if targets[guest] != guest.host]
    changing = [(guest, guest.becomes) for guest in unit if guest.becomes]

    def move() -> bool:
        return not moves or draft.move(moves)

    def turn() -> bool:
        return all(change(draft, guest, after) for guest, after in changing)

    mark = draft.mark()
    for first, second in ((move, turn), (turn, move)) if changing else ((move, turn),):
        if first() and second():
            return True
        draft.undo(mark)
    return False


def _park(
    draft: Draft, waiting: list[list[Guest]], targets: dict[Guest, int], effort: Effort
) -> list[list[Guest]] | None:
    """Break a deadlock: set one unit down on a third host, if it then gets to its own target as well."""
    allocation = draft.allocation
    for unit in sorted(waiting, key=lambda unit: (len(unit), allocation.bulk(unit[0].size), unit[0].name)):
        if any(guest.host in allocation.down or guest.instance.move == "never" for guest in unit):
            continue
        stops = set.intersection(*(set(reach(allocation, guest.instance, guest.host)) for guest in unit))
        stops -= {host for guest in unit for host in (guest.host, targets[guest])}
        if not effort.spend(len(stops)):
            return None
        wanted = {targets[guest] for other in waiting for guest in other}
        usable = [host for host in stops if draft.may_move([(guest, host) for guest in unit])]
        for host in sorted(usable, key=lambda host: (host in wanted, host))[:_PARKING_HOSTS]:
            mark = draft.mark()
            draft.move([(guest, host) for guest in unit])
            rest = _advance(draft, waiting, targets)
            effort.spend(len(waiting))
            if all(guest.host == targets[guest] for guest in unit):
                return rest
            draft.undo(mark)
    return None


def straighten(draft: Draft, mark: int) -> None:
    """Where the moves since the mark take a guest somewhere and then on, go straight there if an order exists."""
    steps = draft.steps(mark)
    targets = {step.guest: step.target for step in steps}
    if len(targets) == len(steps) or any(step.before is not step.after or step.source < 0 for step in steps):
        return
    strides = draft.undo(mark)
    direct = {guest: host for guest, host in targets.items() if host != guest.host}
    if commit(draft, direct) or draft.moves(mark) >= len(steps):
        draft.undo(mark)
        draft.redo(strides)
