"""plan_rebalance."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...fleet import Fleet
from ..options import Options
from ..plan import Plan
from ..planners.leaving import stop, waits_on_host
from ..planners.plan_limits import PlanLimits
from ..planners.reasons import Explainer, Unplaced, refused
from ..planners.result import finish
from ..rules import faults
from ..rules.guest import Guest
from ..rules.mobility import out_of_reach, why_fixed, why_waiting
from ..steps.draft import Draft
from ..steps.ordering import straighten
from .cpu_demand import Demand
from .fix_violations import fix_violations
from .level_load import level_load
from .relieve_hosts import relieve_hosts, spares_cpus
from .return_home import return_home


def _by_size(limits: PlanLimits) -> None:
    return_home(limits)
    level_load(limits)


def _by_load(limits: PlanLimits) -> None:
    demand = Demand(limits.allocation)
    return_home(limits, partial(spares_cpus, demand))
    relieve_hosts(limits, demand)


BALANCERS = {"size": _by_size, "load": _by_load}


def rebalance(fleet: Fleet, max_moves: int | None, repair_only: bool, by: str, options: Options) -> Plan:
    draft = Draft(fleet, options)
    allocation, limits = draft.allocation, PlanLimits(draft, max_moves)
    allowances = {usage: usage.allowance for usage in allocation.usages.values()}
    # One stage may open the way for an earlier one. Going on until none acts makes a second rebalance empty.
    while limits.moves_left() > 0:
        mark = draft.mark()
        fix_violations(limits)
        if draft.mark() == mark and not repair_only:
            BALANCERS[by](limits)
        if draft.mark() == mark:
            break
    for usage, allowance in allowances.items():
        usage.allowance = allowance
    straighten(draft, 0)
    resting = [
        guest
        for host, found in enumerate(allocation.hosts)
        if found.state == "maintenance"
        for guest in allocation.on(host)
    ]
    unplaced = {entry.instance: entry for entry in _remaining(limits, resting)}
    unplaced |= {entry.instance: entry for entry in stop(draft, [g for g in resting if waits_on_host(draft, g)])}
    return finish(draft, unplaced.values())


def _remaining(limits: PlanLimits, resting: list[Guest]) -> Iterator[Unplaced]:
    """The instances whose fault remains. For one with several, the last is told."""
    allocation, explainer = limits.allocation, Explainer(limits.allocation, limits.vetoes)
    for host in faults.overcommitted(allocation):
        fault = faults.on_overcommitted(allocation, host)
        yield from (
            _explain(limits, explainer, g, fault) for g in allocation.on(host) if faults.uses_what_lacks(allocation, g)
        )
    for usage in faults.broken(allocation):
        allowance, usage.allowance = usage.allowance, usage.excess - 1
        fault, for_group = faults.on_broken(usage), Explainer(allocation, limits.vetoes)
        yield from [_explain(limits, for_group, guest, fault) for guest in faults.offenders(usage)]
        usage.allowance = allowance
    for guest in faults.misplaced(allocation):
        yield _explain(limits, explainer, guest, faults.on_misplaced(allocation, guest))
    for guest in resting:
        if not waits_on_host(limits.draft, guest):
            yield _explain(
                limits, explainer, guest, f"Host {allocation.hosts[guest.host].name} is in maintenance", named=True
            )


def _explain(limits: PlanLimits, explainer: Explainer, guest: Guest, fault: str, named: bool = False) -> Unplaced:
    why = (
        out_of_reach(limits.allocation, guest)
        or why_fixed(limits.allocation, guest)
        or why_waiting(limits.allocation, guest)
    )
    if not why and guest.instance.sticky and not named:
        why = "It is sticky, so it moves only when it is named"
    if why:
        return refused(guest.name, f"{fault}. {why}")
    entry = explainer.unplaced(guest)
    if limits.max_moves is not None and "order" in entry.rejected:
        return refused(guest.name, f"{fault}. Fixing that takes more moves than max_moves ({limits.max_moves}) allows")
    return entry._replace(reason=f"{fault}. {entry.reason}")
