"""Can this host be lost? The evacuation planner itself answers, for the audit and for keep_spare alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ...fleet import Fleet
from ..options import Options
from ..rules.allocation import Allocation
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
        allocation = self.draft.allocation
        if not any(map(_needs_room, allocation.residents[host])):
            return []
        with _lost(allocation, host):
            guests = [aim(allocation, guest) for guest in allocation.on(host) if _needs_room(guest)]
            relocation = Relocation(self.draft, partial(may_give_way, allocation), thorough=False, salvage=salvage)
            left = relocation.run(guests)
            self.proven = relocation.impossible
            self.draft.undo(0)
        return sorted(guest.name for guest in left)


def _needs_room(guest: Guest) -> bool:
    return guest.instance.restartable and not guest.instance.held


@contextmanager
def _lost(allocation: Allocation, host: int) -> Iterator[None]:
    def mark(down: bool) -> None:
        with allocation.without(allocation.on(host)) as residents:
            (allocation.down.add if down else allocation.down.discard)(host)
        for guest in residents:
            for usage in guest.usages:
                usage.allowance = usage.excess

    was_down = host in allocation.down
    mark(True)
    with allocation.closing([host]):
        yield
    mark(was_down)
