"""Conditions on a plan as a whole: keep_spare, and a limit on moves. A batch that breaks one is taken in parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..effort import Effort
from ..rules.guest import Guest, by_priority, linked, ties
from ..steps.draft import Draft
from .spare import FailureDomain, Losses, failure_domains

Act = Callable[[list[Guest]], list[Guest]]

_EFFORT = 600_000  # in instances, each counted once for a look at the fleet, and again for the loss of its host
_EFFORT_OF_A_PROOF, _EFFORT_OF_A_SEARCH = 2_000, 30_000
_LOOKS_AT_LEAST = 12
_OTHER_HOSTS = 12


class PlanLimits:
    def __init__(self, draft: Draft, max_moves: int | None = None) -> None:
        self.draft, self.allocation, self.max_moves = draft, draft.allocation, max_moves
        self.keeps_spare = self.allocation.options.keep_spare
        self.vetoes: dict[Guest, set[int]] = {}
        self._effort = Effort(max(_EFFORT, 2 * _LOOKS_AT_LEAST * len(self.allocation.guests)))
        self._scope = self.allocation.options.spare_for
        self._suspects = failure_domains(self.allocation.hosts, self._scope) if self.keeps_spare else []
        self._before = Losses(self.allocation.as_fleet(), self._scope) if self.keeps_spare else None
        self._short_before: dict[FailureDomain, bool] = {}

    def moves_left(self) -> int:
        return 10**9 if self.max_moves is None else self.max_moves - self.draft.moves()

    def holds(self) -> bool:
        return self.moves_left() >= 0 and (not self.keeps_spare or self._spare_is_kept())

    def run(self, act: Act, guests: list[Guest]) -> list[Guest]:
        """`act` takes steps for some guests, and returns those that it left out. So does this."""
        if not self.keeps_spare and self.max_moves is None:
            return act(guests)
        mark, options = self.draft.mark(), self.allocation.options
        for strategy in dict.fromkeys((options.strategy, "spread" if self.keeps_spare else options.strategy)):
            self.allocation.options = replace(options, strategy=strategy)
            left = act(guests)
            self.allocation.options = options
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
            if self._effort.spent or self.moves_left() <= 0:
                self._veto(guests)
                left += guests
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
        for __ in range(_OTHER_HOSTS if self.keeps_spare else 0):
            out = act(unit)
            if self.draft.mark() == mark or self.holds():
                left = out
                break
            tried = {guest.host for guest in unit if guest not in out}
            self.draft.undo(mark)
            if self._effort.spent or all(tried <= self.vetoes[guest] for guest in unit):
                break
            for guest in unit:
                self.vetoes[guest] |= tried
                guest.allowed = self.allocation.eligibility.share(guest.allowed - tried)
        for guest, hosts in allowed.items():
            guest.allowed = hosts
        return left

    def _veto(self, guests: list[Guest]) -> None:
        for guest in guests if self.keeps_spare else ():
            self.vetoes.setdefault(guest, set())

    def _spare_is_kept(self) -> bool:
        fleet = self.allocation.as_fleet()
        losses = Losses(fleet, self._scope)
        self._effort.spend(len(fleet.instances) + len(fleet.hosts))
        for position, domain in enumerate(self._suspects):
            self._effort.spend(sum(len(self.allocation.residents[host]) for host in domain.hosts))
            if self._short_before.get(domain):
                continue
            if losses.stranded(domain, salvage=False) and not self._was_short(domain):
                # The one that failed once is the likeliest to fail again.
                self._suspects.insert(0, self._suspects.pop(position))
                self._effort.spend(_EFFORT_OF_A_PROOF if losses.proven else _EFFORT_OF_A_SEARCH)
                return False
        return True

    def _was_short(self, domain: FailureDomain) -> bool:
        if domain not in self._short_before:
            self._short_before[domain] = bool(self._before and self._before.stranded(domain, salvage=False))
        return self._short_before[domain]
