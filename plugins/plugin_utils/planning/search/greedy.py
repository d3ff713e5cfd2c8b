"""One pass over a batch: first those bound by affinity, then by few hosts or further resources, then the largest."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...fleet.resources import RESOURCES, Size
from ..rules.allocation import Allocation
from ..rules.guest import NOWHERE, Guest, linked
from ..rules.preferences import has_preferences, penalty
from .choice import Chooser, attractions, may_take
from .queue import queue_for
from .strategies import Strategy

_ANCHORS_TRIED = 8


def fill(allocation: Allocation, guests: list[Guest], strategy: Strategy) -> list[Guest]:
    """Allocate lifted guests; returns those that found no host."""
    chooser = Chooser(allocation, strategy)
    guests = hardest_first(allocation, guests)
    bundles = linked((guest for guest in guests if guest.usages), lambda usage: not usage.apart)
    for bundle in sorted((b for b in bundles if len(b) > 1), key=lambda b: -allocation.bulk(allocation.total(b))):
        _place_bundle(chooser, bundle)
    return [guest for guest in guests if guest.host == NOWHERE and not chooser.place(guest)]


def hardest_first(allocation: Allocation, guests: list[Guest]) -> list[Guest]:
    """Like guests end up side by side, which keeps the queues quick."""
    runs: dict[tuple[int, Size], list[Guest]] = {}
    for guest in guests:
        runs.setdefault((len(guest.allowed), guest.size), []).append(guest)

    def order(run: tuple[int, Size]) -> Any:
        hosts, size = run
        return (
            hosts.bit_length(),
            not any(size[len(RESOURCES) :]),
            -round(2 * math.log2(allocation.bulk(size) or 1)),
            [-amount for amount in size],
            hosts,
        )

    return [guest for run in sorted(runs, key=order) for guest in _with_preferences_first(runs[run])]


def _with_preferences_first(guests: list[Guest]) -> list[Guest]:
    def order(guest: Guest) -> Any:
        instance = guest.instance
        return not instance.home, not instance.near, instance.groups, instance.partition or "", instance.near or ""

    choosy: list[Guest] = []
    plain: list[Guest] = []
    for guest in guests:
        (choosy if has_preferences(guest) else plain).append(guest)
    return sorted(choosy, key=order) + plain


def _place_bundle(chooser: Chooser, bundle: list[Guest]) -> None:
    """The first member decides where all go, so try it in several places."""
    allocation = chooser.allocation
    best: tuple[tuple[int, int], dict[Guest, int]] | None = None
    for anchor in islice(_anchors(chooser, bundle), _ANCHORS_TRIED):
        left_out = total = 0
        for guest in bundle:
            host = anchor if guest is bundle[0] else chooser.choose(guest)
            if host == NOWHERE:
                left_out += 1
            else:
                total += penalty(allocation, guest, host)
                allocation.put(guest, host)
        if not left_out and not total:
            return
        places = {guest: allocation.lift(guest) for guest in bundle}
        if best is None or (left_out, total) < best[0]:
            best = (left_out, total), places
    if best:
        allocation.arrange(best[1])


def _anchors(chooser: Chooser, bundle: list[Guest]) -> Iterator[int]:
    """Hosts for the first member, the most promising first."""
    allocation, lead, whole = chooser.allocation, bundle[0], chooser.allocation.total(bundle)
    scope = max((usage.scope for usage in lead.usages if not usage.apart), key=lambda scope: len(scope.hosts_in))
    drawn_to = set().union(*(attractions(allocation, guest) for guest in bundle))
    if (
        len(scope.hosts_in) == len(allocation.hosts)
        and not drawn_to
        and not any(guest.instance.near for guest in bundle)
    ):
        queue = queue_for(allocation, lead.allowed, chooser.strategy, whole)
        host = queue.first(whole, lambda host: all(may_take(allocation, guest, host) for guest in bundle))
        if host != NOWHERE:
            yield host
    kinds = list({(guest.allowed, guest.origin, guest.usages): guest for guest in bundle}.values())
    choosy = [guest for guest in bundle if guest.instance.home or guest.instance.near] + kinds
    domains = list(scope.hosts_in.values())
    if (
        len(domains) == len(allocation.hosts)
        and len(choosy) == len(kinds)
        and all(len(g.usages) == 1 and g.allowed is lead.allowed for g in kinds)
    ):
        domains = [[host] for host in {*islice(allocation.by_lack(lead.allowed, whole), _ANCHORS_TRIED), *drawn_to}]
    ranked = []
    for hosts in domains:
        choices = chooser.ranked(lead, hosts)
        if choices:
            __, rank, host = min(choices)
            barred = sum(not any(may_take(allocation, guest, other) for other in hosts) for guest in kinds)
            room = allocation.room_on(hosts)
            share = min(there / need for there, need in zip(room, whole, strict=True) if need)
            penalties = sum(penalty(allocation, guest, host) for guest in choosy)
            ranked.append((barred, -min(1, share), penalties, rank if len(hosts) == 1 else -min(2, share), rank, host))
    yield from (entry[-1] for entry in sorted(ranked))
