"""What the record of `heal` tells a person: a pause, a watcher that has fallen silent, and the last verdict."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....module_utils.errors import QuorateError
from ...clock import written
from ...config.heal import read_heal
from ...config.variables import Variables
from ...engine.job import Job
from ...state.heal.record import LastRun, Pause, UnreadableRecord, pause_of
from ...state.heal.stores import Store
from ...words import moment
from ..findings import Finding, finding
from ..metrics import Family

_SUBJECT = "heal"
_VERDICTS = {
    "well": "had nothing to do",
    "healed": "healed what it found",
    "paused": "was paused",
    "needs_person": "needs a person",
}


@dataclass
class HealStatus:
    pause: Pause | None = None
    last: LastRun | None = None
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def facts(self) -> dict[str, object]:
        last = self.last
        return {
            "last_run": last and written(last["time"]),
            "outcome": last and last["verdict"],
            "paused": bool(self.pause),
        }

    def families(self) -> Iterator[Family]:
        last = self.last
        yield "heal_last_run_timestamp_seconds", "When heal last ended.", [({}, last["time"])] if last else []
        yield "heal_paused", "1 while heal is paused.", [({}, bool(self.pause))]
        needs_person = bool(last and last["verdict"] == "needs_person")
        yield "heal_needs_person", "1 if the last heal left something to a person.", [({}, needs_person)]


def collect(variables: Variables, stores: Iterable[Store]) -> Job[HealStatus]:
    status, max_silence = HealStatus(), read_heal(variables).max_silence
    for store in stores:
        try:
            record = yield from store.read()
        except QuorateError as error:
            status.notes.append(f"Nobody can tell whether heal runs, or is paused. {error}.")
            if isinstance(error, UnreadableRecord):
                status.findings.append(finding("heal_needs_person", _SUBJECT, str(error)))
            continue
        status.pause = status.pause or pause_of(record, time.time())
        status.last = max(filter(None, (status.last, record["last"])), key=lambda run: run["time"], default=None)
    if status.pause:
        status.findings.append(finding("heal_paused", _SUBJECT, describe_pause(status.pause)))
    if last := status.last:
        run = f"{moment(written(last['time']))} on {last['controller']}"
        status.notes.append(f"The last heal, of {run}, {_VERDICTS[last['verdict']]}.")
        if max_silence and time.time() - last["time"] > max_silence:
            status.findings.append(finding("watcher_silent", _SUBJECT, f"heal has not run since {run}"))
        elif last["verdict"] == "needs_person":
            text = f"The heal of {run} needs a person: {' | '.join(last['reasons'])}"
            status.findings.append(finding("heal_needs_person", _SUBJECT, text))
    return status


def describe_pause(pause: Pause) -> str:
    end = f"until {moment(written(pause['until']))}" if pause["until"] else "with no end"
    return f"heal is paused by {pause['user']} since {moment(written(pause['since']))}, {end}: {pause['reason']}"
