"""A state to reach by moves, and a quick proof for the many that cannot be reached."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...fleet.resources import holds
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import GroupUsage, Guest
from ..rules.mobility import reach
from ..search.backtracking import backtrack
from .room import MayMove

_EFFORT = 15_000
_FEW = 30
_LARGEST_FLEET = 2_000  # in instances


@dataclass
class Goal:
    """Guests that must leave for one of their `allowed` hosts, hosts that must fit, and how broken groups may be."""

    leaving: list[Guest]
    hosts: list[int] = field(default_factory=list)
    groups: dict[GroupUsage, int] = field(default_factory=dict)

    def limit(self, usage: GroupUsage) -> int:
        return self.groups.get(usage, usage.allowance)


def is_hopeless(allocation: Allocation, goal: Goal, may_move: MayMove) -> bool:
    """Whether the goal fails even if guests could jump to their places, with no order of steps to find."""
    if len(allocation.guests) > _LARGEST_FLEET:
        return False
    leaving = set(goal.leaving)
    movable = [guest for guest in allocation.guests.values() if guest in leaving or may_move(guest)]
    groups = {*goal.groups, *(usage for guest in leaving for usage in guest.usages if usage.binds)}
    concerned = [g for g in movable if g in leaving or g.host in goal.hosts or not groups.isdisjoint(g.usages)]
    # To leave out the others, as if they took no room, makes the search small and its failure still a proof.
    trials = [concerned, movable] if len(concerned) < len(movable) <= _FEW else [concerned]
    return any(_cannot_fit(allocation, goal, guests, movable) for guests in trials)


def _cannot_fit(allocation: Allocation, goal: Goal, guests: list[Guest], lifted: list[Guest]) -> bool:
    choices, may_overflow = {}, {}
    for guest in guests:
        leaves = guest in goal.leaving
        hosts = guest.allowed if leaves else reach(allocation, guest.instance, guest.host)
        choices[guest] = [guest.host] * (not leaves) + [host for host in allocation.open(hosts) if host != guest.host]
        if not leaves and guest.host not in goal.hosts and allocation.overfull(guest.host):
            may_overflow[guest] = guest.host

    def admits(guest: Guest, host: int) -> bool:
        if not holds(allocation.free[host], guest.size) and may_overflow.get(guest) != host:
            return False
        binding = (usage for usage in guest.usages if usage.binds and usage.counts(host))
        return all(usage.excess + usage.worsens(guest, host) <= goal.limit(usage) for usage in binding)

    with allocation.without(lifted):
        if any(map(allocation.overfull, goal.hosts)) or any(usage.excess > most for usage, most in goal.groups.items()):
            return True
        effort = Effort(_EFFORT)
        return len(guests) <= 10 * _FEW and not backtrack(allocation, choices, admits, effort) and not effort.spent
