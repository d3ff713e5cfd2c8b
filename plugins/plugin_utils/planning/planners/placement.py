"""plan_placement: deletes first, then changes in place, then one search for all that needs a host."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import combinations, islice

from ...fleet import Fleet, Instance
from ...fleet.records import Records
from ..options import Options
from ..plan import Plan
from ..rules import quotas
from ..rules.allocation import Allocation
from ..rules.guest import Guest, by_priority, linked, shortfall, tiers, ties
from ..rules.mobility import aim, may_give_way, reach, why_fixed
from ..steps.change import change, fits_in_place
from ..steps.draft import Draft
from ..steps.relocation import Relocation
from ..steps.room import companions
from .plan_limits import PlanLimits
from .reasons import Explainer, Unplaced
from .requests import Asked, sort_requests
from .result import finish

_SMALL_JOB = 600  # requests times hosts
_LEAVERS_TRIED = 32
_PATIENCE_OF_A_TRIAL = 0.02


def place(fleet: Fleet, requests: Records, options: Options) -> Plan:
    fleet = fleet.counting(name for request in requests.values() for name in request.get("resources", ()))
    draft = Draft(fleet, options)
    asked = sort_requests(draft.allocation, requests)
    removed = (guest.instance for guest in asked.deleted + asked.changing)
    added = (guest.becomes or guest.instance for guest in asked.new + asked.changing)
    if over := quotas.exceeded(fleet, removed, added):
        return finish(draft, [Unplaced(name, over[1], {}) for name in requests])
    for guest in asked.deleted:
        draft.delete(guest)
    limits, placement = PlanLimits(draft), _Placement(draft, asked)
    left = limits.run(placement.run, asked.changing + asked.new)
    explainer = Explainer(draft.allocation, limits.vetoes, requests)
    # Of several changes, one might have made room for another in an order that was not tried.
    proven = len(requests) == 1 if asked.changing else placement.relocation.impossible
    impossible = bool(asked.refusals) or (proven and not limits.vetoes)
    return finish(draft, asked.refusals + [explainer.unplaced(guest, impossible) for guest in left])


class _Placement:
    def __init__(self, draft: Draft, asked: Asked) -> None:
        self.draft, self.allocation, self.unchanged = draft, draft.allocation, asked.unchanged
        self.relocation = Relocation(draft)

    def run(self, guests: list[Guest]) -> list[Guest]:
        attempts = [partial(self._all, guests, keep_company=False)]
        if any(guest.becomes for guest in guests):
            if any(ties(usage) for guest in guests if guest.becomes for usage in guest.usages):
                attempts.append(partial(self._all, guests, keep_company=True))
            if len(tiers(guests)) > 1:
                attempts.append(partial(self._by_tiers, guests))
        small = len(guests) > 1 and len(guests) * len(self.allocation.hosts) <= _SMALL_JOB
        movable = [guest for guest in guests if _may_make_way(self.allocation, guest)] if small else []
        mark, left = self.draft.mark(), self.draft.best_of(*attempts)
        return self._with_other_leavers(guests, movable, left, mark) if movable else left

    def _with_other_leavers(
        self, guests: list[Guest], movable: list[Guest], left: list[Guest], mark: int
    ) -> list[Guest]:
        """One that could change in place may leave instead, if that places more or saves moves."""
        draft, thorough = self.draft, self.relocation
        self.relocation = Relocation(draft, patience=_PATIENCE_OF_A_TRIAL)
        choices = (set(chosen) for count in range(len(movable)) for chosen in combinations(movable, count + 1))
        for leavers in islice(choices, _LEAVERS_TRIED):
            if not left and len(leavers) >= draft.moves(mark):
                break
            best, strides = (shortfall(left), draft.moves(mark)), draft.undo(mark)
            first = [guest for guest in guests if not guest.becomes or (guest in leavers and self._aim(guest))]
            done = set(first).difference(self.relocation.run(first))
            still = self._all([guest for guest in guests if guest not in done], keep_company=False)
            if (shortfall(still), draft.moves(mark)) < best:
                left = still
            else:
                draft.undo(mark)
                draft.redo(strides)
        self.relocation = thorough
        return left

    def _by_tiers(self, guests: list[Guest]) -> list[Guest]:
        """What grows in place may take the room of something more important that comes later."""
        left: list[Guest] = []
        for tier in tiers(guests):
            left += self.run(tier)
        return self._all(left, keep_company=False)

    def _all(self, guests: list[Guest], keep_company: bool) -> list[Guest]:
        new = [guest for guest in guests if not guest.becomes]
        waiting = [guest for guest in guests if guest.becomes]
        if not waiting:
            return self.relocation.run(new)
        if keep_company:
            waiting = self._with_company(waiting)
        while True:
            # A stop that is asked for would otherwise use up what max_unavailable allows a cold move.
            stopping = [guest for guest in waiting if _only_stops(guest)]
            waiting = self._in_place([guest for guest in waiting if not _only_stops(guest)])
            moving = [guest for guest in waiting if self._aim(guest)]
            left = set(self.relocation.run(moving + new))
            self._in_place(stopping)
            new = [guest for guest in new if guest in left]
            done = set(moving) - left
            waiting = [guest for guest in waiting if guest not in done]
            if not done or not waiting:
                return waiting + new

    def _with_company(self, changing: list[Guest]) -> list[Guest]:
        """Move each affinity group of which a member cannot change in place, if all its members were named."""
        named, done = self.unchanged.union(changing), set()
        for unit in linked(changing, ties):
            company = companions(unit[0])
            if len(company) == 1 or not named.issuperset(company):
                continue
            mark = self.draft.mark()
            stuck = self._in_place(unit)
            self.draft.undo(mark)
            if stuck and all(self._aim(mate) for mate in company):
                if self.relocation.run(company):
                    self.draft.undo(mark)
                else:
                    done.update(company)
        return [guest for guest in changing if guest not in done]

    def _in_place(self, guests: list[Guest]) -> list[Guest]:
        """Returns those that cannot stay. Who gives something up goes first, and then who could not move."""

        def order(guest: Guest) -> tuple[bool, int, bool, float]:
            gain = self.allocation.bulk(self.allocation.fleet.size_of(_after(guest))) - self.allocation.bulk(guest.size)
            return gain > 0, -guest.instance.priority, may_give_way(self.allocation, guest), gain

        waiting = sorted(by_priority(guests), key=order)
        while True:
            still = [g for g in waiting if not (_may_stay(self.allocation, g) and change(self.draft, g, _after(g)))]
            if len(still) == len(waiting):
                return still
            waiting = still

    def _aim(self, guest: Guest) -> bool:
        """Make it ready for a search; False if it cannot move."""
        allocation, after = self.allocation, _after(guest)
        aim(allocation, guest)
        hosts = reach(allocation, after, guest.host)
        if fits_in_place(allocation, guest, after) and after.move != "never":
            guest.allowed = hosts  # it can change first, and move as what it has become
            return True
        guest.allowed = allocation.eligibility.share(guest.allowed & hosts)
        return not why_fixed(allocation, guest)


def _after(guest: Guest) -> Instance:
    return guest.becomes or guest.instance


def _may_make_way(allocation: Allocation, guest: Guest) -> bool:
    """Whether it asks for more of its host, or for other company. Any other change is no reason to move."""
    before, after = guest.instance, _after(guest)
    grows = any(new > old for new, old in zip(allocation.fleet.size_of(after), guest.size, strict=True))
    return (grows or not set(after.groups) <= set(before.groups)) and not why_fixed(allocation, guest)


def _only_stops(guest: Guest) -> bool:
    before, after = guest.instance, _after(guest)
    return after.state == "stopped" and after == replace(before, state="stopped")


def _may_stay(allocation: Allocation, guest: Guest) -> bool:
    """A rule that its host already breaks, and that the request leaves alone, does not move it."""
    broken = allocation.eligibility.unmet(guest.instance, guest.host)
    return all(demand in broken for demand in allocation.eligibility.unmet(_after(guest), guest.host))
