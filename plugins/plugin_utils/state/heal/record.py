"""The record of `heal`: the pause, the budgets, who is at work, and the last run. Times are in seconds since 1970."""

from __future__ import annotations

from typing import Any, Literal, TypedDict, cast

from ....module_utils.errors import Refusal
from ....module_utils.ledger.holder import Holder
from ..shapes import check_of

FORMAT = 1

Verdict = Literal["well", "healed", "paused", "needs_person"]


class Pause(TypedDict):
    reason: str
    user: str
    since: float
    until: float | None


class Fence(TypedDict):
    """It is written before the agent is called."""

    host: str
    loss: str  # a host's boot, or a master's epoch; a second fence for the same loss counts once
    time: float
    answered: bool  # since then


class Restarts(TypedDict):
    run: str
    time: float
    instances: list[str]
    masters: list[str]


class Claim(TypedDict):
    """It only keeps two runs from doing one thing twice. Safety rests on the lease and the epochs."""

    run: str
    holder: Holder
    until: float


class LastRun(TypedDict):
    time: float
    controller: str
    verdict: Verdict
    reasons: list[str]


class HealRecord(TypedDict):
    format: int
    pause: Pause | None
    fences: list[Fence]
    restarts: list[Restarts]
    claims: dict[str, Claim]  # by what is being done
    notified: list[str]  # the troubles that last, and that `notify` has been told of
    last: LastRun | None


class UnreadableRecord(Refusal):
    """Nothing tells whether there is a pause, or how much of the budgets is left."""


class DamagedRecord(UnreadableRecord):
    """Unlike a newer one, it may be written over."""


def blank() -> HealRecord:
    return {"format": FORMAT, "pause": None, "fences": [], "restarts": [], "claims": {}, "notified": [], "last": None}


def parse(stored: Any, place: str) -> HealRecord:
    if stored is None:
        return blank()
    if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise UnreadableRecord(f"The record of heal in {place} is newer than this release; upgrade the collection")
    if fault := check_of(HealRecord)(stored):
        raise DamagedRecord(f"The record of heal in {place} {fault}; quorate.cluster.resume writes a new one")
    return cast(HealRecord, stored)


def pause_of(record: HealRecord, now: float) -> Pause | None:
    pause = record["pause"]
    return pause if pause and (pause["until"] is None or now < pause["until"]) else None
