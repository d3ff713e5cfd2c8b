"""keep_spare: whether the fleet, as a draft leaves it, survives each loss that it survived before."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ...fleet.resources import Size, holds, minus, plus
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from ..rules.mobility import may_give_way
from ..search.bounds import copies
from .spare import FailureDomain, Losses, failure_domains, is_small, needs_room
from .summed_room import SummedRoom

_EFFORT = 600_000  # in instances, each counted once for a look at the fleet, and again for the loss of its host
_EFFORT_OF_A_PROOF, _EFFORT_OF_A_SEARCH = 2_000, 30_000
_LOOKS_AT_LEAST = 12
_EFFORT_OF_SEARCHES = 300_000  # in guests that they put or lift
_SLACK = 1.07


class SpareCheck:
    """It never passes what the audit would not. In a large fleet it gives up sooner than the audit does."""

    def __init__(self, allocation: Allocation) -> None:
        self.allocation, self._scope = allocation, allocation.options.spare_for
        self.domains = failure_domains(allocation.hosts, self._scope)
        self.effort = Effort(max(_EFFORT, 2 * _LOOKS_AT_LEAST * len(allocation.guests)))
        self._before = Losses(allocation.as_fleet(), self._scope)
        self._short_before: dict[FailureDomain, bool] = {}
        self._searches = Effort(_EFFORT_OF_SEARCHES)

    @property
    def _up(self) -> set[int]:
        return {host for host in range(len(self.allocation.hosts)) if self.allocation.state(host) == "up"}

    def holds(self, thorough: bool = True) -> bool:
        """Without `thorough`, a large loss gets only the quick searches."""
        if left := self.unproven(self.domains, thorough):
            # The one that failed once is the likeliest to fail again, and those that passed the least likely.
            self.domains = left + self.domains[: -len(left)]
        return not left

    def unproven(self, domains: Sequence[FailureDomain], thorough: bool = True) -> list[FailureDomain]:
        """The first that can no longer be lost, and all after it."""
        fleet = self.allocation.as_fleet()
        losses = Losses(fleet, self._scope)
        self.effort.spend(len(fleet.instances) + len(fleet.hosts))
        for position, domain in enumerate(domains):
            if self._short_before.get(domain) or self._survives(losses, domain, thorough):
                continue
            if not self._was_short(domain):
                self.effort.spend(_EFFORT_OF_A_PROOF if losses.proven else _EFFORT_OF_A_SEARCH)
                return list(domains[position:])
        return []

    def most_copies(self, guest: Guest, most: int) -> int:
        """Beyond so many newcomers like it, the room that some loss leaves is too small even in sum."""
        room, up = SummedRoom(self.allocation, [guest]), self._up
        whole, bounds = room.of(up), []
        for domain in self.domains:
            own = room.of(up.intersection(domain.hosts))
            lost_with_it = 0 if needs_room(guest) else copies(own, guest.size)
            bounds.append(
                (copies(minus(minus(whole, own), self._lost(domain.hosts)), guest.size) + lost_with_it, domain)
            )
        return next((bound for bound, domain in sorted(bounds) if bound < most and not self._was_short(domain)), most)

    def has_room_for(self, leaving: list[Guest]) -> bool:
        """Whether, in sum, each loss could leave room for these guests of drained hosts as well as for its own."""
        allocation, room, up = self.allocation, SummedRoom(self.allocation), self._up
        self.effort.spend(len(allocation.guests))
        left = minus(room.of(up), allocation.total(filter(needs_room, leaving)))
        # A bystander that needs no restart may move into one domain, and so free room for the loss of that one.
        residents = (guest for host in up for guest in allocation.residents[host])
        relief = allocation.total(g for g in residents if not needs_room(g) and may_give_way(allocation, g))
        for domain in self.domains:
            hosts = up.intersection(domain.hosts)
            lack = tuple(max(0, amount) for amount in minus(plus(room.of(hosts), self._lost(hosts)), left))
            if any(lack) and not self._was_short(domain):
                if not holds(relief, lack):
                    return False
                relief = minus(relief, lack)
        return True

    def _was_short(self, domain: FailureDomain) -> bool:
        if domain not in self._short_before:
            self._short_before[domain] = bool(self._before.stranded(domain, salvage=False))
        return self._short_before[domain]

    def _survives(self, losses: Losses, domain: FailureDomain, thorough: bool) -> bool:
        guests = sum(len(self.allocation.residents[host]) for host in domain.hosts)
        self.effort.spend(guests)
        if is_small(self.allocation, guests):
            return not losses.stranded(domain, salvage=False)
        if not losses.stranded(domain, salvage=False, patience=0):
            # The audit begins with first_fit too, but a more patient search may take another course.
            return not losses.searched or not losses.stranded(domain, salvage=False)
        if losses.proven or not thorough or self._searches.spent or not self._has_slack(domain):
            return False
        changes = losses.draft.allocation.changes
        before, left = len(changes), losses.stranded(domain, salvage=False)
        self._searches.spend(len(changes) - before)
        return not left

    def _has_slack(self, domain: FailureDomain) -> bool:
        """Where the room would only just do in sum, a search is nearly always in vain."""
        allocation = self.allocation
        room = SummedRoom(allocation).of(self._up.difference(domain.hosts))
        return holds(room, tuple(math.ceil(amount * _SLACK) for amount in self._lost(domain.hosts)))

    def _lost(self, hosts: Iterable[int]) -> Size:
        allocation = self.allocation
        return allocation.total(g for host in hosts for g in allocation.residents[host] if needs_room(g))
