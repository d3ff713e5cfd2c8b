"""The best host for one guest: by its wishes, then by the strategy. It looks at as few hosts as prove that."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heapify, heappop, heapreplace
from typing import Any

from ..rules.board import Board
from ..rules.guest import NOWHERE, Guest
from ..rules.tallies import Tally
from ..rules.wishes import group_regret, regret
from .queue import queue_for
from .strategies import Strategy

_FEW_HOSTS = 8
_PATIENCE = 48


def may_take(board: Board, guest: Guest, host: int) -> bool:
    return host != guest.origin and board.admits(guest, host)


def attractions(board: Board, guest: Guest) -> set[int]:
    """The hosts that it is drawn to, by affinity or as a home."""
    hosts = set(board.eligibility.named(guest.instance.home)) if guest.instance.home else set()
    for tally in guest.tallies:
        if not tally.apart:
            for domain in tally.present:
                hosts.update(tally.scope.hosts_in[domain])
    return hosts


class Chooser:
    def __init__(self, board: Board, strategy: Strategy) -> None:
        self.board, self.strategy = board, strategy
        self._ranked: list[tuple[int, float, int]] = []
        self._ranked_for: Any = None

    def choose(self, guest: Guest) -> int:
        """For a lifted guest; NOWHERE if no host admits it."""
        board, instance = self.board, guest.instance
        if len(guest.allowed) <= _FEW_HOSTS:
            return self.best_of(guest, guest.allowed)
        if not guest.tallies and guest.origin == NOWHERE and not instance.home and not instance.near:
            return queue_for(board, guest.allowed, self.strategy, guest.size).first(guest.size)
        if self._ranked_for and self._ranked_for == self._situation(guest):
            return self._from_ranking(guest)
        drawn_to = attractions(board, guest)
        if len(drawn_to) > _PATIENCE:
            return self._from_ranking(guest)
        if not drawn_to:
            return self._best_elsewhere(guest)
        best = self.best_of(guest, drawn_to)
        tied = any(not t.apart and t.binds and t.present and t.excess >= t.allowance for t in guest.tallies)
        if tied or (best != NOWHERE and not regret(board, guest, best)):
            return best
        return self.best_of(guest, {best, self._best_elsewhere(guest)} - {NOWHERE})

    def place(self, guest: Guest) -> bool:
        host = self.choose(guest)
        if host != NOWHERE:
            self.board.put(guest, host)
        return host != NOWHERE

    def best_of(self, guest: Guest, hosts: Iterable[int]) -> int:
        ranked = self.ranked(guest, hosts)
        return min(ranked)[2] if ranked else NOWHERE

    def ranked(self, guest: Guest, hosts: Iterable[int]) -> list[tuple[int, float, int]]:
        """Regret, rank and number of each host that may take it, unsorted."""
        board, rank = self.board, self.strategy.ranking(guest.size)
        return [(regret(board, guest, host), rank(host), host) for host in hosts if may_take(board, guest, host)]

    def _best_elsewhere(self, guest: Guest) -> int:
        """Right among the hosts that it is not drawn to, where only anti-affinity and `near` tell one from another."""
        if guest.instance.near or any(
            t.apart and _PATIENCE < len(t.scope.hosts_in) <= len(t.present) for t in guest.tallies
        ):
            return self._from_ranking(guest)
        least = [(tally, _least_regret(tally, guest)) for tally in guest.tallies if tally.apart or not tally.present]
        looked = 0

        def settles(host: int) -> bool:
            nonlocal looked
            looked += 1
            if host == guest.origin:
                return False
            for tally, floor in least:
                if group_regret(tally, guest, host) > floor:
                    return looked > _PATIENCE
            return True

        host = queue_for(self.board, guest.allowed, self.strategy, guest.size).first(guest.size, settles)
        if not looked or (host != NOWHERE and looked <= _PATIENCE):
            return host
        return self._from_ranking(guest)

    def _situation(self, guest: Guest, changes_ahead: int = 0) -> Any:
        """A ranking holds while nothing happens but that guests of its kind take the hosts chosen for them."""
        gathered = [len(tally.present) for tally in guest.tallies if not tally.apart]
        return len(self.board.changes) + changes_ahead, len(self.board.closed), gathered, guest.kind()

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


def _least_regret(tally: Tally, guest: Guest) -> int:
    """No host does better by this group. For a hard group, a host that does so well is admitted."""
    domains = tally.scope.hosts_in
    if tally.hard or len(tally.present) < len(domains) - (None in domains):
        return 0
    return min((group_regret(tally, guest, hosts[0]) for hosts in domains.values()), default=0)
