"""Gets a batch of guests to new hosts: search, then order, then bystanders. Every planner goes through here."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, by_priority, shortfall, tiers, ties
from ..rules.mobility import aim
from ..search.batch import assign
from ..search.bounds import beyond_help
from ..search.choice import Chooser
from ..search.strategies import ByLoad
from .change import both
from .draft import Draft
from .exhaustive import choices_if_few, move_by_any_way
from .first_fit import first_fit
from .goal import Goal, is_hopeless
from .ordering import commit, go, straighten
from .room import Clearing, MayMove, companions
from .shortest import Shortest

_CLEARING_EFFORT = 1_500  # for each guest that is left out
_CLEARING_EFFORT_MOST = 60_000
_SHORTEST_EFFORT = 5_000
_SHORTEST_SIZE = 400  # guests times hosts
_MOST_BYSTANDERS = 6


@dataclass
class Relocation:
    """Guests come with `origin` and `allowed` set. `bystander` says which others may move to make room.

    Without `thorough`, any plan will do; whether a complete one is found does not depend on it. Without
    `salvage`, no effort goes into saving a part of a hopeless batch.
    """

    draft: Draft
    bystander: MayMove | None = None
    thorough: bool = True
    salvage: bool = True
    patience: float = 1
    impossible: bool = False  # proven that the last batch cannot be placed whole
    in_vain: int = 0

    def run(self, guests: list[Guest]) -> list[Guest]:
        """Returns who is left out."""
        draft, mark, bystander = self.draft, self.draft.mark(), self.bystander
        left = self.alone(guests)
        if not left or bystander is None:
            return left
        alone = draft.undo(mark)
        small = len(guests) * len(draft.allocation.hosts) <= _SHORTEST_SIZE
        hopeless = beyond_help(draft.allocation, guests) or (
            small and is_hopeless(draft.allocation, Goal(guests), bystander)
        )
        self.impossible = hopeless
        if hopeless and not self.salvage:
            return guests

        def as_before() -> list[Guest]:
            draft.redo(alone)
            return self._make_room(guests, left, mark)

        def hardest_first() -> list[Guest]:
            stuck = self._make_room(left, left, mark)
            rest = _unmoved(by_priority(set(guests).difference(left)))
            return self._make_room(guests, stuck + self.alone(rest), mark)

        def by_tiers() -> list[Guest]:
            return [
                guest for tier in tiers(guests) for guest in self._make_room(guests, self.alone(_unmoved(tier)), mark)
            ]

        def largest_first() -> list[Guest]:
            if not first_fit(draft, guests, bystander):
                return guests
            straighten(draft, mark)
            return []

        leaving = not hopeless and all(guest.origin in draft.allocation.closed for guest in guests)
        outranks = shortfall(left)[0] > min(guest.instance.priority for guest in guests)
        still = draft.best_of(
            as_before, *[hardest_first] * (not hopeless), *[by_tiers] * outranks, *[largest_first] * leaving
        )
        self.impossible = hopeless
        return still if hopeless or not small else self._shorten(guests, still, mark)

    def hastily(self, guests: list[Guest]) -> list[Guest]:
        """For a trial with many guests on closed hosts, where a search in vain would cost too much."""
        draft, mark = self.draft, self.draft.mark()
        left = Relocation(draft, patience=0).alone(guests)
        if left and self.bystander:
            if not first_fit(draft, left, self.bystander, preferences=True):
                draft.undo(mark)
                if not first_fit(draft, guests, self.bystander, preferences=True):
                    return guests
            straighten(draft, mark)
            return []
        return left

    def alone(self, guests: list[Guest]) -> list[Guest]:
        """Move nobody else. First with each guest's old place still taken, so that no step waits for another."""
        allocation = self.draft.allocation
        movers = [guest for guest in guests if guest.origin != NOWHERE]
        if not any(guest.origin not in allocation.closed or _repels(guest) for guest in movers):
            return self._attempt(guests, [], preferences=self.thorough)
        careful = partial(self._attempt, guests, movers, preferences=self.thorough)
        return self.draft.best_of(careful, partial(self._attempt, guests, [], preferences=True))

    def _attempt(self, guests: list[Guest], shadowed: list[Guest], preferences: bool) -> list[Guest]:
        draft, allocation = self.draft, self.draft.allocation
        movers = {_stand_in(allocation, guest): guest for guest in guests if guest.origin != NOWHERE}
        new = [guest for guest in guests if guest.origin == NOWHERE]
        shadows = {_shadow(guest): guest.origin for guest in shadowed}
        with allocation.without(movers.values()):
            allocation.arrange(shadows)
            self.impossible = self._assign([*movers, *new], preferences) and not shadows
            allocation.arrange(dict.fromkeys(shadows, NOWHERE))
            targets = {
                guest: host for stand_in, guest in movers.items() if (host := allocation.lift(stand_in)) != guest.origin
            }
            births = {guest: allocation.lift(guest) for guest in new} if movers else {}
        stuck = set(commit(draft, targets))
        self.impossible &= not any(guest.becomes for guest in movers.values())
        for guest, host in births.items():
            if host != NOWHERE and allocation.admits(guest, host):
                allocation.put(guest, host)
        draft.create([guest for guest in new if guest.host != NOWHERE])
        left = [guest for guest in guests if guest.host == guest.origin or guest in stuck]
        return self._sweep(left) if movers else left

    def _assign(self, guests: list[Guest], preferences: bool) -> bool:
        """A planner may try many batches. Each search in vain halves the next one's effort, which bounds their sum."""
        proven = assign(
            self.draft.allocation, guests, preferences=preferences, patience=self.patience / 2 ** min(6, self.in_vain)
        )
        self.in_vain += not proven and bool(_unmoved(guests))
        return proven

    def _sweep(self, left: list[Guest]) -> list[Guest]:
        """Whatever came of search and order, nobody stays out who could simply go."""
        while left:
            chooser = Chooser(
                self.draft.allocation, ByLoad(self.draft.allocation, left, self.draft.allocation.options.strategy)
            )
            still = [guest for guest in by_priority(left) if not self._go_now(chooser, guest)]
            if len(still) == len(left):
                break
            left = still
        return left

    def _go_now(self, chooser: Chooser, guest: Guest) -> bool:
        allocation = self.draft.allocation
        if guest.origin == NOWHERE:
            self.draft.create([guest] if chooser.place(guest) else [])
            return guest.host != NOWHERE
        with allocation.without([guest]):
            host = chooser.choose(_stand_in(allocation, guest))
        return host != NOWHERE and go(self.draft, [guest], {guest: host})

    def _make_room(self, asked: list[Guest], left: list[Guest], mark: int) -> list[Guest]:
        if not left or self.bystander is None:
            return left
        effort = Effort(int(min(_CLEARING_EFFORT * (1 + len(left)), _CLEARING_EFFORT_MOST) * self.patience))
        clearing = Clearing(self.draft, asked, self.bystander, effort)
        failed = set()
        for guest in sorted(
            by_priority(left), key=lambda g: (-g.instance.priority, -self.draft.allocation.bulk(g.size))
        ):
            if guest.host == guest.origin and guest.kind() not in failed and not effort.spent:
                before = self.draft.mark()
                if not (clearing.shift(guest) or self._move_company(guest, asked)):
                    self.draft.undo(before)
                    failed.add(guest.kind())
        left = self._sweep(_unmoved(left))
        straighten(self.draft, mark)
        return left

    def _move_company(self, guest: Guest, asked: list[Guest]) -> bool:
        """An affinity group that spans hosts goes to another rack, say, with those who were not asked to move."""
        company = companions(guest) if any(map(ties, guest.usages)) else []
        others = [mate for mate in company if mate not in asked]
        if not company or not all(map(self.bystander or bool, others)) or len({mate.host for mate in company}) == 1:
            return False
        allocation = self.draft.allocation
        origins = {mate: mate.origin for mate in company if mate in asked}
        for mate in others:
            aim(allocation, mate)
        with allocation.closing(origins.values()):
            for mate in origins:
                mate.origin = mate.host
            left = self._attempt(company, [], preferences=True)
        for mate, origin in origins.items():
            mate.origin = origin
        return not left

    def _shorten(self, guests: list[Guest], left: list[Guest], mark: int) -> list[Guest]:
        """For a small job, look for the fewest bystanders, and for a plan that the rules of thumb missed."""
        draft = self.draft
        most = len(guests) + _MOST_BYSTANDERS if left else draft.moves(mark) - 1
        if not (left or self.thorough) or not self.bystander:
            return left
        strides = draft.undo(mark)
        search = Shortest(draft, Goal(guests), self.bystander, Effort(int(_SHORTEST_EFFORT * self.patience)))
        if search.run(most):
            return []
        self.impossible = search.exhausted
        if left and not search.exhausted and self._by_any_way(guests, self.bystander):
            return []
        draft.redo(strides)
        return left

    def _by_any_way(self, guests: list[Guest], bystander: MayMove) -> bool:
        """The last resort, which a mere trial goes without."""
        choices = choices_if_few(self.draft.allocation, guests, bystander) if self.patience >= 1 else None
        if choices is None:
            return False
        self.impossible = not move_by_any_way(self.draft, guests, choices)
        return not self.impossible


def _unmoved(guests: list[Guest]) -> list[Guest]:
    return [guest for guest in guests if guest.host == guest.origin]


def _repels(guest: Guest) -> bool:
    return any(usage.binds and usage.apart and usage.group.scope != "host" for usage in guest.usages)


def _stand_in(allocation: Allocation, guest: Guest) -> Guest:
    """The guest as the search must see it."""
    if guest.becomes is None:
        return guest
    stand_in = allocation.guest(both(guest.instance, guest.becomes))
    stand_in.origin, stand_in.allowed = guest.origin, guest.allowed
    return stand_in


def _shadow(guest: Guest) -> Guest:
    """What a guest in flight still holds on its source."""
    return Guest(guest.instance, guest.size, tuple(usage for usage in guest.usages if usage.binds and usage.apart))
