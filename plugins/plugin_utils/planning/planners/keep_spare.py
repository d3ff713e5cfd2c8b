"""keep_spare: whether the fleet, as a draft leaves it, survives each loss that it survived before."""

from __future__ import annotations

from collections.abc import Sequence

from ...fleet.resources import minus
from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from ..search.bounds import copies
from .spare import FailureDomain, Losses, failure_domains, is_small, needs_room
from .summed_room import SummedRoom

_EFFORT = 600_000  # in instances, each counted once for a look at the fleet, and again for the loss of its host
_EFFORT_OF_A_PROOF, _EFFORT_OF_A_SEARCH = 2_000, 30_000
_LOOKS_AT_LEAST = 12
_PATIENCE_OF_A_TRIAL = 0.02
_GUESTS_OF_A_TRIAL = 25  # more get no more effort


class SpareCheck:
    """It never passes what the audit would not. In a large fleet it gives up sooner than the audit does."""

    def __init__(self, allocation: Allocation) -> None:
        self.allocation, self._scope = allocation, allocation.options.spare_for
        self.domains = failure_domains(allocation.hosts, self._scope)
        self.effort = Effort(max(_EFFORT, 2 * _LOOKS_AT_LEAST * len(allocation.guests)))
        self._before = Losses(allocation.as_fleet(), self._scope)
        self._short_before: dict[FailureDomain, bool] = {}
        self._patience = _PATIENCE_OF_A_TRIAL

    def holds(self) -> bool:
        if left := self.unproven(self.domains):
            # The one that failed once is the likeliest to fail again, and those that passed the least likely.
            self.domains = left + self.domains[: -len(left)]
        return not left

    def unproven(self, domains: Sequence[FailureDomain]) -> list[FailureDomain]:
        """The first that can no longer be lost, and all after it."""
        fleet = self.allocation.as_fleet()
        losses = Losses(fleet, self._scope)
        self.effort.spend(len(fleet.instances) + len(fleet.hosts))
        for position, domain in enumerate(domains):
            if not (self._short_before.get(domain) or self._survives(losses, domain) or self._was_short(domain)):
                self.effort.spend(_EFFORT_OF_A_PROOF if losses.proven else _EFFORT_OF_A_SEARCH)
                return list(domains[position:])
        return []

    def most_copies(self, guest: Guest, most: int) -> int:
        """Beyond so many newcomers like it, the room that some loss leaves is too small even in sum."""
        allocation = self.allocation
        room, up = SummedRoom(allocation, [guest]), {n for n, host in enumerate(allocation.hosts) if host.state == "up"}
        whole, bounds = room.of(up), []
        for domain in self.domains:
            lost = allocation.total(g for host in domain.hosts for g in allocation.residents[host] if needs_room(g))
            own = room.of(up.intersection(domain.hosts))
            lost_with_it = 0 if needs_room(guest) else copies(own, guest.size)
            bounds.append((copies(minus(minus(whole, own), lost), guest.size) + lost_with_it, domain))
        return next((bound for bound, domain in sorted(bounds) if bound < most and not self._was_short(domain)), most)

    def _was_short(self, domain: FailureDomain) -> bool:
        if domain not in self._short_before:
            self._short_before[domain] = bool(self._before.stranded(domain, salvage=False))
        return self._short_before[domain]

    def _survives(self, losses: Losses, domain: FailureDomain) -> bool:
        guests = sum(len(self.allocation.residents[host]) for host in domain.hosts)
        self.effort.spend(guests)
        if is_small(self.allocation, guests):
            return not losses.stranded(domain, salvage=False)
        if losses.stranded(domain, salvage=False, patience=self._patience * min(1, _GUESTS_OF_A_TRIAL / guests)):
            self._patience /= 1 if losses.proven else 2  # which bounds the sum of the searches in vain
            return False
        return not losses.searched or not losses.stranded(domain, salvage=False)
