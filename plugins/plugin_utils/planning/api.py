"""The planners, with plain data in and out. The filters are these functions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ..fleet import Fleet, read, read_request, read_requests
from ..fleet.records import known
from .answers import Audit, Selection
from .balance.rebalance import BALANCERS, rebalance
from .options import check_options as check_options  # pylint: disable=unused-import,useless-import-alias
from .options import read_options
from .plan import Plan, RollingPlan
from .planners import audit, capacity, leaving, placement, rolling, selection
from .planners.outlook import Outlook, look_ahead
from .planners.result import sparing_waivers


def plan_placement(fleet: Any, /, requests: Any, **options: Any) -> Plan:
    model = read(fleet)
    planner = partial(placement.place, model, read_requests(requests, model))
    return sparing_waivers(planner, read_options(options, model))


def plan_migration(fleet: Any, /, names: Any, to: Any = None, **options: Any) -> Plan:
    model = read(fleet)
    destinations = _destinations(model, _names(names, "names", "instance", model.instances), to)
    return sparing_waivers(partial(leaving.migrate, model, destinations), read_options(options, model))


def plan_evacuation(fleet: Any, /, hosts: Any, **options: Any) -> Plan:
    model = read(fleet)
    planner = partial(leaving.evacuate, model, _names(hosts, "hosts", "host", model.hosts))
    return sparing_waivers(planner, read_options(options, model))


def plan_rebalance(
    fleet: Any, /, max_moves: Any = None, repair_only: Any = False, by: Any = None, **options: Any
) -> Plan:
    model = read(fleet)
    only = not values.is_empty(repair_only) and values.flag(repair_only, "repair_only")
    measure = "size" if values.is_empty(by) else values.choice(by, "by", BALANCERS)
    planner = partial(rebalance, model, _limit(max_moves, "max_moves", least=0), only, measure)
    return sparing_waivers(planner, read_options(options, model))


def plan_rolling(fleet: Any, /, hosts: Any = None, max_batch: Any = None, **options: Any) -> RollingPlan:
    model = read(fleet)
    named = None if values.is_empty(hosts) else _names(hosts, "hosts", "host", model.hosts)
    return rolling.roll(model, named, _limit(max_batch, "max_batch", least=1), read_options(options, model))


def select_hosts(fleet: Any, /, request: Any, **options: Any) -> Selection:
    model = read(fleet)
    instance = read_request(request, model)
    return selection.select(model.counting(instance.resources), instance, read_options(options, model))


def spare_capacity(fleet: Any, /, request: Any, **options: Any) -> int:
    model = read(fleet)
    instance = read_request(request, model)
    return capacity.spare(model.counting(instance.resources), instance, read_options(options, model))


def audit_fleet(fleet: Any, /, spare_for: Any = None) -> Audit:
    model = read(fleet)
    return audit.audit(model, read_options({"spare_for": spare_for}, model).spare_for)


def outlook(fleet: Any, spare_for: Any, held: Collection[str]) -> Outlook:
    """For jobs; it is no filter."""
    model = read(fleet)
    return look_ahead(model, read_options({"spare_for": spare_for}, model).spare_for, held)


def _limit(given: Any, path: str, least: int) -> int | None:
    return None if values.is_empty(given) else values.whole(given, path, least)


def _names(given: Any, path: str, what: str, there: Collection[str]) -> list[str]:
    return sorted(known(name, path, what, there) for name in values.names(given, path))


def _destinations(fleet: Fleet, names: list[str], to: Any) -> dict[str, list[str] | None]:
    if not isinstance(to, Mapping):
        return dict.fromkeys(names, _names(to, "to", "host", fleet.hosts) or None)
    found: dict[str, list[str] | None] = dict.fromkeys(names)
    for key, hosts in to.items():
        name = values.name(key, "to")
        if name not in found:
            raise InputError("to", f"{values.shown(name)} is not among the instances to move; name it there too")
        found[name] = _names(hosts, f"to[{name}]", "host", fleet.hosts) or None
    return found


PLANNERS = (
    select_hosts,
    plan_placement,
    plan_migration,
    plan_evacuation,
    plan_rebalance,
    plan_rolling,
    audit_fleet,
    spare_capacity,
)
