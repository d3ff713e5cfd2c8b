"""Can this host be lost? The evacuation planner itself answers, for the audit and for keep_spare alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ...fleet import Fleet
from ..options import Options
from ..rules.board import Board
from ..rules.guest import Guest
from ..rules.mobility import aim, may_give_way
from ..steps.draft import Draft
from ..steps.relocation import Relocation


class Losses:
    def __init__(self, fleet: Fleet) -> None:
        self.draft = Draft(fleet, Options())
        self.proven = False  # that the last host cannot be lost; else a whole search was spent on it

    def stranded(self, host: int, salvage: bool = True) -> list[str]:
        """The restartable instances that would find no room if that host were down; more, without `salvage`."""
        board = self.draft.board
        if not any(map(_needs_room, board.residents[host])):
            return []
        with _lost(board, host):
            guests = [aim(board, guest) for guest in board.on(host) if _needs_room(guest)]
            relocation = Relocation(self.draft, partial(may_give_way, board), thorough=False, salvage=salvage)
            left = relocation.run(guests)
            self.proven = relocation.impossible
            self.draft.undo(0)
        return sorted(guest.name for guest in left)


def _needs_room(guest: Guest) -> bool:
    return guest.instance.restartable and not guest.instance.held


@contextmanager
def _lost(board: Board, host: int) -> Iterator[None]:
    def mark(down: bool) -> None:
        with board.without(board.on(host)) as residents:
            (board.down.add if down else board.down.discard)(host)
        for guest in residents:
            for tally in guest.tallies:
                tally.allowance = tally.excess

    was_down = host in board.down
    mark(True)
    with board.closing([host]):
        yield
    mark(was_down)
