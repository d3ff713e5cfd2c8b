"""The fewest moves that reach a goal, by iterative deepening. For small jobs; the effort bounds it.

It takes a fault, and tries each move that could help with it, even onto a host with no room: that is one more fault.
A state with no fault counts only if an order for its moves exists.
"""

from __future__ import annotations

from collections import Counter

from ...fleet.resources import holds
from ..effort import Effort
from ..rules.guest import GroupUsage, Guest, by_name
from ..rules.mobility import reach
from ..rules.preferences import penalty
from ..search.bounds import NEVER, fewest
from .draft import Draft, Step
from .goal import Goal
from .ordering import commit
from .room import MayMove


class Shortest:
    def __init__(self, draft: Draft, goal: Goal, may_move: MayMove, effort: Effort) -> None:
        self.draft, self.allocation, self.goal, self.effort = draft, draft.allocation, goal, effort
        self.may_move = may_move
        self.leaving = sorted(by_name(goal.leaving), key=lambda guest: -self.allocation.bulk(guest.size))
        self.origins: dict[Guest, int] = {}
        self.fixed: set[Guest] = set()  # moved already, or tried in an earlier branch
        self.best: list[list[Step]] | None = None
        self.node_cost = 1 + (len(goal.leaving) + len(goal.hosts) + len(goal.groups)) // 4
        self.most = 0
        self.cut = False

    def run(self, most: int) -> bool:
        """Take the steps, if the goal can be reached in `most` moves."""
        self.most, depth = most, self._bound()
        while depth <= self.most and not self.effort.spent:
            self.cut = False
            self._descend(depth)
            if not self.cut:
                break
            depth += 1
        if self.best is not None:
            self.draft.redo(self.best)
        return self.best is not None

    @property
    def exhausted(self) -> bool:
        """After a run that failed: whether no arrangement at all meets the goal."""
        return not self.cut and not self.effort.spent and (self._bound() <= self.most or self._bound() >= NEVER)

    def _descend(self, moves_left: int) -> None:
        bound = self._bound()
        if not self.effort.spend(self.node_cost) or bound >= NEVER:
            return
        if bound > moves_left or len(self.origins) + bound > self.most:
            self.cut = True
        elif not bound:
            self._try_order()
        else:
            suspects = self._suspects()
            for guest in suspects:
                self.fixed.add(guest)
                self._try_hosts(guest, moves_left)
            self.fixed.difference_update(suspects)

    def _try_hosts(self, guest: Guest, moves_left: int) -> None:
        allocation, size = self.allocation, guest.size
        hosts = guest.allowed if guest in self.leaving else reach(allocation, guest.instance, guest.host)
        origin = self.origins[guest] = allocation.lift(guest)
        self.effort.spend(len(hosts) // 8)
        ranked = sorted(
            (
                not (holds(room := allocation.free[host], size) and allocation.groups_admit(guest, host)),
                penalty(allocation, guest, host),
                -min(allocation.scaled(room)[:2]),
                host,
            )
            for host in allocation.open(hosts)
            if host != origin and holds(allocation.usable[host], size)
        )
        for *__, host in ranked:
            if self.effort.spent or len(self.origins) + moves_left - 1 > self.most:
                self.cut = True
                break
            allocation.put(guest, host)
            self._descend(moves_left - 1)
            allocation.lift(guest)
        del self.origins[guest]
        allocation.put(guest, origin)

    def _try_order(self) -> None:
        draft, targets = self.draft, {guest: guest.host for guest in self.origins}
        self.cut = True  # with more moves, an order may exist
        self.effort.spend(10 * len(targets))
        self.allocation.arrange(self.origins)
        mark = draft.mark()
        if not commit(draft, targets) and draft.moves(mark) <= self.most:
            self.best, self.most = draft.strides[mark:], draft.moves(mark) - 1
        draft.undo(mark)
        self.allocation.arrange(targets)

    def _free_to_move(self, guest: Guest) -> bool:
        return guest not in self.fixed and (guest in self.leaving or self.may_move(guest))

    def _lacks(self) -> dict[int, dict[int, int]]:
        """By how much each host that matters is overfull, for each resource of which it is."""
        free = self.allocation.free
        lacks = {
            host: {resource: -room for resource, room in enumerate(free[host]) if room < 0}
            for host in self.goal.hosts
            if min(free[host]) < 0
        }
        for guest in self.origins:
            if guest.host >= 0 and min(rooms := free[guest.host]) < 0 and guest.host not in self.goal.hosts:
                for resource, room in enumerate(rooms):
                    if room < 0 and guest.size[resource]:
                        lacks.setdefault(guest.host, {})[resource] = -room
        return lacks

    def _broken(self) -> dict[GroupUsage, int]:
        """By how much each group that matters is too broken."""
        limits = {usage: usage.allowance for guest in self.origins for usage in guest.usages if usage.binds}
        return {
            usage: usage.excess - limit for usage, limit in (limits | self.goal.groups).items() if usage.excess > limit
        }

    def _suspects(self) -> list[Guest]:
        """The guests of which one must move, for the fault that has the fewest."""
        choices = [
            [guest for guest in self.allocation.on(host) if guest.size[resource]]
            for host, lack in self._lacks().items()
            for resource in lack
        ]
        choices += [[guest for guests in usage.offenders() for guest in guests] for usage in self._broken()]
        choices = [[guest for guest in guests if self._free_to_move(guest)] for guests in choices]
        waiting = [[guest] for guest in self.leaving if guest not in self.origins]
        return min(waiting[:1] + choices, key=len)

    def _bound(self) -> int:
        """No fewer moves will do. A move helps one host, and only the groups of its guest."""
        waiting = [guest for guest in self.leaving if guest not in self.origins]
        if any(guest in self.fixed for guest in waiting):
            return NEVER
        by_host = Counter(guest.host for guest in waiting)
        for host, lack in self._lacks().items():
            sizes = [guest.size for guest in self.allocation.residents[host] if self._free_to_move(guest)]
            needed = max(fewest([size[resource] for size in sizes], amount) for resource, amount in lack.items())
            by_host[host] = max(by_host[host], needed)
        by_group, counted = len(waiting), set(waiting)
        for usage, over in self._broken().items():
            sets = [guests for guests in usage.offenders() if all(map(self._free_to_move, guests))]
            if len(sets) < over and usage.apart:
                return NEVER
            by_group += sum(sorted(len(guests) * counted.isdisjoint(guests) for guests in sets)[:over])
            by_group = max(by_group, 1)
            counted.update(guest for guests in sets for guest in guests)
        return max(sum(by_host.values()), by_group)
