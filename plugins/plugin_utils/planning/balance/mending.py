"""Mends broken rules: each fault by its cheapest remedy, and then all at once if that takes fewer moves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..effort import Effort
from ..planners.guard import Guard
from ..planners.leaving import sort_out
from ..rules import faults
from ..rules.guest import Guest, by_name
from ..rules.mobility import aim, may_give_way
from ..rules.tallies import Tally
from ..rules.wishes import regret_of_leaving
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


class Mending:
    def __init__(self, guard: Guard) -> None:
        self.guard, self.draft, self.board = guard, guard.draft, guard.board
        self.bystander = partial(may_give_way, self.board)
        self.effort = Effort(_EFFORT_ALL)

    def run(self) -> None:
        draft, board = self.draft, self.board
        board.allow_no_worse()
        mark, everything = draft.mark(), self._goal()
        if not (everything.leaving or everything.hosts or everything.groups):
            return
        allowances = {tally: tally.allowance for tally in board.tallies.values()}
        origins = {guest: guest.host for guest in everything.leaving}
        self.guard.run(self._relocate, everything.leaving)
        self._ratchet(mark)
        for tally in everything.groups:
            self._mend_group(tally)
        for host in everything.hosts:
            self._mend_host(host)
        achieved = Goal(
            [guest for guest, origin in origins.items() if guest.host != origin],
            [host for host in everything.hosts if not board.overfull(host)],
            {tally: tally.excess for tally in everything.groups},
        )
        for tally, allowance in allowances.items():
            tally.allowance = allowance
        if achieved == everything or not self._search(everything, mark, self.guard.moves_left() + draft.moves(mark)):
            self._search(achieved, mark, draft.moves(mark) - 1)

    def _goal(self) -> Goal:
        board = self.board
        resting = [host for host, found in enumerate(board.hosts) if found.state == "maintenance"]
        leaving, *__ = sort_out(self.draft, [guest for host in resting for guest in board.on(host)])
        leaving += [aim(board, guest) for guest in faults.misplaced(board) if self.bystander(guest)]
        return Goal(by_name(set(leaving)), faults.overcommitted(board), dict.fromkeys(faults.broken(board), 0))

    def _relocate(self, guests: list[Guest]) -> list[Guest]:
        return Relocation(self.draft, self.bystander).run([guest for guest in guests if guest.host == guest.origin])

    def _ratchet(self, mark: int) -> None:
        """What the steps since the mark have mended stays mended."""
        for step in self.draft.steps(mark):
            for tally in step.guest.tallies:
                tally.allowance = min(tally.allowance, tally.excess)

    def _mend_group(self, tally: Tally) -> None:
        while tally.excess and self.guard.moves_left() > 0:
            mark, excess = self.draft.mark(), tally.excess
            for bystanders in (False, True):
                for guests, allowance in list(self._remedies(tally))[: None if not bystanders else _REMEDIES_TRIED]:
                    tally.allowance = allowance
                    if self.draft.mark() == mark and self._apply(guests, bystanders) and tally.excess >= excess:
                        self.draft.undo(mark)
            tally.allowance = excess
            if self.draft.mark() == mark and not self._search(
                Goal([], [], {tally: excess - 1}), mark, _DEPTH, small=True
            ):
                return
            self._ratchet(mark)

    def _remedies(self, tally: Tally) -> Iterator[tuple[list[Guest], int]]:
        """Who might move, and how broken the group may be afterwards. The cheapest come first."""
        board = self.board

        def cost(guests: list[Guest]) -> tuple[int, int, int, float]:
            helps = sum(board.overfull(g.host) + sum(_offends(t, g) for t in g.tallies) for g in guests)
            return (
                len({mate for guest in guests for mate in block_of(guest)}),
                -helps,
                sum(regret_of_leaving(board, g) for g in guests),
                sum(board.bulk(g.size) for g in guests),
            )

        clusters = sorted(tally.offenders(), key=cost)
        if not tally.apart:
            members = by_name(tally.members)
            for guests in [[g for g in members if g not in kept] for kept in clusters[::-1][:_REMEDIES_TRIED]] + [
                members
            ]:
                if all(map(self.bystander, guests)):
                    yield guests, 0
        movable = [guests for guests in clusters if all(map(self.bystander, guests))]
        yield from ((guests, tally.excess - 1) for guests in movable[: 4 * _REMEDIES_TRIED])

    def _mend_host(self, host: int) -> None:
        board, mark = self.board, self.draft.mark()
        if not board.overfull(host):
            return
        allowances = {tally: tally.allowance for guest in board.residents[host] for tally in guest.tallies}
        while board.overfull(host) and self.guard.moves_left() > 0 and self._relieve(host):
            pass
        most = (
            min(_DEPTH, self.guard.moves_left()) + self.draft.moves(mark)
            if board.overfull(host)
            else self.draft.moves(mark) - 1
        )
        self._search(Goal([], [host], {t: t.excess for t in allowances if t.binds}), mark, most, small=True)
        self._ratchet(mark)

    def _relieve(self, host: int) -> bool:
        """Move the guest that takes most off what is over, and of those the least attached, then the smallest."""
        board = self.board

        def usefulness(guest: Guest) -> tuple[float, int, float]:
            freed = sum(
                min(1, amount / -room) for amount, room in zip(guest.size, board.free[host], strict=True) if room < 0
            )
            return -freed / len(block_of(guest)), regret_of_leaving(board, guest), board.bulk(guest.size)

        useful = [guest for guest in board.on(host) if self.bystander(guest) and faults.uses_what_lacks(board, guest)]
        useful.sort(key=usefulness)
        with board.closing([host]):
            smallest = sorted(useful, key=lambda guest: board.bulk(guest.size))[:2]
            return any(self._apply([guest], False) for guest in useful) or any(self._apply([g], True) for g in smallest)

    def _apply(self, guests: list[Guest], bystanders: bool) -> bool:
        """Move all of them, or nobody."""
        draft, mark = self.draft, self.draft.mark()
        block = by_name({mate for guest in guests for mate in block_of(guest)})
        if not all(map(self.bystander, block)) or (bystanders and not self.effort.spend(_EFFORT_EACH // 10)):
            return False
        relocation = Relocation(draft, self.bystander if bystanders else None, salvage=False, patience=_PATIENCE)
        aimed = [aim(self.board, guest) for guest in block]
        if self.guard.run(relocation.run, aimed):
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
            aim(self.board, guest)
        effort = Effort(units := _EFFORT_EACH if small else _EFFORT_WHOLE)
        found = not is_hopeless(self.board, goal, self.bystander)
        found = found and Shortest(draft, goal, self.bystander, effort).run(most) and self.guard.holds()
        self.effort.spend(units - effort.left)
        if not found:
            draft.undo(mark)
            draft.redo(strides)
        return found


def _offends(tally: Tally, guest: Guest) -> bool:
    crowd = tally.present.get(tally.domain_of[guest.host], ())
    return tally.binds and bool(tally.excess) and (not tally.apart or len(crowd) > tally.group.max_per_scope)
