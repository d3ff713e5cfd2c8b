"""A finished draft, in the public shape of a plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import attrgetter

from ..options import Options
from ..plan import Plan
from ..rules.guest import NOWHERE, by_name
from ..steps.draft import Draft
from ..steps.waves import pack
from .reasons import Unplaced


def finish(draft: Draft, unplaced: Iterable[Unplaced]) -> Plan:
    names: list[str | None] = [host.name for host in draft.allocation.hosts]
    names.append(None)  # for NOWHERE
    waves = [sorted(wave, key=attrgetter("after.name")) for wave in pack(draft)]
    for wave in waves:
        wave.sort(key=attrgetter("after.priority"), reverse=True)
    origins = {step.guest: step.source for wave in reversed(waves) for step in wave}
    moved = by_name(guest for guest, source in origins.items() if guest.host not in (NOWHERE, source))
    entries = [entry.plain() for entry in sorted(unplaced, key=lambda entry: entry.instance)]
    return {
        "complete": not entries,
        "assignments": {guest.name: draft.allocation.hosts[guest.host].name for guest in moved},
        "waves": [
            [
                {"action": s.action, "instance": s.after.name, "source": names[s.source], "target": names[s.target]}
                for s in wave
            ]
            for wave in waves
        ],
        "unplaced": entries,
        "waived": [
            name for name, t in draft.allocation.usages.items() if t.hard and not t.binds and t.excess > t.allowance
        ],
    }


def sparing_waivers(planner: Callable[[Options], Plan], options: Options) -> Plan:
    """A waiver is used only if it places somebody who would otherwise be left out."""
    plan = planner(options)
    if plan["waived"]:
        strict = planner(replace(options, waive=[name for name in options.waive if name not in plan["waived"]]))
        if _left_out(strict) <= _left_out(plan) and len(strict["waived"]) < len(plan["waived"]):
            return strict
    return plan


def _left_out(plan: Plan) -> set[str]:
    return {entry["instance"] for entry in plan["unplaced"]}
