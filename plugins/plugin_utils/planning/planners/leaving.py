"""plan_migration and plan_evacuation."""

from __future__ import annotations

from functools import partial

from ...fleet import Fleet
from ..options import Options
from ..plan import Plan
from ..rules.guest import Guest, by_priority
from ..rules.mobility import aim, may_give_way, out_of_reach, why_fixed, why_needed_up
from ..search.bounds import beyond_help
from ..steps.draft import Draft
from ..steps.relocation import Relocation
from .plan_limits import PlanLimits
from .reasons import Explainer, Unplaced, refused
from .result import finish

_MANY_GUESTS = 60


def migrate(fleet: Fleet, destinations: dict[str, list[str] | None], options: Options) -> Plan:
    """`destinations` holds, for each instance to move, the hosts that it may go to, or None for any."""
    draft = Draft(fleet, options)
    allocation, limits = draft.allocation, PlanLimits(draft)
    explainer = Explainer(allocation, limits.vetoes, destinations)
    guests, unplaced = [], []
    for name, hosts in sorted(destinations.items()):
        guest = allocation.guests[name]
        if hosts == [guest.instance.host] and allocation.state(guest.host) in ("up", "maintenance"):
            continue  # a second run of a finished job
        if reason := why_fixed(allocation, guest):
            unplaced.append(refused(name, reason))
            continue
        if hosts is not None:
            explainer.named[guest] = sorted(allocation.eligibility.named(hosts))
        guests.append(aim(allocation, guest, explainer.named.get(guest)))
    relocation = Relocation(draft)
    left = limits.run(relocation.run, guests)
    impossible = bool(unplaced) or (relocation.impossible and not limits.vetoes)
    return finish(draft, unplaced + [explainer.unplaced(guest, impossible) for guest in left])


def evacuate(fleet: Fleet, hosts: list[str], options: Options) -> Plan:
    draft = Draft(fleet, options)
    limits, numbers = PlanLimits(draft), draft.allocation.eligibility.named(sorted(hosts))
    with draft.allocation.draining(numbers):
        unplaced = empty(limits, numbers)
    return finish(draft, unplaced)


def empty(limits: PlanLimits, hosts: list[int]) -> list[Unplaced]:
    """Take the steps that empty hosts which the allocation is draining."""
    draft, allocation = limits.draft, limits.allocation
    moving, stopping, unplaced = sort_out(draft, [guest for host in hosts for guest in allocation.on(host)])
    relocation = Relocation(draft, partial(may_give_way, allocation))
    left = limits.run(relocation.run, moving)
    explainer = Explainer(allocation, limits.vetoes)
    impossible = bool(unplaced) or (relocation.impossible and not limits.vetoes)
    unplaced += [explainer.unplaced(guest, impossible) for guest in left]
    return unplaced + stop(draft, stopping)


def is_emptied(limits: PlanLimits, hosts: list[int], patience: float, bystanders: bool) -> bool:
    """Like `empty`, but it gives up at the first guest that stays, and gives no reasons."""
    draft, allocation = limits.draft, limits.allocation
    moving, stopping, unplaced = sort_out(draft, [guest for host in hosts for guest in allocation.on(host)])
    if unplaced or (moving and beyond_help(allocation, moving)) or not limits.has_room_for(moving):
        return False
    bystander = partial(may_give_way, allocation) if bystanders else None
    relocation = Relocation(draft, bystander, salvage=False, patience=patience)
    if patience >= 1:
        left = limits.run(relocation.run, moving)
    else:
        left = relocation.hastily(moving) if len(moving) > _MANY_GUESTS else relocation.run(moving)
    return not left and not stop(draft, stopping) and limits.holds(thorough=patience >= 1)


def waits_on_host(draft: Draft, guest: Guest) -> bool:
    return guest.instance.on_drain == "stop" and not out_of_reach(draft.allocation, guest)


def sort_out(draft: Draft, guests: list[Guest]) -> tuple[list[Guest], list[Guest], list[Unplaced]]:
    """Those to move, those to stop, and those with which nothing can be done."""
    moving, stopping, unplaced = [], [], []
    for guest in guests:
        if waits_on_host(draft, guest):
            stopping.append(guest)
        elif reason := why_fixed(draft.allocation, guest):
            unplaced.append(refused(guest.name, reason))
        else:
            moving.append(aim(draft.allocation, guest))
    return moving, stopping, unplaced


def stop(draft: Draft, guests: list[Guest]) -> list[Unplaced]:
    """Stops come after moves: a cold move gives its group's allowance back, and a stop does not."""
    unplaced = []
    for guest in by_priority(guests):
        if guest.instance.state == "running" and (reason := why_needed_up([guest])):
            unplaced.append(refused(guest.name, reason))
        else:
            draft.switch(guest, "stopped")
    return unplaced
