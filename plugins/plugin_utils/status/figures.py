"""The figures that the table, the page and the metrics all show, and their spelling."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..fleet.model import Fleet, Host, Instance
from ..fleet.resources import RESOURCES, UNLIMITED
from ..words import gib

HOST_STATES = ("up", "maintenance", "unknown", "down")


@dataclass(frozen=True)
class Use:
    resource: str
    used: int
    usable: int | None  # None: no limit

    def share(self, amount: int) -> float:
        """In per cent. With none usable, any amount is all of it."""
        return 0 if self.usable is None else 100 * amount / (self.usable or amount or 1)

    @property
    def short(self) -> str:
        """`58%`; or the amount, where there is no limit and for a further resource."""
        if self.usable is None or self.resource not in RESOURCES:
            return amount_of(self.resource, self.used)
        return f"{int(self.share(self.used) + 0.5)}%"

    @property
    def limit(self) -> str:
        return "" if self.usable is None else amount_of(self.resource, self.usable)

    def __str__(self) -> str:
        return f"{self.short} of {self.limit}" if self.limit else self.short


@dataclass(frozen=True)
class Load:
    """A host and what it carries."""

    host: Host
    instances: list[Instance]

    @property
    def uses(self) -> dict[str, Use]:
        """Of the built-in resources, and then of the further ones."""
        sizes = [self.unmanaged, *(instance.size for instance in self.instances)]
        return {
            resource: Use(resource, sum(amounts), None if usable == UNLIMITED else usable)
            for resource, usable, *amounts in zip(RESOURCES, self.host.usable, *sizes, strict=True)
        } | self.further

    @property
    def further(self) -> dict[str, Use]:
        """Of each further resource that the host has, or that is taken there."""
        has, used = self.host.resources, Counter[str](self.host.unmanaged.get("resources", {}))
        for instance in self.instances:
            if instance.resources:
                used.update(instance.resources)
        return {name: Use(name, used[name], has.get(name, 0)) for name in sorted({*has, *used})}

    @property
    def unmanaged(self) -> tuple[int, ...]:
        return tuple(self.host.unmanaged.get(resource, 0) for resource in RESOURCES)

    @property
    def unprotected(self) -> int:
        """How many running instances no evacuation would bring back."""
        return sum(instance.state == "running" and not instance.restartable for instance in self.instances)

    def state_of(self, instance: Instance) -> str:
        """Nobody knows what runs on a silent host, and nothing runs on a fenced one."""
        return self.host.state if self.host.state in ("unknown", "down") else instance.state


def loads_of(fleet: Fleet) -> list[Load]:
    """In the order in which people count: kvm2 before kvm10."""
    loads = {name: Load(fleet.hosts[name], []) for name in sorted(fleet.hosts, key=natural)}
    for name in sorted(fleet.instances, key=natural):
        instance = fleet.instances[name]
        loads[instance.host or ""].instances.append(instance)
    return list(loads.values())


def total_use(loads: Iterable[Load]) -> dict[str, Use]:
    """All that is assigned, over what the hosts that are up can give."""
    pairs = [(load.host.state == "up", load.uses) for load in loads]
    totals = {}
    for resource in (*RESOURCES, *sorted({name for __, uses in pairs for name in uses}.difference(RESOURCES))):
        of_it = [(up, uses.get(resource) or Use(resource, 0, 0)) for up, uses in pairs]
        limits = [use.usable for up, use in of_it if up]
        usable = None if None in limits or not limits else sum(filter(None, limits))
        totals[resource] = Use(resource, sum(use.used for __, use in of_it), usable)
    return totals


def amount_of(resource: str, amount: float) -> str:
    if resource not in ("memory_mb", "disk_gb"):
        return f"{amount:,}"
    mib = amount * 1024 if resource == "disk_gb" else amount
    return f"{gib(mib, 3 if mib < 1024 else 2 if mib < 10240 else 1)} GiB"


def natural(name: str) -> list[Any]:
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
