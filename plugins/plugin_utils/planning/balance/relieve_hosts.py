"""Relieves the hosts that are short of CPU, the worst first, by moves that gain more than they cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import sub

from ...fleet.resources import holds
from ..effort import Effort
from ..planners.plan_limits import PlanLimits
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from ..rules.mobility import moves_cold
from ..rules.preferences import has_preferences
from ..steps.draft import Step
from .cpu_demand import Demand
from .load import Block, harms_no_preference, movable_blocks

# What a move costs, in the CPUs that it must win.
_COST_OF_A_MOVE = 0.1
_COST_OF_A_RESTART = 1.0
_COST_PER_GIB_OF_MEMORY = 0.01
_COST_PER_GIB_OF_DISK = 0.005

_CANDIDATES = 300  # the least busy hosts that a guest's constraints allow
_TARGETS = 12  # the first of them that would take it, among which the best is sought
_FULL_TARGETS = 5  # the first of them, on which room is sought if no single move helps
_TRIES_WITH_ROOM = 20_000
_FAILED_CHECKS = 200

Move = tuple[Block, int]
Choice = tuple[float, list[Move]]  # what the moves gain beyond their cost


def relieve_hosts(limits: PlanLimits, demand: Demand) -> None:
    if limits.moves_left() > 0:
        limits.allocation.allow_no_worse()
        _Relief(limits, demand).run()


def spares_cpus(demand: Demand, steps: Sequence[Step]) -> bool:
    """Whether steps that were just taken move nobody who rests, and bring no load to a host that is then short."""
    return not any(
        step.after.resting or (demand.is_short(step.target) and any(demand.of([step.guest]))) for step in steps
    )


def _cost(allocation: Allocation, guest: Guest) -> float:
    instance = guest.instance
    memory_gib = instance.memory_mb / 1024 if instance.state == "running" else 0
    disk_gib = instance.disk_gb if instance.storage == "local" else 0
    restart = _COST_OF_A_RESTART if moves_cold(allocation, instance, guest.host) else 0
    return _COST_OF_A_MOVE + _COST_PER_GIB_OF_MEMORY * memory_gib + _COST_PER_GIB_OF_DISK * disk_gib + restart


class _Relief:
    def __init__(self, limits: PlanLimits, demand: Demand) -> None:
        self.limits, self.allocation, self.demand = limits, limits.allocation, demand
        self.hosts = [host for host, found in enumerate(self.allocation.hosts) if found.state == "up"]
        self.on: dict[int, list[Block]] = {host: [] for host in self.hosts}
        blocks = movable_blocks(self.allocation, self.hosts)
        for block in blocks:
            if not any(guest.instance.resting for guest in block.guests):
                self.on[block.host].append(block)
        self.load = {block: self.demand.of(block.guests) for block in blocks}
        self.cost = {block: sum(_cost(self.allocation, guest) for guest in block.guests) for block in blocks}
        self.tries, self.checks = Effort(_TRIES_WITH_ROOM), Effort(_FAILED_CHECKS)
        self.share = {host: demand.share(host) for host in self.hosts}
        self.least_busy = [host for host in self.hosts if host not in self.allocation.closed]
        self.short = {host: demand.shortage(host) for host in self.hosts if demand.is_short(host)}

    def run(self) -> None:
        """A host that nothing helps is passed over: the caller runs this again as long as something moves."""
        while self.short and self.limits.moves_left() > 0:
            source = max(self.short, key=self.short.__getitem__)
            self.least_busy.sort(key=self.share.__getitem__)
            if not (self._take_best(self._single_moves(source)) or self._take_best(self._moves_with_room(source))):
                del self.short[source]

    def _worth_moving(self, source: int) -> Iterator[tuple[Block, float]]:
        for block in self.on[source]:
            if (worth := self.demand.relief(source, self.load[block]) - self.cost[block]) > 0:
                yield block, worth

    def _single_moves(self, source: int) -> Iterator[Choice]:
        for block, worth in self._worth_moving(source):
            for target in self._targets(block, _TARGETS):
                yield worth - self.demand.harm(target, self.load[block]), [(block, target)]

    def _candidates(self, block: Block, most: int) -> Iterator[int]:
        source = block.host
        return islice((host for host in self.least_busy if host in block.hosts and host != source), most)

    def _targets(self, block: Block, most: int) -> list[int]:
        return list(islice((host for host in self._candidates(block, _CANDIDATES) if self._may_go(block, host)), most))

    def _may_go(self, block: Block, host: int) -> bool:
        if not holds(self.allocation.free[host], block.size):
            return False
        return not any(map(has_preferences, block.guests)) or (
            self.limits.draft.may_move([(guest, host) for guest in block.guests])
            and harms_no_preference(self.allocation, block, host)
        )

    def _moves_with_room(self, source: int) -> Iterator[Choice]:
        """A host with idle CPUs may be full of idle guests. One of them leaves first, for any host, the source too."""
        for block, worth in self._worth_moving(source):
            for target in self._candidates(block, _FULL_TARGETS):
                if not self._may_go(block, target) and self.tries.spend(len(self.on[target])):
                    for other in self.on[target]:
                        yield from self._after(other, block, worth)

    def _after(self, other: Block, block: Block, worth: float) -> Iterator[Choice]:
        """The ways in which `block` can take the place of `other`."""
        source, target, demand = block.host, other.host, self.demand
        net = list(map(sub, self.load[block], self.load[other]))
        gain = worth - self.cost[other] - demand.harm(target, net)
        if gain <= 0:
            return
        with self.allocation.without(other.guests):
            fits = self._may_go(block, target)
        for aside in self._targets(other, _FULL_TARGETS) if fits else ():
            if aside != source:
                yield gain - demand.harm(aside, self.load[other]), [(other, aside), (block, target)]
        if fits:
            relief_lost = demand.relief(source, self.load[block]) - demand.relief(source, net)
            yield gain - relief_lost, [(other, source), (block, target)]

    def _take_best(self, choices: Iterator[Choice]) -> bool:
        """Of equals the first is taken, which has the least busy target."""
        ranked = sorted((choice for choice in choices if choice[0] > 0), key=lambda choice: -choice[0])
        return any(self._take(moves) for __, moves in ranked)

    def _take(self, moves: list[Move]) -> bool:
        draft, sources = self.limits.draft, [block.host for block, __ in moves]
        if self.checks.spent or sum(len(block.guests) for block, __ in moves) > self.limits.moves_left():
            return False
        mark = draft.mark()
        done = all(
            harms_no_preference(self.allocation, block, target)
            and draft.move([(guest, target) for guest in block.guests])
            for block, target in moves
        )
        if not (done and self.limits.holds()):
            self.checks.spend(done)
            draft.undo(mark)
            return False
        for (block, target), source in zip(moves, sources, strict=True):
            self._note(block, source, target)
        return True

    def _note(self, block: Block, source: int, target: int) -> None:
        for usage in (usage for guest in block.guests for usage in guest.usages):
            usage.allowance = min(usage.allowance, usage.excess)
        self.on[source].remove(block)
        self.on[target].append(block)
        for host in (source, target):
            self.share[host] = self.demand.share(host)
            self.short.pop(host, None)
            if self.demand.is_short(host):
                self.short[host] = self.demand.shortage(host)
