"""select_hosts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...fleet import Fleet, Instance
from ..options import Options
from ..rules import quotas
from ..search.choice import Chooser
from ..search.strategies import ByLoad
from ..steps.draft import Draft
from .guard import Guard
from .reasons import NO_ORDER, Explainer, by_cause
from .requests import newcomer


def select(fleet: Fleet, instance: Instance, options: Options) -> dict[str, Any]:
    """An instance that the fleet has already is looked at as if it were made anew."""
    known = [fleet.instances[instance.name]] if instance.name in fleet.instances else []
    if over := quotas.exceeded(fleet, known, [instance]):
        return {"hosts": [], "rejected": {f"quota:{over[0]}": len(fleet.hosts)}}
    draft = Draft(fleet, options)
    board, guard = draft.board, Guard(draft)
    if known:
        board.lift(board.guests[instance.name])
    guest = newcomer(board, replace(instance, host=None))
    ranked = sorted(Chooser(board, ByLoad(board, [guest], options.strategy)).ranked(guest, guest.allowed))
    causes = Explainer(board).causes(guest)
    del causes[NO_ORDER]
    rejected, kept = by_cause(causes), []
    for entry in ranked:
        board.put(guest, entry[2])
        if guard.holds():
            kept.append(entry)
        else:
            rejected["keep_spare"] = rejected.get("keep_spare", 0) + 1
        board.lift(guest)
    # The whole part counts the levels of wishes that a host is above; the rest is the strategy's view.
    levels = {cost: level for level, cost in enumerate(sorted({entry[0] for entry in kept}, reverse=True))}
    offset = 1 if options.strategy == "pack" else 0
    scores = ((host, levels[cost] + min(0.9999, max(0.0, offset - rank))) for cost, rank, host in kept)
    hosts = [{"name": board.hosts[host].name, "score": round(score, 4)} for host, score in scores]
    return {"hosts": hosts, "rejected": rejected}
