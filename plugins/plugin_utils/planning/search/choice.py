"""The best host for one guest: by its preferences, then by the strategy. It looks at as few hosts as prove that."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heapify, heappop, heapreplace
from typing import Any

from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, GroupUsage, Guest
from ..rules.preferences import group_penalty, penalty
from .queue import queue_for
from .strategies import Strategy

_FEW_HOSTS = 8
_PATIENCE = 48


def may_take(allocation: Allocation, guest: Guest, host: int) -> bool:
    return host != guest.origin and allocation.admits(guest, host)


def attractions(allocation: Allocation, guest: Guest) -> set[int]:
    """The hosts that it is drawn to, by affinity or as a home."""
    hosts = set(allocation.eligibility.named(guest.instance.home)) if guest.instance.home else set()
    for usage in guest.usages:
        if not usage.apart:
            for domain in usage.present:
                hosts.update(usage.scope.hosts_in[domain])
    return hosts


class Chooser:
    def __init__(self, allocation: Allocation, strategy: Strategy) -> None:
        self.allocation, self.strategy = allocation, strategy
        self._ranked: list[tuple[int, float, int]] = []
        self._ranked_for: Any = None

    def choose(self, guest: Guest) -> int:
        """For a lifted guest; NOWHERE if no host admits it."""
        allocation, instance = self.allocation, guest.instance
        if len(guest.allowed) <= _FEW_HOSTS:
            return self.best_of(guest, guest.allowed)
        if not guest.usages and guest.origin == NOWHERE and not instance.home and not instance.near:
            return queue_for(allocation, guest.allowed, self.strategy, guest.size).first(guest.size)
        if self._ranked_for and self._ranked_for == self._situation(guest):
            return self._from_ranking(guest)
        drawn_to = attractions(allocation, guest)
        if len(drawn_to) > _PATIENCE:
            return self._from_ranking(guest)
        if not drawn_to:
            return self._best_elsewhere(guest)
        best = self.best_of(guest, drawn_to)
        tied = any(not t.apart and t.binds and t.present and t.excess >= t.allowance for t in guest.usages)
        if tied or (best != NOWHERE and not penalty(allocation, guest, best)):
            return best
        return self.best_of(guest, {best, self._best_elsewhere(guest)} - {NOWHERE})

    def place(self, guest: Guest) -> bool:
        host = self.choose(guest)
        if host != NOWHERE:
            self.allocation.put(guest, host)
        return host != NOWHERE

    def best_of(self, guest: Guest, hosts: Iterable[int]) -> int:
        ranked = self.ranked(guest, hosts)
        return min(ranked)[2] if ranked else NOWHERE

    def ranked(self, guest: Guest, hosts: Iterable[int]) -> list[tuple[int, float, int]]:
        """Penalty, rank and number of each host that may take it, unsorted."""
        allocation, rank = self.allocation, self.strategy.ranking(guest.size)
        return [
            (penalty(allocation, guest, host), rank(host), host) for host in hosts if may_take(allocation, guest, host)
        ]

    def _best_elsewhere(self, guest: Guest) -> int:
        """Right among the hosts that it is not drawn to, where only anti-affinity and `near` tell one from another."""
        if guest.instance.near or any(
            t.apart and _PATIENCE < len(t.scope.hosts_in) <= len(t.present) for t in guest.usages
        ):
            return self._from_ranking(guest)
        least = [(usage, _least_penalty(usage, guest)) for usage in guest.usages if usage.apart or not usage.present]
        looked = 0

        def settles(host: int) -> bool:
            nonlocal looked
            looked += 1
            if host == guest.origin:
                return False
            for usage, floor in least:
                if group_penalty(usage, guest, host) > floor:
                    return looked > _PATIENCE
            return True

        host = queue_for(self.allocation, guest.allowed, self.strategy, guest.size).first(guest.size, settles)
        if not looked or (host != NOWHERE and looked <= _PATIENCE):
            return host
        return self._from_ranking(guest)

    def _situation(self, guest: Guest, changes_ahead: int = 0) -> Any:
        """A ranking holds while nothing happens but that guests of its kind take the hosts chosen for them."""
        gathered = [len(usage.present) for usage in guest.usages if not usage.apart]
        return len(self.allocation.changes) + changes_ahead, len(self.allocation.closed), gathered, guest.kind()

    def _from_ranking(self, guest: Guest) -> int:
        """Rank all hosts once for a run of guests of one kind: for them, a host not chosen only gets worse."""
        if self._ranked_for != self._situation(guest):
            self._ranked = self.ranked(guest, guest.allowed)
            heapify(self._ranked)
        while self._ranked:
            fresh = self.ranked(guest, [self._ranked[0][2]])
            if not fresh:
                heappop(self._ranked)
            elif fresh[0] > self._ranked[0]:
                heapreplace(self._ranked, fresh[0])
            else:
                self._ranked[0] = fresh[0]
                self._ranked_for = self._situation(guest, changes_ahead=1)
                return fresh[0][2]
        self._ranked_for = self._situation(guest)
        return NOWHERE


def _least_penalty(usage: GroupUsage, guest: Guest) -> int:
    """No host does better by this group. For a hard group, a host that does so well is admitted."""
    domains = usage.scope.hosts_in
    if usage.hard or len(usage.present) < len(domains) - (None in domains):
        return 0
    return min((group_penalty(usage, guest, hosts[0]) for hosts in domains.values()), default=0)
