"""The runs of `heal` that one watcher has at work, and what it logs of them."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..errors import QuorateError
from . import launch
from .schedule import MOST_RUNS, Wake
from .watcher import abridged


class Runs:
    def __init__(self, settings: launch.Settings, say: Callable[[str], None]) -> None:
        self._settings, self._say = settings, say
        self._runs: dict[launch.Run, Wake] = {}
        self._last_report: list[str] = []
        self._name = "heal --check" if settings["check"] else "heal"

    def starts(self) -> list[float]:
        return [run.started for run in self._runs if not run.was_ended]

    def start(self, wake: Wake) -> None:
        at_work = [run for run in self._runs if not run.was_ended]
        if len(at_work) >= MOST_RUNS:
            at_work[-1].end()  # the oldest is the likeliest to hold the lease, and to be in a step
        if wake.changes:
            self._say(f"{abridged([f'{one} is {state}' for one, state in wake.changes.items()])}: running {self._name}")
        try:
            self._runs[launch.start_heal(self._settings)] = wake
        except QuorateError as error:
            self._say(str(error))

    def collect(self) -> None:
        """A run on the timer that changes nothing, and says what the last one said, is not logged."""
        for run in [run for run in self._runs if run.poll() is not None]:
            wake, result = self._runs.pop(run), run.result()
            report = report_of(run)
            if wake.reason != "timer" or report != self._last_report or (result or {}).get("changed"):
                how = "was ended" if run.was_ended else f"exited {run.poll()}"
                self._say("\n".join([f"{self._name} {how} after {time.monotonic() - run.started:.0f} s", *report]))
            self._last_report = report
            run.close()

    def close(self) -> None:
        for run in self._runs:
            run.end()
        while self._runs:
            self.collect()
            time.sleep(0.05)


def report_of(run: launch.Run) -> list[str]:
    """The job's summary, or the end of the output if it came to none."""
    result = run.result()
    return [f"  {line}" for line in (result["summary"] if result else run.last_lines())]
