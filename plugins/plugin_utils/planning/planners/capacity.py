"""spare_capacity."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...fleet import Fleet, Instance
from ..options import Options
from ..rules import quotas
from ..rules.allocation import Allocation
from ..rules.guest import GroupUsage, Guest, ties
from ..search.bounds import copies
from ..steps.draft import Draft
from ..steps.relocation import Relocation
from .plan_limits import PlanLimits
from .requests import newcomer

_MOST_TRIED = 100_000  # instances that are really placed, where counting is not enough


def spare(fleet: Fleet, instance: Instance, options: Options) -> int:
    draft = Draft(fleet, options)
    guest = newcomer(draft.allocation, _copy(instance, 0))
    allowed = quotas.room_for(fleet, instance)
    least, most = (count if allowed is None else min(count, allowed) for count in _count(draft.allocation, guest))
    if options.keep_spare:
        least = 0
    most, limits = max(least, min(most, _MOST_TRIED)), PlanLimits(draft)
    while least < most:
        middle = (least + most + 1) // 2
        guests = [newcomer(draft.allocation, _copy(instance, number)) for number in range(middle)]
        if _fit(limits, guests):
            least = middle
        else:
            most = middle - 1
    return least


def _copy(instance: Instance, number: int) -> Instance:
    return replace(instance, name=f",{number}", host=None)  # no real name holds a comma


def _fit(limits: PlanLimits, guests: list[Guest]) -> bool:
    limits.allocation.options = replace(limits.allocation.options, strategy="spread")
    fits = not Relocation(limits.draft, thorough=False).run(guests) and limits.holds()
    limits.draft.undo(0)
    return fits


def _count(allocation: Allocation, guest: Guest) -> tuple[int, int]:
    """A number that surely fits, and one that is surely not passed. They differ only where groups cross."""
    hosts = [host for host in guest.allowed.ordered if allocation.admits(guest, host)]
    # Affinity with no member yet leaves the choice of a rack, say, open: count for each.
    open_choices = [usage for usage in guest.usages if ties(usage) and not usage.present]
    choices: dict[tuple[str | None, ...], list[int]] = {}
    for host in hosts:
        choices.setdefault(tuple(usage.domain_of[host] for usage in open_choices), []).append(host)
    partitioned = guest.instance.partition is not None
    repelling = [usage for usage in guest.usages if usage.binds and usage.apart and not partitioned]
    least = max((_fill(allocation, guest, hosts, repelling) for hosts in choices.values()), default=0)
    if len({usage.scope for usage in repelling if usage.group.scope != "host"}) < 2:
        return least, least
    return least, max((min(_fill(allocation, guest, h, [t]) for t in repelling) for h in choices.values()), default=0)


def _fill(allocation: Allocation, guest: Guest, hosts: list[int], repelling: list[GroupUsage]) -> int:
    taken: Counter[tuple[GroupUsage, str | None]] = Counter()
    total = 0
    for host in hosts:
        places = [(usage, usage.domain_of[host]) for usage in repelling]
        left = (t.group.max_per_scope - len(t.present.get(domain, ())) - taken[t, domain] for t, domain in places)
        count = max(0, min([copies(allocation.free[host], guest.size), *left]))
        taken.update(dict.fromkeys(places, count))
        total += count
    return total
