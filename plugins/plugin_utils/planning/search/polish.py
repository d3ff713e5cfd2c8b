"""Meets preferences that the first arrangement missed, by rearranging a few guests of the batch at a time."""

from __future__ import annotations

from ...fleet.resources import holds
from ..effort import Effort
from ..rules.guest import NOWHERE, Guest, by_name
from ..rules.preferences import penalty
from .choice import Chooser, attractions
from .exact import is_left_out, optimise
from .queue import queue_for

_EFFORT = 40_000
_EFFORT_EACH = 1_500
_MATES = 5
_HOSTS_WANTED = 3


def polish(chooser: Chooser, guests: list[Guest]) -> None:
    """Nobody who has a host loses it."""
    allocation = chooser.allocation
    unhappy = [guest for guest in guests if _may_have_penalty(guest) and not is_left_out(guest)]
    if not unhappy:
        return
    batch = {guest for guest in guests if not is_left_out(guest)}
    # A large batch gets less: there the greedy pass has many hosts to choose from, and speed matters more.
    effort = Effort(_EFFORT * 1000 // max(1000, len(guests)))
    for guest in unhappy:
        if effort.spent:
            return
        with allocation.without([guest]) as places:
            present = penalty(allocation, guest, places[guest])
            wanted = _wanted_hosts(chooser, guest, present, effort) if present else []
        for host in wanted:
            few = _neighbours(chooser, guest, host, batch)
            spare = queue_for(allocation, guest.allowed, chooser.strategy, guest.size).best(guest.size, 3)
            hosts = sorted({host, *spare, *(other.host for other in few)} - {NOWHERE})
            share = Effort(_EFFORT_EACH)
            optimise(chooser, few, hosts, share)
            effort.spend(_EFFORT_EACH - share.left)
            if guest.host != places[guest]:
                break


def _may_have_penalty(guest: Guest) -> bool:
    return bool(guest.instance.home or guest.instance.near or (guest.usages and any(t.excess for t in guest.usages)))


def _wanted_hosts(chooser: Chooser, guest: Guest, present: int, effort: Effort) -> list[int]:
    """Where it would be happier if there were room."""
    allocation = chooser.allocation
    repelled = guest.instance.near or any(usage.apart for usage in guest.usages)
    hosts = guest.allowed if repelled else attractions(allocation, guest) & guest.allowed
    effort.spend(len(hosts))
    ranked = sorted(
        (
            penalty(allocation, guest, host),
            not holds(allocation.free[host], guest.size),
            -min(allocation.scaled(allocation.free[host])[:2]),
            host,
        )
        for host in hosts
        if host not in allocation.closed and host != guest.origin and holds(allocation.usable[host], guest.size)
    )
    return [entry[-1] for entry in ranked[:_HOSTS_WANTED] if entry[0] < present]


def _neighbours(chooser: Chooser, guest: Guest, host: int, batch: set[Guest]) -> list[Guest]:
    """Itself, some of its groups' members, and those on the host that are most like it in size."""
    allocation = chooser.allocation
    mates = by_name({mate for usage in guest.usages if not usage.apart for mate in usage.members} & batch)
    rivals = [other for other in allocation.on(host) if other in batch and other not in mates]
    rivals.sort(key=lambda other: abs(allocation.bulk(other.size) - allocation.bulk(guest.size)))
    return list(dict.fromkeys([guest, *mates[:_MATES], *rivals[:_MATES]]))
