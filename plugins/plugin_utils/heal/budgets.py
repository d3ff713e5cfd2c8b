"""The budgets of fences and restarts. Each is spent before the deed, in one step with the look for a pause."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Literal

from ...module_utils.errors import Refusal
from ..engine.job import Job
from ..state.heal.record import Claim, Fence, HealRecord, Restarts, pause_of
from ..state.waiting import has_ended
from ..words import counted, listed, span
from .healing import Healing, Paused

CLAIM_SECONDS = 60


class Storm(Refusal):
    """More hosts are lost than may be fenced."""


def spend(healing: Healing, change: Callable[[HealRecord], HealRecord]) -> Job[None]:
    """A check run only finds out whether it could."""

    def unless_paused(record: HealRecord) -> HealRecord:
        if pause := pause_of(record, time.time()):
            raise Paused(pause)
        return change(record)

    if healing.context.check:
        healing.record = unless_paused(healing.record)
    else:
        healing.record = yield from healing.store.change(unless_paused)


def with_fences(healing: Healing, record: HealRecord, losses: Mapping[str, str]) -> HealRecord:
    """`losses` tells, for each host to fence, this loss of it from an earlier one."""
    if not losses:
        return record
    now, window = time.time(), healing.settings.window
    others = (healing.lost | healing.doubtful) - healing.guests.keys() - healing.off - losses.keys()
    lost = {*losses.items(), *((host, healing.boots.get(host, "")) for host in others)}
    recent = {(fence["host"], fence["loss"]) for fence in record["fences"] if now - fence["time"] < window}
    lost -= {(host, "") for host in awaited(record)}  # a voter that a failover of this run has fenced
    most = healing.settings.fences_for(len(set(healing.machines) - healing.guests.keys()))
    if len(lost | recent) > most:
        earlier = f", and {listed(host for host, __ in recent - lost)} within {span(window)}" if recent - lost else ""
        raise Storm(
            f"quorate_heal.max_fences is {most}, and the losses are {listed(host for host, __ in lost)} now{earlier}"
        )
    new: list[Fence] = [{"host": host, "loss": loss, "time": now, "answered": False} for host, loss in losses.items()]
    return {**record, "fences": [*(one for one in record["fences"] if losses.get(one["host"]) != one["loss"]), *new]}


def awaited(record: HealRecord) -> dict[str, str]:
    """The hosts that `heal` set out to fence, and that have not answered since; each with its loss."""
    return {fence["host"]: fence["loss"] for fence in record["fences"] if not fence["answered"]}


def exhausted(
    healing: Healing, record: HealRecord, kind: Literal["instances", "masters"]
) -> Callable[[str], str | None]:
    """Gives, for a name, why it is not restarted again."""
    settings, now = healing.settings, time.time()
    recent = (one for one in record["restarts"] if now - one["time"] < settings.window and one["run"] != healing.run)
    counts = Counter(name for one in recent for name in one[kind])

    def why(name: str) -> str | None:
        if counts[name] < settings.restarts:
            return None
        deed = "restarted it" if kind == "instances" else "failed it over"
        times = f"{counted(counts[name], 'time')} within {span(settings.window)}"
        return f"heal has {deed} {times}, and quorate_heal.restarts is {settings.restarts}"

    return why


def with_restarts(
    healing: Healing, record: HealRecord, instances: Collection[str] = (), masters: Collection[str] = ()
) -> HealRecord:
    own = [one for one in record["restarts"] if one["run"] == healing.run]
    joined: Restarts = {
        "run": healing.run,
        "time": time.time(),
        "instances": sorted({*instances, *(name for one in own for name in one["instances"])}),
        "masters": sorted({*masters, *(name for one in own for name in one["masters"])}),
    }
    return {**record, "restarts": [*(one for one in record["restarts"] if one not in own), joined]}


def rival(record: HealRecord, deed: str, run: str) -> Claim | None:
    """Another run that is doing this now."""
    claim = record["claims"].get(deed)
    is_live = claim and claim["run"] != run and time.time() < claim["until"] and not has_ended(claim["holder"])
    return claim if is_live else None


def with_claim(record: HealRecord, deed: str, claim: Claim) -> HealRecord:
    return {**record, "claims": {**record["claims"], deed: claim}}


def without_claims(record: HealRecord, run: str) -> HealRecord:
    return {**record, "claims": {deed: claim for deed, claim in record["claims"].items() if claim["run"] != run}}


def pruned(record: HealRecord, window: float, answering: Collection[str], since: float) -> HealRecord:
    """A fence is kept for as long as it counts, or as its host stays silent."""
    now = time.time()
    fences: list[Fence] = [
        {**one, "answered": True} if one["host"] in answering and one["time"] < since else one
        for one in record["fences"]
    ]
    return {
        **record,
        "fences": [one for one in fences if now - one["time"] < window or not one["answered"]],
        "restarts": [one for one in record["restarts"] if now - one["time"] < window],
    }
