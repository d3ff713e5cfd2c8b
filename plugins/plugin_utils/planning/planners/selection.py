"""select_hosts."""

from __future__ import annotations

from dataclasses import replace

from ...fleet import Fleet, Instance
from ..answers import ScoredHost, Selection
from ..options import Options
from ..rules import quotas
from ..search.choice import Chooser
from ..search.strategies import ByLoad
from ..steps.draft import Draft
from .plan_limits import PlanLimits
from .reasons import NO_ORDER, Explainer, by_cause
from .requests import newcomer


def select(fleet: Fleet, instance: Instance, options: Options) -> Selection:
    """An instance that the fleet has already is looked at as if it were made anew."""
    known = [fleet.instances[instance.name]] if instance.name in fleet.instances else []
    if over := quotas.exceeded(fleet, known, [instance]):
        return {"hosts": [], "rejected": {f"quota:{over[0]}": len(fleet.hosts)}}
    draft = Draft(fleet, options)
    allocation, limits = draft.allocation, PlanLimits(draft)
    if known:
        allocation.lift(allocation.guests[instance.name])
    guest = newcomer(allocation, replace(instance, host=None))
    ranked = sorted(Chooser(allocation, ByLoad(allocation, [guest], options.strategy)).ranked(guest, guest.allowed))
    causes = Explainer(allocation).causes(guest)
    del causes[NO_ORDER]
    rejected, kept = by_cause(causes), []
    for entry in ranked:
        allocation.put(guest, entry[2])
        if limits.holds():
            kept.append(entry)
        else:
            rejected["keep_spare"] = rejected.get("keep_spare", 0) + 1
        allocation.lift(guest)
    # The whole part counts the levels of preferences that a host is above; the rest is the strategy's view.
    levels = {cost: level for level, cost in enumerate(sorted({entry[0] for entry in kept}, reverse=True))}
    offset = 1 if options.strategy == "pack" else 0
    scores = ((host, levels[cost] + min(0.9999, max(0.0, offset - rank))) for cost, rank, host in kept)
    hosts: list[ScoredHost] = [
        {"name": allocation.hosts[host].name, "score": round(score, 4)} for host, score in scores
    ]
    return {"hosts": hosts, "rejected": rejected}
