"""The ledger's table `load`: for each running guest, by UUID, the CPUs that it kept busy between recent runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict, cast

from ...module_utils.host.protocol import CpuTime
from ...module_utils.ledger.ledger import Ledger
from ...module_utils.tokens import Token
from ..fleet.limits import LOAD_SAMPLES
from .shapes import check_of

TABLE = "load"
SHORTEST_SAMPLE = 240  # seconds; a timer of five minutes adds a sample each time, and quick reruns push out none
FORGOTTEN_AFTER = 3 * 3600


class LoadRecord(TypedDict):
    at: float  # when the reading was taken, by the controller's clock
    reading: CpuTime  # from which the next sample counts
    samples: list[float]


def busy_between(earlier: CpuTime, later: CpuTime) -> float | None:
    """None if the guest has been started again or moved, so that its count began anew."""
    elapsed = later["clock"] - earlier["clock"]
    if earlier["process"] != later["process"] or elapsed <= 0:
        return None
    return round(max(0.0, later["seconds"] - earlier["seconds"]) / elapsed, 3)


class LoadHistory:
    def __init__(self, stored: Mapping[str, object], now: float) -> None:
        """A damaged record is forgotten like an old one: the next runs measure again."""
        self._stored, self._now = stored, now
        sound = {uuid: cast(LoadRecord, one) for uuid, one in stored.items() if not check_of(LoadRecord)(one)}
        self._records = {uuid: one for uuid, one in sound.items() if abs(now - one["at"]) < FORGOTTEN_AFTER}

    @classmethod
    def read(cls, ledger: Ledger, now: float) -> LoadHistory:
        return cls(ledger.read(TABLE, tolerant=True).tables[TABLE], now)

    def add(self, uuid: str, reading: CpuTime) -> list[float]:
        """Returns the guest's samples up to this reading, with room for one more."""
        record = self._records.get(uuid)
        samples = record["samples"] if record else []
        if record and (busy := busy_between(record["reading"], reading)) is not None:
            if reading["clock"] - record["reading"]["clock"] < SHORTEST_SAMPLE:
                return samples
            samples = [*samples, busy][1 - LOAD_SAMPLES :]
        self._records[uuid] = {"at": self._now, "reading": reading, "samples": samples}
        return samples

    def write(self, ledger: Ledger, token: Token) -> None:
        uuids = sorted({*self._stored, *self._records})
        changed = [uuid for uuid in uuids if self._records.get(uuid) != self._stored.get(uuid)]
        ledger.write(token, [(TABLE, uuid, self._records.get(uuid)) for uuid in changed])
