"""The rules that a fleet breaks as it stands, each with a sentence. The audit and the rebalance share them."""

from __future__ import annotations

from ...fleet.resources import in_words
from ...words import abridged
from .allocation import Allocation
from .guest import GroupUsage, Guest, by_name


def overcommitted(allocation: Allocation) -> list[int]:
    return [host for host in range(len(allocation.hosts)) if allocation.overfull(host)]


def broken(allocation: Allocation) -> list[GroupUsage]:
    return [usage for usage in allocation.usages.values() if usage.binds and usage.excess]


def misplaced(allocation: Allocation) -> list[Guest]:
    return [guest for guest in allocation.guests.values() if allocation.eligibility.unmet(guest.instance, guest.host)]


def on_overcommitted(allocation: Allocation, host: int) -> str:
    amounts = zip(allocation.usable[host], allocation.free[host], allocation.fleet.resources, strict=True)
    over = [in_words(name, usable - free, usable) for usable, free, name in amounts if free < 0]
    return f"Host {allocation.hosts[host].name} is overcommitted: {' and '.join(over)} are assigned"


def uses_what_lacks(allocation: Allocation, guest: Guest) -> bool:
    return any(amount and room < 0 for amount, room in zip(guest.size, allocation.free[guest.host], strict=True))


def on_broken(usage: GroupUsage) -> str:
    group, places = usage.group, []
    for domain in sorted(usage.present, key=lambda domain: domain or ""):
        if not usage.apart or len(usage.present[domain]) > group.max_per_scope:
            where = f"hosts with no {group.scope}" if domain is None else f"{group.scope} {domain}"
            places.append(f"{abridged([guest.name for guest in usage.members_in(domain)])} on {where}")
    rule = f"allows {group.max_per_scope} for each {group.scope}" if usage.apart else f"wants one {group.scope}"
    return f"Group {group.name} ({group.policy}) {rule}, but has {abridged(places, separator='; ')}"


def on_misplaced(allocation: Allocation, guest: Guest) -> str:
    host = allocation.hosts[guest.host]
    rejections = [test(value, host) for test, value in allocation.eligibility.unmet(guest.instance, guest.host)]
    phrases = " and ".join(rejection.about(1) for rejection in rejections if rejection)
    return f"Instance {guest.name} is on {host.name}, which {phrases}"


def offenders(usage: GroupUsage) -> list[Guest]:
    return by_name(guest for guests in usage.offenders() for guest in guests)
