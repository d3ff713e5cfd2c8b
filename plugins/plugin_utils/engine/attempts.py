"""The order in which a fence's entries are tried, and on which hosts. Jobs on hosts and on voters both follow it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

CONTROLLER = "localhost"
MOST_PEERS = 3  # for one entry; each that has fallen silent costs a timeout


class Way(NamedTuple):
    """An entry of a fence, without its secrets."""

    agent: str
    via: str | None = None
    on_peer: bool = False
    number: int | None = None  # None if it is the only entry

    def __str__(self) -> str:
        return f"entry {self.number}, {self.agent}" if self.number else self.agent


class Attempt(NamedTuple):
    entry: int  # the index among the fence's ways
    way: Way
    runner: str

    def __str__(self) -> str:
        place = "the controller" if self.runner == CONTROLLER else self.runner
        return f"{self.way} on {place}"

    @property
    def is_only(self) -> bool:
        """The inventory leaves no choice, so a summary need not name it."""
        return not (self.way.number or self.way.on_peer)


def peers_of(victim: str, hosts: Iterable[str]) -> list[str]:
    """The others, from the victim's name onwards, so that several victims do not queue on one peer."""
    return sorted(set(hosts) - {victim}, key=lambda host: (host < victim, host))


class Attempts:
    """One victim's way through its fence. `runners` gives the hosts that may run an entry now, best first."""

    def __init__(self, ways: Sequence[Way], runners: Callable[[Way], Sequence[str]]) -> None:
        self._ways, self._runners = ways, runners
        self._entry = 0
        self._tried: list[str] = []  # the runners of this entry
        self.failures: list[tuple[Attempt | Way, str]] = []
        self.confirmed: Attempt | None = None

    def next(self) -> Attempt | None:
        while self._entry < len(self._ways):
            way = self._ways[self._entry]
            left = [host for host in self._runners(way) if host not in self._tried]
            if left and len(self._tried) < (MOST_PEERS if way.on_peer else 1):
                return Attempt(self._entry, way, left[0])
            if not self._tried:
                self.failures.append((way, "no other host answers that could run it"))
            self._leave_entry()
        return None

    def fail(self, attempt: Attempt, cause: str, runners_fault: bool) -> None:
        """Another peer is tried only if this one could not run the agent. A dead device is dead to them all."""
        self.failures.append((attempt, cause))
        self._tried.append(attempt.runner)
        if not runners_fault:
            self._leave_entry()

    def confirm(self, attempt: Attempt, go_on: bool = False) -> None:
        self.confirmed = attempt
        self._leave_entry()
        if not go_on:
            self._entry = len(self._ways)

    def _leave_entry(self) -> None:
        self._entry, self._tried = self._entry + 1, []

    def causes(self) -> list[str]:
        """Why each attempt failed, and which that was if there was a choice."""
        return [
            cause if isinstance(what, Attempt) and what.is_only else f"{what}: {cause}" for what, cause in self.failures
        ]

    def notes(self, victim: str) -> list[str]:
        """For a summary that tells of a later entry's success."""
        return [f"The fence of {victim} failed with {cause}" for cause in self.causes()]

    def plan(self) -> str:
        """For a check, after `confirmed` was found usable. It follows the word "fenced", and may be empty."""
        if not self.confirmed or self.confirmed.is_only:
            return ""
        later = self._ways[self.confirmed.entry + 1 :]
        return f" by {self.confirmed}" + "".join(f", or else by {way}" for way in later)


def by_watchdog(seconds: float) -> str:
    """What SBD has shown, which is less than a power switch shows."""
    return f"its watchdog has had {seconds:g} s to stop it. This rests on time, and it may boot again"
