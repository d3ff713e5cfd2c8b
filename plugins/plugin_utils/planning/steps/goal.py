"""A state to reach by moves, and a quick proof for the many that cannot be reached."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..effort import Effort
from ..rules.board import Board, holds
from ..rules.guest import Guest, by_name
from ..rules.mobility import reach
from ..rules.tallies import Tally
from .room import MayMove

_EFFORT = 6_000
_LARGEST_FLEET = 2_000  # in instances


@dataclass
class Goal:
    """Guests that must leave for one of their `allowed` hosts, hosts that must fit, and how broken groups may be."""

    leaving: list[Guest]
    hosts: list[int] = field(default_factory=list)
    groups: dict[Tally, int] = field(default_factory=dict)

    def limit(self, tally: Tally) -> int:
        return self.groups.get(tally, tally.allowance)


def is_hopeless(board: Board, goal: Goal, may_move: MayMove) -> bool:
    """Whether the goal fails even in a fleet that holds only what cannot move, and those whom the goal concerns."""
    if len(board.guests) > _LARGEST_FLEET:
        return False
    leaving = set(goal.leaving)
    movable = [guest for guest in board.guests.values() if guest in leaving or (guest.host >= 0 and may_move(guest))]
    groups = {*goal.groups, *(tally for guest in leaving for tally in guest.tallies if tally.binds)}
    concerned = [g for g in movable if g in leaving or g.host in goal.hosts or not groups.isdisjoint(g.tallies)]
    choices = {}
    for guest in by_name(concerned):
        hosts = guest.allowed if guest in leaving else reach(board, guest.instance, guest.host)
        choices[guest] = [guest.host] * (guest not in leaving) + [h for h in board.open(hosts) if h != guest.host]
    may_overflow = {guest: guest.host for guest in concerned if guest not in leaving and guest.host not in goal.hosts}
    with board.without(movable):
        if any(map(board.overfull, goal.hosts)) or any(tally.excess > goal.limit(tally) for tally in groups):
            return True
        return not _may_fit(board, goal, choices, may_overflow, Effort(_EFFORT))


def _may_fit(
    board: Board, goal: Goal, choices: dict[Guest, list[int]], may_overflow: dict[Guest, int], effort: Effort
) -> bool:
    """Backtracking, the guest with the fewest hosts first. Once the effort is spent, it may."""
    if not choices or not effort.spend(10 + sum(map(len, choices.values()))):
        return True

    def admits(guest: Guest, host: int) -> bool:
        room = may_overflow.get(guest) == host or holds(board.free[host], guest.size)
        binding = (tally for tally in guest.tallies if tally.binds and tally.counts(host))
        return room and all(tally.excess + tally.worsens(guest, host) <= goal.limit(tally) for tally in binding)

    narrowed = {guest: [host for host in hosts if admits(guest, host)] for guest, hosts in choices.items()}
    guest = min(narrowed, key=lambda guest: (len(narrowed[guest]), -board.bulk(guest.size)))
    for host in narrowed.pop(guest):
        board.put(guest, host)
        fits = _may_fit(board, goal, narrowed, may_overflow, effort)
        board.lift(guest)
        if fits:
            return True
    return False
