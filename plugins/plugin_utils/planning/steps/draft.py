"""A plan in the making: steps in an order in which each is safe, and the allocation as they leave it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...fleet import Fleet, Instance
from ...fleet.resources import holds
from ..options import Options
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, shortfall
from ..rules.mobility import moves_cold, reach, why_fixed, why_needed_up

MOVES = ("migrate", "restart")

Moves = Sequence[tuple[Guest, int]]


class Step(NamedTuple):
    action: str
    guest: Guest
    before: Instance
    after: Instance
    source: int
    target: int


class Draft:
    """Each entry of `strides` holds steps that are taken at the same time."""

    def __init__(self, fleet: Fleet, options: Options) -> None:
        self.allocation = Allocation(fleet, options)
        self.strides: list[list[Step]] = []

    def mark(self) -> int:
        return len(self.strides)

    def steps(self, since: int = 0) -> list[Step]:
        return [step for stride in self.strides[since:] for step in stride]

    def moves(self, since: int = 0) -> int:
        return sum(step.action in MOVES for step in self.steps(since))

    def take(self, stride: list[Step]) -> None:
        """With no check."""
        for step in stride:
            self._set(step.guest, step.after, step.target)
        self.strides.append(stride)

    def undo(self, mark: int) -> list[list[Step]]:
        undone, self.strides[mark:] = self.strides[mark:], []
        for stride in reversed(undone):
            for step in reversed(stride):
                self._set(step.guest, step.before, step.source)
        return undone

    def redo(self, strides: list[list[Step]]) -> None:
        for stride in strides:
            self.take(stride)

    def best_of(self, *attempts: Callable[[], list[Guest]]) -> list[Guest]:
        """Each attempt returns who is left out. Keeps the first that leaves nobody, else the one that saves most."""
        mark, best = self.mark(), None
        for attempt in attempts:
            left = attempt()
            if not left or len(attempts) == 1:
                return left
            rank = shortfall(left), self.moves(mark)
            strides = self.undo(mark)
            if best is None or rank < best[0]:
                best = rank, left, strides
        if best is None:
            return []
        self.redo(best[2])
        return best[1]

    def create(self, guests: list[Guest]) -> None:
        """Record guests that a search has just allocated."""
        self.strides += [[Step("create", g, g.instance, g.instance, NOWHERE, g.host)] for g in guests]

    def delete(self, guest: Guest) -> None:
        self.take([Step("delete", guest, guest.instance, guest.instance, guest.host, NOWHERE)])

    def in_place(self, action: str, guest: Guest, after: Instance) -> None:
        self.take([Step(action, guest, guest.instance, after, guest.host, guest.host)])

    def switch(self, guest: Guest, state: str) -> None:
        if guest.instance.state != state:
            self.in_place("stop" if state == "stopped" else "start", guest, replace(guest.instance, state=state))

    def move(self, moves: Moves) -> bool:
        """Take these moves in one wave, if that is safe."""
        if not self.may_move(moves):
            return False
        down = self.allocation.down
        self.take(
            [Step("restart" if g.host in down else "migrate", g, g.instance, g.instance, g.host, to) for g, to in moves]
        )
        return True

    def may_move(self, moves: Moves) -> bool:
        """Every move of every plan passes here, so no fault in a search can make a plan unsafe."""
        allocation = self.allocation
        if any(
            to == g.host or why_fixed(allocation, g) or to not in reach(allocation, g.instance, g.host)
            for g, to in moves
        ):
            return False
        for host in {host for __, host in moves}:
            if host in allocation.closed or not holds(
                allocation.free[host], allocation.total(g for g, to in moves if to == host)
            ):
                return False
        if not any(guest.usages for guest, __ in moves):
            return True
        if why_needed_up([guest for guest, __ in moves if moves_cold(allocation, guest.instance, guest.host)]):
            return False
        if len(moves) == 1:
            return self._groups_admit(*moves[0])
        if not self._safe_in_flight(moves):
            return False
        with allocation.without(guest for guest, __ in moves):
            for guest, host in moves:
                if not allocation.groups_admit(guest, host):
                    return False
                allocation.put(guest, host)
        return True

    def _groups_admit(self, guest: Guest, host: int) -> bool:
        source = self.allocation.lift(guest)
        admitted = self.allocation.groups_admit(guest, host)
        self.allocation.put(guest, source)
        return admitted

    def _safe_in_flight(self, moves: Moves) -> bool:
        migrating = Counter(
            usage for guest, __ in moves if guest.host not in self.allocation.down for usage in guest.usages
        )
        if any(count > (usage.group.max_moving or count) for usage, count in migrating.items()):
            return False
        for usage in {usage for guest, __ in moves for usage in guest.usages if usage.binds and usage.apart}:
            arrivals = [(usage.domain_of[host], guest.key) for guest, host in moves if usage in guest.usages]
            for domain in {domain for domain, __ in arrivals}:
                keys = {key for there, key in arrivals if there == domain}.union(usage.present.get(domain, ()))
                if len(keys) > usage.group.max_per_scope and not usage.allowance:
                    return False
        return True

    def _set(self, guest: Guest, instance: Instance, host: int) -> None:
        self.allocation.lift(guest)
        if instance is not guest.instance:
            twin = self.allocation.guest(instance)
            guest.instance, guest.size, guest.usages, guest.key = instance, twin.size, twin.usages, twin.key
        if host != NOWHERE:
            self.allocation.put(guest, host)
