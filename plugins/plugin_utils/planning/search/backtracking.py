"""A complete search, guest by guest. It is strong where rules leave few choices."""

from __future__ import annotations

from collections.abc import Callable

from ..effort import Effort
from ..rules.board import Board
from ..rules.guest import Guest


def backtrack(
    board: Board, choices: dict[Guest, list[int]], admits: Callable[[Guest, int], bool], effort: Effort
) -> bool:
    """Put each lifted guest on one of its hosts, the one with the fewest first. On failure all are still lifted."""
    if not choices:
        return True
    if not effort.spend(10 + sum(map(len, choices.values()))):
        return False
    narrowed = {guest: [host for host in hosts if admits(guest, host)] for guest, hosts in choices.items()}
    guest = min(narrowed, key=lambda guest: (len(narrowed[guest]), -len(guest.tallies), -board.bulk(guest.size)))
    for host in narrowed.pop(guest):
        board.put(guest, host)
        if backtrack(board, narrowed, admits, effort):
            return True
        board.lift(guest)
    return False
