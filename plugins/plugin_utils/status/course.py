"""Where each instance is before, during and after a plan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from ..fleet.model import Fleet, Instance, Keys
from ..planning.plan import Batch, Plan, PlannedStep, RollingPlan, UnplacedEntry

_SHOWN_KEYS: tuple[str, ...] = (
    "vcpus",
    "memory_mb",
    "disk_gb",
    "resources",
    "hugepages_mb",
    "storage",
    "groups",
    "project",
)
_SHOWN_KEYS += ("address", "move", "on_failure")
_STATE_AFTER = {"stop": "stopped", "start": "running"}
_KEEP_STATE = ("migrate", "update", "resize", "move_disks")


@dataclass
class Stay:
    """An instance on one host, from one wave to another; 0 is before the first wave, or never."""

    instance: Instance
    comes: int = 0
    came_by: PlannedStep | None = None
    goes: int = 0
    went_by: PlannedStep | None = None
    is_as_seen: bool = True  # no step has started or stopped it, so its state is the observed one

    @property
    def replaced(self) -> bool:
        """It ends in a step in place, so the next stay is on the same host."""
        return self.went_by is not None and self.went_by["target"] == self.instance.host

    @property
    def ends(self) -> int:
        """The first wave in which it is no longer there, or 0. In flight it counts on both hosts."""
        return self.goes and self.goes + (not self.replaced)

    def is_at(self, wave: int) -> bool:
        return self.comes <= wave and (not self.goes or wave < self.ends)


def waves_of(plan: Plan | RollingPlan) -> list[tuple[list[PlannedStep], list[str]]]:
    """Each wave's steps, and in a rolling plan the hosts of its batch."""
    return [(wave, batch["hosts"]) for batch in _batches_of(plan) for wave in batch["plan"]["waves"]]


def unplaced_of(plan: Plan | RollingPlan) -> list[UnplacedEntry]:
    plans = [cast(Plan, plan), *(batch["plan"] for batch in _batches_of(plan))]
    return list({entry["instance"]: entry for some in plans for entry in some.get("unplaced", ())}.values())


def _batches_of(plan: Plan | RollingPlan) -> list[Batch]:
    return cast(RollingPlan, plan)["batches"] if "batches" in plan else [{"hosts": [], "plan": plan}]


def stays_of(fleet: Fleet, waves: list[list[PlannedStep]], requests: Mapping[str, Keys]) -> list[Stay]:
    """A step names no size, so a new or resized instance takes it from its request, in the plain spelling."""
    stays = [Stay(instance) for instance in fleet.instances.values()]
    current = {stay.instance.name: stay for stay in stays}
    for number, wave in enumerate(waves, start=1):
        for step in wave:
            name = step["instance"]
            stay = current.pop(name, None)
            if stay:
                stay.goes, stay.went_by = number, step
            if step["target"]:
                before = stay.instance if stay else Instance(name, 0, 0)
                current[name] = Stay(_after(step, before, requests.get(name, {})), number, step)
                current[name].is_as_seen = bool(stay and stay.is_as_seen and step["action"] in _KEEP_STATE)
                stays.append(current[name])
    return stays


def _after(step: PlannedStep, instance: Instance, request: Keys) -> Instance:
    action = step["action"]
    shown = () if action in ("migrate", "restart") else _SHOWN_KEYS
    state = request.get("state", "running") if action == "create" else _STATE_AFTER.get(action, instance.state)
    return replace(instance, host=step["target"], state=state, **{k: request[k] for k in shown if k in request})
