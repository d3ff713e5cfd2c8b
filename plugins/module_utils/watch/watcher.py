"""Probes what the inventory names, and says when `heal` is due. The service and the event source both use it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from ..errors import QuorateError
from . import launch, listing
from .probe import State, Target, probe
from .schedule import Schedule, Wake

ROUND_SECONDS = 1
PROBING, CANNOT_READ = "Probing", "Cannot read the inventory"  # how `status` begins, once there is one

_FIRST_LISTING_SECONDS = 30
_MOST_NAMED = 8


class Watcher:
    def __init__(self, settings: launch.Settings, say: Callable[[str], None]) -> None:
        self.status = ""
        self._settings, self._say = settings, say
        self._schedule = Schedule(settings["interval"])
        self._targets: list[Target] = []
        self._states: dict[Target, State] = {}
        self._unprobed: dict[str, str] = {}
        self._fault: str | None = None
        self._has_listed = False
        self._reading: launch.Run | None = None
        self._began = self._next_round = self._next_listing = time.monotonic()

    def round(self, running: Sequence[float] = ()) -> Wake | None:
        """It takes a second. `running` is as for Schedule.due."""
        time.sleep(max(0.0, self._next_round - time.monotonic()))
        self._next_round = time.monotonic() + ROUND_SECONDS
        has_news = self._follow_inventory()
        before = self._states
        self._states = probe(self._targets, {target for target, state in before.items() if state == "silent"})
        if has_news or self._states != before:
            self._schedule.note({one: now for one, now in self._states.items() if before.get(one, now) != now})
            self._set_status(aloud=has_news)
        # The first run follows the first probes, or what changed between the two would be missed.
        if not self._has_listed and time.monotonic() < self._began + _FIRST_LISTING_SECONDS:
            return None
        return self._schedule.due(time.monotonic(), running)

    def close(self) -> None:
        if self._reading:
            self._reading.end()
            self._reading.wait()
            self._reading.close()

    def _follow_inventory(self) -> bool:
        """Whether there is news. While the inventory cannot be read, the old targets stay."""
        known = self._has_listed, self._targets, self._unprobed, self._fault
        try:
            if not self._reading and time.monotonic() >= self._next_listing:
                self._next_listing = time.monotonic() + self._settings["interval"]
                self._reading = launch.Run(self._settings, [launch.TARGETS], listing.SECONDS)
            if not self._reading or self._reading.poll() is None:
                return False
            found = listing.listing_of(self._reading)
            self._targets = [Target(*entry) for entry in found["targets"]]
            self._unprobed, self._fault = found["unprobed"], None
        except QuorateError as error:
            self._fault = str(error)
        self.close()
        self._reading, self._has_listed = None, True
        return known != (True, self._targets, self._unprobed, self._fault)

    def _set_status(self, aloud: bool) -> None:
        if self._fault:
            self.status = f"{CANNOT_READ}: {self._fault}"
        else:
            parts = [f"{PROBING} {len(self._targets)} port{'' if len(self._targets) == 1 else 's'}"]
            if shut := [f"{target} is {state}" for target, state in self._states.items() if state != "open"]:
                parts.append(abridged(shut))
            if self._unprobed:
                parts.append("not probed: " + abridged([f"{host} ({why})" for host, why in self._unprobed.items()]))
            self.status = "; ".join(parts)
        if aloud:
            self._say(self.status)


def abridged(phrases: Sequence[str]) -> str:
    more = len(phrases) - _MOST_NAMED
    return ", ".join(phrases[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
