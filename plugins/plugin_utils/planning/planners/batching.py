"""The next batch of plan_rolling. Counting proposes it, and searches confirm it or cut it down."""

from __future__ import annotations

from collections import Counter

from ...fleet.resources import plus
from ..bisection import largest
from ..effort import Effort
from ..rules.guest import GroupUsage
from ..rules.mobility import why_fixed
from ..steps.draft import Draft, Step
from .leaving import is_emptied, waits_on_host
from .plan_limits import PlanLimits
from .summed_room import SummedRoom

_QUICK = 0.02  # the patience for a mere trial
_EFFORT_OF_MISSES, _MISSES = 8_000, 200
_EFFORT_OF_WHOLE_MISSES, _WHOLE_MISSES = 20_000, 12
_MOST_GUESTS_AFRESH = 400
_MANY_HOSTS = 5

Amounts = dict[int | GroupUsage, int]  # of each resource, and of members that a group can do without


def next_batch(limits: PlanLimits, remaining: list[int], most: int) -> list[int]:
    """Takes the steps that empty it. No hosts, and no steps, if none can be emptied."""
    draft, count = limits.draft, _Count(limits.draft, remaining)
    proposal = count.proposal()
    # Such a batch fills the fleet whatever the strategy, and spare room is far easier to use in one piece.
    packs = limits.spare and _MANY_HOSTS <= len(proposal) < min(most, len(count.uses))
    with draft.allocation.with_strategy("pack" if packs else draft.allocation.options.strategy):
        first = _at_once(limits, proposal[:most])
    for host in first:
        count.add(host)
    _grow(limits, count, most)
    if not count.batch:
        return next(([host] for host in remaining if _try(limits, [host], 1)), [])
    steps = draft.undo(0)
    if len(count.batch) > max(1, len(first)) and _try(limits, count.batch, 5 * _QUICK):
        steps = draft.undo(0)
    draft.redo(_grow_afresh(limits, count, most) or steps)
    return list(count.batch)


class _Count:
    """What each host would use up in a batch, and what the hosts in `batch` leave of it."""

    def __init__(self, draft: Draft, hosts: list[int]) -> None:
        self._draft, allocation = draft, draft.allocation
        self._room = SummedRoom(allocation)
        self._left: Amounts = dict(enumerate(self._room.of(set(range(len(allocation.hosts))) - allocation.closed)))
        for usage in allocation.usages.values():
            if usage.max_unavailable is not None:
                self._left[usage] = usage.max_unavailable - usage.unavailable()
        self.uses = {host: uses for host in hosts if (uses := self._uses(host)) is not None}
        self.batch: list[int] = []

    def admits(self, host: int) -> bool:
        return _covers(self._left, self.uses[host])

    def add(self, host: int) -> None:
        self.batch.append(host)
        _take(self._left, self.uses.pop(host))

    def proposal(self) -> list[int]:
        """As many hosts as the count admits, in their order."""
        left, hosts = dict(self._left), []
        for host, uses in self.uses.items():
            if _covers(left, uses):
                _take(left, uses)
                hosts.append(host)
        return hosts

    def _uses(self, host: int) -> Amounts | None:
        """None if it cannot be emptied at all."""
        draft, allocation = self._draft, self._draft.allocation
        waiting = {guest for guest in allocation.residents[host] if waits_on_host(draft, guest)}
        leaving = allocation.residents[host] - waiting
        if any(why_fixed(allocation, guest) for guest in leaving):
            return None
        own = self._room.of({host} - allocation.closed)
        stops = Counter(usage for guest in waiting if guest.instance.state == "running" for usage in guest.usages)
        uses: Amounts = dict(enumerate(plus(own, allocation.total(leaving))))
        return uses | {usage: number for usage, number in stops.items() if usage in self._left}


def _covers(left: Amounts, uses: Amounts) -> bool:
    return all(amount <= left[key] for key, amount in uses.items())


def _take(left: Amounts, uses: Amounts) -> None:
    for key, amount in uses.items():
        left[key] -= amount


def _at_once(limits: PlanLimits, hosts: list[int]) -> list[int]:
    """Empty as many of the first hosts as one search can. Mostly that is all of them."""
    draft, steps = limits.draft, dict[int, list[list[Step]]]()

    def passes(count: int) -> bool:
        if _try(limits, hosts[:count], _QUICK):
            steps[count] = draft.undo(0)
        return count in steps

    count = largest(passes, 0, len(hosts))
    draft.redo(steps.get(count, []))
    return hosts[:count]


def _grow(limits: PlanLimits, count: _Count, most: int) -> None:
    """Empty one host more at a time, on top of the steps so far. That is cheap, though it may move a guest twice."""
    effort = Effort(_EFFORT_OF_MISSES)
    for host in filter(count.admits, list(count.uses)):
        if len(count.batch) >= most or effort.spent:
            break
        before = limits.work()
        if _try(limits, [*count.batch, host], _QUICK, bystanders=False):
            count.add(host)
        else:
            effort.spend(max(limits.work() - before, _EFFORT_OF_MISSES // _MISSES))


def _grow_afresh(limits: PlanLimits, count: _Count, most: int) -> list[list[Step]]:
    """Search anew for the whole batch with one host more, the smallest first. Returns the steps, if that worked."""
    effort, steps = Effort(_EFFORT_OF_WHOLE_MISSES), []
    for host in filter(count.admits, list(reversed(count.uses))):
        guests = sum(len(limits.allocation.residents[other]) for other in count.batch)
        if len(count.batch) >= most or effort.spent or guests > _MOST_GUESTS_AFRESH:
            break
        before = limits.work()
        if _try(limits, [*count.batch, host], _QUICK):
            count.add(host)
            steps = limits.draft.undo(0)
        else:
            effort.spend(max(limits.work() - before, _EFFORT_OF_WHOLE_MISSES // _WHOLE_MISSES))
    return steps


def _try(limits: PlanLimits, hosts: list[int], patience: float, bystanders: bool = True) -> bool:
    mark = limits.draft.mark()
    with limits.allocation.draining(hosts):
        if is_emptied(limits, hosts, patience, bystanders):
            return True
    limits.draft.undo(mark)
    return False
