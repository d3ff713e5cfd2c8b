"""Levels the hosts' load: the best move or exchange, again and again, while one is worth its cost."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import islice, product

from ...fleet.resources import holds
from ..effort import Effort
from ..planners.plan_limits import PlanLimits
from ..steps.ordering import commit, straighten
from .annealing import anneal
from .load import Block, Load, harms_no_preference, movable_blocks

_EXTREMES = 3  # hosts at each end of each resource, between which the best move is sought
_TARGETS = 12
_CHECKED_MOVES = 200


def level_load(limits: PlanLimits) -> None:
    draft, allocation = limits.draft, limits.allocation
    hosts = [
        host
        for host, found in enumerate(allocation.hosts)
        if found.state == "up" and min(allocation.usable[host][:2]) > 0
    ]
    if len(hosts) < 2 or limits.moves_left() <= 0:
        return
    allocation.allow_no_worse()
    mark, budget, blocks = draft.mark(), limits.moves_left(), movable_blocks(allocation, hosts)
    _Descent(limits, hosts, blocks, None).run()
    if draft.mark() > mark and not limits.holds():
        draft.undo(mark)
        _Descent(limits, hosts, blocks, Effort(_CHECKED_MOVES)).run()
    if draft.mark() > mark and limits.moves_left() <= 1:  # an exchange takes two
        _choose_better(limits, hosts, blocks, mark, budget)
    straighten(draft, mark)


def _choose_better(limits: PlanLimits, hosts: list[int], blocks: list[Block], mark: int, budget: int) -> None:
    """The best moves one by one are seldom the best set."""
    draft, allocation = limits.draft, limits.allocation
    reached, unevenness = {block: block.host for block in blocks}, Load(allocation, hosts).unevenness()
    strides = draft.undo(mark)
    targets = anneal(allocation, hosts, reached, budget)
    stuck = commit(draft, {guest: host for block, host in targets.items() for guest in block.guests})
    if stuck or Load(allocation, hosts).unevenness() >= unevenness or not limits.holds():
        draft.undo(mark)
        draft.redo(strides)


class _Descent:
    """With `checks`, the plan's limits are checked after each move."""

    def __init__(self, limits: PlanLimits, hosts: list[int], blocks: list[Block], checks: Effort | None) -> None:
        self.limits, self.allocation, self.checks = limits, limits.allocation, checks
        self.budget = limits.moves_left()
        self.load = Load(self.allocation, hosts)
        self.on: dict[int, list[Block]] = {host: [] for host in hosts}
        for block in blocks:
            self.on[block.host].append(block)
        self.by_share = [sorted((share[host], host) for host in hosts) for share in self.load.share]

    def run(self) -> None:
        while self._between_extremes() or self._sweep() or self._exchanges():
            pass

    def _between_extremes(self) -> bool:
        sources = {host for ranked in self.by_share for __, host in ranked[-_EXTREMES:]}
        targets = {host for ranked in self.by_share for __, host in ranked[:_EXTREMES]}
        return self._take_best(
            (block, target) for host in sorted(sources) for block in self.on[host] for target in sorted(targets)
        )

    def _sweep(self) -> bool:
        """Rules may keep the extremes apart, so give every host a turn."""
        moved = False
        for source in sorted(self.on, key=lambda host: (-self.load.share[0][host] - self.load.share[1][host], host)):
            while self.budget > 0 and self._take_best(self._moves_from(source)):
                moved = True
        return moved

    def _moves_from(self, source: int) -> Iterable[tuple[Block, int]]:
        emptiest: dict[frozenset[int], list[int]] = {}
        for block in self.on[source]:
            if block.hosts not in emptiest:
                emptiest[block.hosts] = sorted({host for r in (0, 1) for host in self._emptier(r, source, block.hosts)})
            yield from ((block, target) for target in emptiest[block.hosts])

    def _emptier(self, resource: int, source: int, allowed: frozenset[int]) -> Iterable[int]:
        ranked = self.by_share[resource]
        below = islice(ranked, bisect_left(ranked, (self.load.share[resource][source], source)))
        return islice((host for __, host in below if host in allowed and host not in self.allocation.closed), _TARGETS)

    def _take_best(self, moves: Iterable[tuple[Block, int]]) -> bool:
        free, gain, ranked = self.allocation.free, self.load.gain, []
        for block, target in moves if self.budget > 0 else ():
            if target in block.hosts and target != block.host and holds(free[target], block.size):
                worth = gain(block.size, block.host, target) / len(block.guests)
                if worth and len(block.guests) <= self.budget:
                    ranked.append((-worth, block.guests[0].name, target, block))
        return any(self._take([(block, target)]) for *__, target, block in sorted(ranked))

    def _exchanges(self) -> bool:
        """A host short of vCPUs and one short of memory are helped by no single move, but by trading guests."""
        vcpus, memory = self.load.share
        leaning = sorted(self.on, key=lambda host: (vcpus[host] - memory[host], host))
        ends = min(len(leaning) // 2, max(_EXTREMES, len(leaning) // 10))
        traded = False
        for place in range(ends):
            partners = leaning[::-1][:ends][max(0, place - _EXTREMES) : place + _EXTREMES]
            traded |= self._exchange(leaning[place], partners)
        return traded

    def _exchange(self, host: int, partners: list[int]) -> bool:
        ranked = []
        for ours, theirs in product(self.on[host], [block for partner in partners for block in self.on[partner]]):
            able = (
                theirs.host in ours.hosts and host in theirs.hosts and len(ours.guests + theirs.guests) <= self.budget
            )
            if able and (worth := self.load.gain(ours.size, host, theirs.host, back=theirs.size)):
                ranked.append(
                    (-worth, ours.guests[0].name, theirs.guests[0].name, [(ours, theirs.host), (theirs, host)])
                )
        return any(self._take(moves) or self._take(moves[::-1]) for *__, moves in sorted(ranked))

    def _take(self, moves: list[tuple[Block, int]]) -> bool:
        draft, sources = self.limits.draft, [block.host for block, __ in moves]
        mark = draft.mark()
        done = all(
            harms_no_preference(self.allocation, block, target)
            and draft.move([(guest, target) for guest in block.guests])
            for block, target in moves
        )
        if not done or (self.checks and not (self.checks.spend() and self.limits.holds())):
            draft.undo(mark)
            return False
        for (block, target), source in zip(moves, sources, strict=True):
            self._note(block, source, target)
        return True

    def _note(self, block: Block, source: int, target: int) -> None:
        for usage in (usage for guest in block.guests for usage in guest.usages):
            usage.allowance = min(usage.allowance, usage.excess)
        self.budget -= len(block.guests)
        self.on[source].remove(block)
        self.on[target].append(block)
        for ranked, share in zip(self.by_share, self.load.share, strict=True):
            for host in (source, target):
                del ranked[bisect_left(ranked, (share[host], host))]
        self.load.shift(block.size, source, target)
        for ranked, share in zip(self.by_share, self.load.share, strict=True):
            for host in (source, target):
                insort(ranked, (share[host], host))
