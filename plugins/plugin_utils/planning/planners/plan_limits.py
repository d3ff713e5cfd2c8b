"""Conditions on a plan as a whole: keep_spare, and a limit on moves. A batch that breaks one is taken in parts."""

from __future__ import annotations

from collections.abc import Callable

from ..rules.guest import Guest, by_priority, linked, ties
from ..steps.draft import Draft
from .keep_spare import SpareCheck

Act = Callable[[list[Guest]], list[Guest]]

_OTHER_HOSTS = 12


class PlanLimits:
    def __init__(self, draft: Draft, max_moves: int | None = None) -> None:
        self.draft, self.allocation, self.max_moves = draft, draft.allocation, max_moves
        self.spare = SpareCheck(self.allocation) if self.allocation.options.keep_spare else None
        self.vetoes: dict[Guest, set[int]] = {}

    def moves_left(self) -> int:
        return 10**9 if self.max_moves is None else self.max_moves - self.draft.moves()

    @property
    def spent(self) -> bool:
        return bool(self.spare and self.spare.effort.spent)

    def work(self) -> int:
        """A measure of the search so far: each guest that was put or lifted, and the checks of keep_spare."""
        return len(self.allocation.changes) + (self.spare.effort.used if self.spare else 0)

    def holds(self, thorough: bool = True) -> bool:
        return self.moves_left() >= 0 and (not self.spare or self.spare.holds(thorough))

    def has_room_for(self, guests: list[Guest]) -> bool:
        """False if sums alone show that keep_spare keeps some of them on their drained hosts."""
        leaving = [guest for guest in guests if guest.host in self.allocation.drained]
        return not (self.spare and leaving) or self.spare.has_room_for(leaving)

    def run(self, act: Act, guests: list[Guest]) -> list[Guest]:
        """`act` takes steps for some guests, and returns those that it left out. So does this."""
        if not self.spare and self.max_moves is None:
            return act(guests)
        mark, options = self.draft.mark(), self.allocation.options
        for strategy in dict.fromkeys((options.strategy, "spread" if self.spare else options.strategy)):
            with self.allocation.with_strategy(strategy):
                left = act(guests)
            if self.draft.mark() == mark or self.holds():
                return left
            self.draft.undo(mark)
        return self._in_parts(act, linked(by_priority(guests), ties))

    def _in_parts(self, act: Act, units: list[list[Guest]]) -> list[Guest]:
        if len(units) == 1:
            return self._elsewhere(act, units[0])
        left: list[Guest] = []
        for half in (units[: len(units) // 2], units[len(units) // 2 :]):
            guests = [guest for unit in half for guest in unit]
            if self.spent or self.moves_left() <= 0:
                self._veto(guests)
                left += guests
                continue
            if not self.has_room_for(guests):
                left += self._in_parts(act, half)
                continue
            mark = self.draft.mark()
            out = act(guests)
            if self.draft.mark() != mark and not self.holds():
                self.draft.undo(mark)
                out = self._in_parts(act, half)
            left += out
        return left

    def _elsewhere(self, act: Act, unit: list[Guest]) -> list[Guest]:
        """Try one unit on one host after another."""
        mark, allowed, left = self.draft.mark(), {guest: guest.allowed for guest in unit}, unit
        self._veto(unit)
        if not any(self.has_room_for([guest]) for guest in unit):
            self.vetoes |= {guest: set(guest.allowed) for guest in unit}
            return unit
        for __ in range(_OTHER_HOSTS if self.spare else 0):
            out = act(unit)
            if self.draft.mark() == mark or self.holds():
                left = out
                break
            tried = {guest.host for guest in unit if guest not in out}
            self.draft.undo(mark)
            if self.spent or all(tried <= self.vetoes[guest] for guest in unit):
                break
            for guest in unit:
                self.vetoes[guest] |= tried
                guest.allowed = self.allocation.eligibility.share(guest.allowed - tried)
        for guest, hosts in allowed.items():
            guest.allowed = hosts
        return left

    def _veto(self, guests: list[Guest]) -> None:
        for guest in guests if self.spare else ():
            self.vetoes.setdefault(guest, set())
