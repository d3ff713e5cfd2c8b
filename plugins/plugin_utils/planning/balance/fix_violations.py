"""Fixes broken rules: each fault by its cheapest remedy, and then all at once if that takes fewer moves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..effort import Effort
from ..planners.leaving import sort_out
from ..planners.plan_limits import PlanLimits
from ..rules import faults
from ..rules.guest import GroupUsage, Guest, by_name
from ..rules.mobility import aim, may_give_way
from ..rules.preferences import penalty_of_leaving
from ..steps.goal import Goal, is_hopeless
from ..steps.relocation import Relocation
from ..steps.room import block_of
from ..steps.shortest import Shortest

_REMEDIES_TRIED = 6
_EFFORT_EACH = 2_000
_EFFORT_WHOLE = 15_000
_EFFORT_ALL = 100_000
_DEPTH = 8  # moves beyond those that are plainly needed
_PATIENCE = 0.2


def fix_violations(limits: PlanLimits) -> None:
    _Fixer(limits).run()


class _Fixer:
    def __init__(self, limits: PlanLimits) -> None:
        self.limits, self.draft, self.allocation = limits, limits.draft, limits.allocation
        self.bystander = partial(may_give_way, self.allocation)
        self.effort = Effort(_EFFORT_ALL)

    def run(self) -> None:
        draft, allocation = self.draft, self.allocation
        allocation.allow_no_worse()
        mark, everything = draft.mark(), self._goal()
        if not (everything.leaving or everything.hosts or everything.groups):
            return
        allowances = {usage: usage.allowance for usage in allocation.usages.values()}
        origins = {guest: guest.host for guest in everything.leaving}
        self.limits.run(self._relocate, everything.leaving)
        self._ratchet(mark)
        for usage in everything.groups:
            self._fix_group(usage)
        for host in everything.hosts:
            self._fix_host(host)
        achieved = Goal(
            [guest for guest, origin in origins.items() if guest.host != origin],
            [host for host in everything.hosts if not allocation.overfull(host)],
            {usage: usage.excess for usage in everything.groups},
        )
        for usage, allowance in allowances.items():
            usage.allowance = allowance
        if achieved == everything or not self._search(everything, mark, self.limits.moves_left() + draft.moves(mark)):
            self._search(achieved, mark, draft.moves(mark) - 1)

    def _goal(self) -> Goal:
        allocation = self.allocation
        resting = [host for host, found in enumerate(allocation.hosts) if found.state == "maintenance"]
        leaving, *__ = sort_out(self.draft, [guest for host in resting for guest in allocation.on(host)])
        leaving += [aim(allocation, guest) for guest in faults.misplaced(allocation) if self.bystander(guest)]
        return Goal(
            by_name(set(leaving)), faults.overcommitted(allocation), dict.fromkeys(faults.broken(allocation), 0)
        )

    def _relocate(self, guests: list[Guest]) -> list[Guest]:
        return Relocation(self.draft, self.bystander).run([guest for guest in guests if guest.host == guest.origin])

    def _ratchet(self, mark: int) -> None:
        """What the steps since the mark have fixed stays fixed."""
        for step in self.draft.steps(mark):
            for usage in step.guest.usages:
                usage.allowance = min(usage.allowance, usage.excess)

    def _fix_group(self, usage: GroupUsage) -> None:
        while usage.excess and self.limits.moves_left() > 0:
            mark, excess = self.draft.mark(), usage.excess
            for bystanders in (False, True):
                for guests, allowance in list(self._remedies(usage))[: None if not bystanders else _REMEDIES_TRIED]:
                    usage.allowance = allowance
                    if self.draft.mark() == mark and self._apply(guests, bystanders) and usage.excess >= excess:
                        self.draft.undo(mark)
            usage.allowance = excess
            if self.draft.mark() == mark and not self._search(
                Goal([], [], {usage: excess - 1}), mark, _DEPTH, small=True
            ):
                return
            self._ratchet(mark)

    def _remedies(self, usage: GroupUsage) -> Iterator[tuple[list[Guest], int]]:
        """Who might move, and how broken the group may be afterwards. The cheapest come first."""
        allocation = self.allocation

        def cost(guests: list[Guest]) -> tuple[int, int, int, float]:
            helps = sum(allocation.overfull(g.host) + sum(_offends(t, g) for t in g.usages) for g in guests)
            return (
                len({mate for guest in guests for mate in block_of(guest)}),
                -helps,
                sum(penalty_of_leaving(allocation, g) for g in guests),
                sum(allocation.bulk(g.size) for g in guests),
            )

        clusters = sorted(usage.offenders(), key=cost)
        if not usage.apart:
            members = by_name(usage.members)
            for guests in [[g for g in members if g not in kept] for kept in clusters[::-1][:_REMEDIES_TRIED]] + [
                members
            ]:
                if all(map(self.bystander, guests)):
                    yield guests, 0
        movable = [guests for guests in clusters if all(map(self.bystander, guests))]
        yield from ((guests, usage.excess - 1) for guests in movable[: 4 * _REMEDIES_TRIED])

    def _fix_host(self, host: int) -> None:
        allocation, mark = self.allocation, self.draft.mark()
        if not allocation.overfull(host):
            return
        allowances = {usage: usage.allowance for guest in allocation.residents[host] for usage in guest.usages}
        while allocation.overfull(host) and self.limits.moves_left() > 0 and self._relieve(host):
            pass
        most = (
            min(_DEPTH, self.limits.moves_left()) + self.draft.moves(mark)
            if allocation.overfull(host)
            else self.draft.moves(mark) - 1
        )
        self._search(Goal([], [host], {t: t.excess for t in allowances if t.binds}), mark, most, small=True)
        self._ratchet(mark)

    def _relieve(self, host: int) -> bool:
        """Move the guest that takes most off what is over, and of those the least attached, then the smallest."""
        allocation = self.allocation

        def usefulness(guest: Guest) -> tuple[float, int, float]:
            freed = sum(
                min(1, amount / -room)
                for amount, room in zip(guest.size, allocation.free[host], strict=True)
                if room < 0
            )
            return -freed / len(block_of(guest)), penalty_of_leaving(allocation, guest), allocation.bulk(guest.size)

        useful = [
            guest
            for guest in allocation.on(host)
            if self.bystander(guest) and faults.uses_what_lacks(allocation, guest)
        ]
        useful.sort(key=usefulness)
        with allocation.closing([host]):
            smallest = sorted(useful, key=lambda guest: allocation.bulk(guest.size))[:2]
            return any(self._apply([guest], False) for guest in useful) or any(self._apply([g], True) for g in smallest)

    def _apply(self, guests: list[Guest], bystanders: bool) -> bool:
        """Move all of them, or nobody."""
        draft, mark = self.draft, self.draft.mark()
        block = by_name({mate for guest in guests for mate in block_of(guest)})
        if not all(map(self.bystander, block)) or (bystanders and not self.effort.spend(_EFFORT_EACH // 10)):
            return False
        relocation = Relocation(draft, self.bystander if bystanders else None, salvage=False, patience=_PATIENCE)
        aimed = [aim(self.allocation, guest) for guest in block]
        if self.limits.run(relocation.run, aimed):
            draft.undo(mark)
            return False
        return True

    def _search(self, goal: Goal, mark: int, most: int, small: bool = False) -> bool:
        """Replace the steps since the mark, if at most that many moves reach the goal."""
        draft = self.draft
        if most < 1 or (small and self.effort.spent):
            return False
        most = min(most, draft.moves(mark) + len(goal.leaving) + _DEPTH)
        strides = draft.undo(mark)
        for guest in goal.leaving:
            aim(self.allocation, guest)
        effort = Effort(units := _EFFORT_EACH if small else _EFFORT_WHOLE)
        found = not is_hopeless(self.allocation, goal, self.bystander)
        found = found and Shortest(draft, goal, self.bystander, effort).run(most) and self.limits.holds()
        self.effort.spend(units - effort.left)
        if not found:
            draft.undo(mark)
            draft.redo(strides)
        return found


def _offends(usage: GroupUsage, guest: Guest) -> bool:
    crowd = usage.present.get(usage.domain_of[guest.host], ())
    return usage.binds and bool(usage.excess) and (not usage.apart or len(crowd) > usage.group.max_per_scope)
