"""Where each instance is before, during and after a plan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..fleet.model import Fleet, Instance

Step = dict[str, Any]

_SHOWN_KEYS = ("vcpus", "memory_mb", "disk_gb", "storage", "groups", "project")
_STATE_AFTER = {"stop": "stopped", "start": "running"}


@dataclass
class Stay:
    """An instance on one host, from one wave to another; 0 is before the first wave, or never."""

    instance: Instance
    comes: int = 0
    came_by: Step | None = None
    goes: int = 0
    went_by: Step | None = None

    @property
    def replaced(self) -> bool:
        """It ends in a step in place, so the next stay is on the same host."""
        return self.went_by is not None and self.went_by["target"] == self.instance.host


def waves_of(plan: Mapping[str, Any]) -> list[tuple[list[Step], list[str]]]:
    """Each wave's steps, and in a rolling plan the hosts of its batch."""
    batches = plan.get("batches", [{"hosts": [], "plan": plan}])
    return [(wave, batch["hosts"]) for batch in batches for wave in batch["plan"]["waves"]]


def unplaced_of(plan: Mapping[str, Any]) -> list[dict[str, Any]]:
    plans = [plan, *(batch["plan"] for batch in plan.get("batches", ()))]
    return list({entry["instance"]: entry for some in plans for entry in some.get("unplaced", ())}.values())


def stays_of(fleet: Fleet, waves: list[list[Step]], requests: Mapping[str, Mapping[str, Any]]) -> list[Stay]:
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
                stays.append(current[name])
    return stays


def _after(step: Step, instance: Instance, request: Mapping[str, Any]) -> Instance:
    action = step["action"]
    shown = () if action in ("migrate", "restart") else _SHOWN_KEYS
    state = request.get("state", "running") if action == "create" else _STATE_AFTER.get(action, instance.state)
    return replace(instance, host=step["target"], state=state, **{k: request[k] for k in shown if k in request})
