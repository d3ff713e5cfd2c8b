"""select_hosts."""

from __future__ import annotations

from dataclasses import replace

from ...fleet import Fleet, Instance
from ..answers import ScoredHost, Selection
from ..options import Options
from ..rules import quotas
from ..rules.allocation import Allocation
from ..search.choice import Chooser
from ..search.strategies import ByLoad
from .keep_spare import SpareCheck
from .reasons import NO_ORDER, Explainer, by_cause
from .requests import newcomer
from .spare_hosts import hosts_keeping_spare


def select(fleet: Fleet, instance: Instance, options: Options) -> Selection:
    """An instance that the fleet has already is looked at as if it were made anew."""
    known = [fleet.instances[instance.name]] if instance.name in fleet.instances else []
    if over := quotas.exceeded(fleet, known, [instance]):
        return {"hosts": [], "rejected": {f"quota:{over[0]}": len(fleet.hosts)}}
    allocation = Allocation(fleet, options)
    spare = SpareCheck(allocation) if options.keep_spare else None
    if known:
        allocation.lift(allocation.guests[instance.name])
    guest = newcomer(allocation, replace(instance, host=None))
    ranked = sorted(Chooser(allocation, ByLoad(allocation, [guest], options.strategy)).ranked(guest, guest.allowed))
    causes = Explainer(allocation).causes(guest)
    del causes[NO_ORDER]
    rejected, kept = by_cause(causes), ranked
    if spare and ranked:
        keeping = hosts_keeping_spare(spare, guest, [host for *__, host in ranked])
        kept = [entry for entry in ranked if entry[2] in keeping]
        rejected |= {"keep_spare": len(ranked) - len(kept)} if len(kept) < len(ranked) else {}
    # The whole part counts the levels of preferences that a host is above; the rest is the strategy's view.
    levels = {cost: level for level, cost in enumerate(sorted({entry[0] for entry in kept}, reverse=True))}
    offset = 1 if options.strategy == "pack" else 0
    scores = ((host, levels[cost] + min(0.9999, max(0.0, offset - rank))) for cost, rank, host in kept)
    hosts: list[ScoredHost] = [
        {"name": allocation.hosts[host].name, "score": round(score, 4)} for host, score in scores
    ]
    return {"hosts": hosts, "rejected": rejected}
