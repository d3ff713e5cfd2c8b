"""Which hosts can take one new guest and keep spare capacity, in far fewer looks at the fleet than there are hosts.

A loss that is survived with a copy of the guest on each of several hosts is survived with any one of the copies.
"""

from __future__ import annotations

from dataclasses import replace

from ..effort import Effort
from ..rules.guest import NOWHERE, Guest, ties
from ..rules.mobility import reach
from .keep_spare import SpareCheck
from .spare import FailureDomain, needs_room

_EFFORT = 150_000  # in instances, for each look
_LOOKS_AT_LEAST = 16
_FEW_HOSTS = 40


def hosts_keeping_spare(check: SpareCheck, guest: Guest, hosts: list[int]) -> set[int]:
    """`hosts` come best first. Those for which the effort did not last are left out."""
    if not (most := check.most_copies(guest, len(hosts))):
        return set()
    size = len(check.allocation.guests)
    effort, kept = Effort(max(_EFFORT, _LOOKS_AT_LEAST * size)), set[int]()
    waiting = [(hosts[start : start + most], check.domains) for start in range(0, len(hosts), most)][::-1]
    while waiting:
        some, domains = waiting.pop()
        if len(hosts) > _FEW_HOSTS and all(_can_move_on(check, guest, host, kept) for host in some):
            kept.update(some)
        elif effort.spend(size):
            if not (left := _unproven(check, guest, some, domains)):
                kept.update(some)
            elif half := len(some) // 2:
                waiting += [(some[half:], left), (some[:half], left)]
    return kept


def _unproven(check: SpareCheck, guest: Guest, hosts: list[int], domains: list[FailureDomain]) -> list[FailureDomain]:
    allocation, instance = check.allocation, guest.instance
    # In one partition, the copies do not repel each other.
    copies = [replace(instance, name=f",{host}", partition=instance.partition or ",") for host in hosts]
    places = dict(zip(map(allocation.guest, copies if len(hosts) > 1 else [instance]), hosts, strict=True))
    allocation.arrange(places)
    left = check.unproven(domains)
    allocation.arrange(dict.fromkeys(places, NOWHERE))
    return left


def _can_move_on(check: SpareCheck, guest: Guest, host: int, kept: set[int]) -> bool:
    """Whether, whatever is lost, the guest could first move from there to a host that is known to do."""
    instance = guest.instance
    if instance.sticky or instance.held or instance.move != "live":
        return False
    # On a lost host it would still hold its affinity group there, and count as not running until it restarts.
    if any(ties(usage) or (usage.max_unavailable is not None and not needs_room(guest)) for usage in guest.usages):
        return False
    refuges = reach(check.allocation, instance, host) & kept
    return not any(len(refuges) <= len(lost.hosts) and refuges.issubset(lost.hosts) for lost in check.domains)
