"""When to start `heal`. It reads no clock, and knows nothing of what a change means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from .probe import State, Target

MOST_RUNS = 3
CHANGE_PATIENCE = 30  # for which a change waits, if MOST_RUNS are at work, before the youngest makes room
TIMER_PATIENCE = 120  # for which the timer waits for a run, so that slow runs do not pile up
SECOND_LOOK = 15  # after a port has opened: sshd is up before libvirt and the shared storage are

# So many runs in a row, and then one in so many seconds. A reboot takes a port through four changes.
_FOR_A_TARGET = (5, 60)
_FOR_ALL = (8, 10)


class Wake(NamedTuple):
    reason: Literal["start", "change", "timer"]
    changes: Mapping[Target, State]


class _Allowance:
    """A token bucket, kept as the time at which it is full again."""

    def __init__(self, burst: int, seconds: float) -> None:
        self._slack, self._seconds = (burst - 1) * seconds, seconds
        self._full_at = float("-inf")

    def allows(self, now: float) -> bool:
        return self._full_at - now <= self._slack

    def spend(self, now: float) -> None:
        if self.allows(now):
            self._full_at = max(self._full_at, now) + self._seconds


class Schedule:
    """A change may have to wait, and is never dropped. A port that flaps uses up only its own allowance."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._timer: float | None = None
        self._pending: dict[Target, State] = {}
        self._allowances: dict[Target, _Allowance] = {}
        self._shared = _Allowance(*_FOR_ALL)

    def note(self, changes: Mapping[Target, State]) -> None:
        self._pending.update(changes)
        for target in changes:
            self._allowances.setdefault(target, _Allowance(*_FOR_A_TARGET))

    def due(self, now: float, running: Sequence[float]) -> Wake | None:
        """`running` has the start of each run at work. If those are MOST_RUNS, a wake replaces the youngest."""
        youngest = now - max(running, default=float("-inf"))
        if self._timer is None:
            return self._wake("start", now)
        has_room = len(running) < MOST_RUNS or youngest >= CHANGE_PATIENCE
        if has_room and self._shared.allows(now) and any(self._allowances[one].allows(now) for one in self._pending):
            self._shared.spend(now)
            for target in self._pending:
                self._allowances[target].spend(now)
            return self._wake("change", now)
        return self._wake("timer", now) if now >= self._timer and youngest >= TIMER_PATIENCE else None

    def _wake(self, reason: Literal["start", "change", "timer"], now: float) -> Wake:
        changes, self._pending = self._pending, {}
        has_opened = reason == "change" and "open" in changes.values()
        self._timer = now + (min(self._interval, SECOND_LOOK) if has_opened else self._interval)
        return Wake(reason, changes)
