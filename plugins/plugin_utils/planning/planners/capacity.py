"""spare_capacity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...fleet import Fleet, Instance
from ..bisection import largest
from ..options import Options
from ..rules import quotas
from ..rules.allocation import Allocation
from ..rules.guest import GroupUsage, Guest, ties
from ..search.bounds import copies
from ..steps.draft import Draft
from ..steps.relocation import Relocation
from .keep_spare import SpareCheck
from .requests import newcomer

_MOST_TRIED = 100_000  # instances that are really placed, where counting is not enough


def spare(fleet: Fleet, instance: Instance, options: Options) -> int:
    draft = Draft(fleet, replace(options, strategy="spread"))
    guest = newcomer(draft.allocation, _copy(instance, 0))
    allowed = quotas.room_for(fleet, instance)
    least, most = (count if allowed is None else min(count, allowed) for count in _count(draft.allocation, guest))
    if options.keep_spare:
        return _keeping_spare(draft, guest, min(most, _MOST_TRIED))
    return largest(partial(_fit, draft, instance, lambda: True), least, min(most, _MOST_TRIED))


def _copy(instance: Instance, number: int) -> Instance:
    return replace(instance, name=f",{number}", host=None)  # no real name holds a comma


def _fit(draft: Draft, instance: Instance, is_acceptable: Callable[[], bool], count: int) -> bool:
    guests = [newcomer(draft.allocation, _copy(instance, number)) for number in range(count)]
    fits = not Relocation(draft, thorough=False).run(guests) and is_acceptable()
    draft.undo(0)
    return fits


def _keeping_spare(draft: Draft, guest: Guest, most: int) -> int:
    """A look at every loss is costly. So the count comes down until the one loss that failed is survived."""
    check = SpareCheck(draft.allocation)

    def survives_suspect() -> bool:
        return not check.unproven(check.domains[:1])

    count = check.most_copies(guest, most)
    while count and not _fit(draft, guest.instance, check.holds, count):
        count = largest(partial(_fit, draft, guest.instance, survives_suspect), 0, count - 1)
    return count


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
