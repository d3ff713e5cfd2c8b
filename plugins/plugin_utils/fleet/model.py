"""Hosts, groups and instances, once read. Fields are named after their keys, and nothing changes them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from . import limits
from .distance import Map
from .resources import RESOURCES, UNLIMITED, Size, minus

Keys = dict[str, Any]  # a mapping as a user wrote it, in its plain spelling

POLICIES = ("affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity")
TOPOLOGY = ("rack", "zone", "cell")


@dataclass(slots=True)
class Host:
    name: str
    vcpus: int
    memory_mb: int
    disk_gb: int | None = None
    resources: dict[str, int] = field(default_factory=dict)
    hugepages_mb: int = 0
    cpu_ratio: float = 4
    memory_ratio: float = 1
    reserved_memory_mb: int = 0
    zone: str | None = None
    rack: str | None = None
    cell: str | None = None
    labels: Keys = field(default_factory=dict)
    arch: str | None = None
    cpu_features: tuple[str, ...] = ()
    storage: tuple[str, ...] = ()
    networks: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()
    unmanaged: Keys = field(default_factory=dict)
    unmanaged_load: tuple[float, ...] = ()
    state: str = "up"

    @property
    def usable(self) -> Size:
        """Of the built-in resources."""
        memory = max(0, self.memory_mb - self.hugepages_mb - self.reserved_memory_mb) * self.memory_ratio
        disk = UNLIMITED if self.disk_gb is None else self.disk_gb
        # 100 x 1.15 is 114.99999999999999.
        return math.floor(self.vcpus * self.cpu_ratio + 1e-7), math.floor(memory + 1e-7), disk

    def document(self) -> Keys:
        """What a `where` test sees."""
        keys = ((key.name, getattr(self, key.name)) for key in fields(self))
        return {key: list(value) if isinstance(value, tuple) else value for key, value in keys}

    def domain(self, scope: str) -> str | None:
        """The part of the fleet that this host is in, for a group of that scope."""
        if scope == "host":
            return self.name
        value = (getattr(self, scope) if scope in TOPOLOGY else None) or self.labels.get(scope)
        return None if value is None else str(value)


@dataclass(slots=True)
class Group:
    name: str
    policy: str
    scope: str
    project: str
    max_per_scope: int = 1
    max_moving: int | None = None
    max_unavailable: int | None = None

    @property
    def hard(self) -> bool:
        return not self.policy.startswith("soft-")

    @property
    def apart(self) -> bool:
        return self.policy.endswith("anti-affinity")


@dataclass(slots=True)
class Instance:
    name: str
    vcpus: int
    memory_mb: int
    disk_gb: int = 0
    resources: dict[str, int] = field(default_factory=dict)
    hugepages_mb: int = 0
    host: str | None = None
    groups: tuple[str, ...] = ()
    partition: str | None = None
    hosts: tuple[str, ...] = ()
    zone: str | None = None
    cell: str | None = None
    arch: str | None = None
    where: str | None = None
    home: tuple[str, ...] = ()
    near: str | None = None
    cpu_features: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    move_needs: tuple[str, ...] = ()
    storage: str = "local"
    network: str | None = None
    address: str | None = None
    state: str = "running"
    move: str = "live"
    immovable: str | None = None
    sticky: bool = False
    held: str | None = None
    load: tuple[float, ...] = ()
    resting: bool = False
    on_drain: str = "migrate"
    on_failure: str | None = None
    priority: int = 0
    project: str = "default"
    image: str | None = None
    image_checksum: str | None = None
    spec: Keys | None = None

    @property
    def size(self) -> Size:
        """What it takes of its host's built-in resources."""
        memory = max(0, self.memory_mb - self.hugepages_mb) if self.hugepages_mb else self.memory_mb
        return self.vcpus, memory, self.disk_gb if self.storage == "local" else 0

    @property
    def why_never_moved(self) -> str:
        return f"cannot be moved: {self.immovable}" if self.immovable else "may not be moved (move: never)"

    @property
    def failure_policy(self) -> str:
        return self.on_failure or ("ignore" if self.storage == "local" else "restart")

    @property
    def restartable(self) -> bool:
        """Whether it comes back on another host when its own is lost."""
        return self.failure_policy == "recreate" or (self.failure_policy == "restart" and self.storage != "local")


@dataclass(slots=True)
class Fleet:
    """Hosts, groups and instances are in the order of their names, so the order of the input decides nothing."""

    hosts: dict[str, Host]
    groups: dict[str, Group]
    instances: dict[str, Instance]
    flavors: dict[str, Keys]
    quotas: dict[str, Keys]
    coordinates: Map
    further: tuple[str, ...] = ()  # the resources that are not built in

    @property
    def resources(self) -> tuple[str, ...]:
        """What each position of a size counts."""
        return RESOURCES + self.further

    def counting(self, names: Iterable[str]) -> Fleet:
        """The same fleet, whose sizes count these resources too."""
        further = sorted({*self.further, *names})
        limits.check(len(further), limits.MAX_RESOURCES, "resources", "names")
        return replace(self, further=tuple(further))

    def size_of(self, instance: Instance) -> Size:
        return instance.size + self._further(instance.resources) if self.further else instance.size

    def usable_of(self, host: Host) -> Size:
        return host.usable + self._further(host.resources)

    def room_of(self, host: Host) -> Size:
        """What is usable, less what unmanaged guests take."""
        if not host.unmanaged:
            return self.usable_of(host)
        taken = tuple(host.unmanaged.get(name, 0) for name in RESOURCES)
        return minus(self.usable_of(host), taken + self._further(host.unmanaged.get("resources", {})))

    def _further(self, amounts: dict[str, int]) -> Size:
        return tuple([amounts.get(name, 0) for name in self.further])
