"""The page's drawing of hosts: racks of bars, filled with blocks. Elements are linked by number, never by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from ..fleet.model import RESOURCES, Fleet, Host, Instance
from ..planning.plan import PlannedStep
from ..words import counted
from .course import Stay
from .figures import Load, Use, amount_of, natural
from .findings import Finding, kind_of

View = Mapping[str, object]  # values for the page's template

_MEASURES = {"memory_mb": ("m", "Memory"), "vcpus": ("c", "vCPUs"), "disk_gb": ("d", "Disk")}
_BADGES = {"overcommitted": "overcommitted", "no_spare_capacity": "no spare"}


class Drawing:
    def __init__(self, fleet: Fleet, stays: list[Stay], findings: Iterable[Finding]) -> None:
        self._stays: dict[str | None, list[Stay]] = defaultdict(list)
        for stay in sorted(stays, key=lambda stay: (stay.comes > 0, natural(stay.instance.name))):
            self._stays[stay.instance.host].append(stay)
        self._numbers = {stay.instance.name: number for number, stay in enumerate(stays)}
        groups = {*fleet.groups, *(name for stay in stays for name in stay.instance.groups)}
        hosts = {name: f"h{number}" for number, name in enumerate(fleet.hosts)}
        self.anchors = {
            "host": hosts,
            "group": {name: f"g{number}" for number, name in enumerate(sorted(groups, key=natural))},
            "instance": {name: hosts[instance.host or ""] for name, instance in fleet.instances.items()},
        }
        self.faults: dict[tuple[str, str], list[str]] = defaultdict(list)
        for finding in findings:
            self.faults[kind_of(finding["kind"]).about, finding["subject"]].append(finding["kind"])
        self.members: dict[str, list[Instance]] = defaultdict(list)
        for name in sorted(fleet.instances, key=natural):
            for group in fleet.instances[name].groups:
                self.members[group].append(fleet.instances[name])
        self._faulty = {name for about, name in self.faults if about == "instance"}
        for group in (name for about, name in self.faults if about == "group"):
            self._faulty.update(member.name for member in _culprits(fleet, group, self.members[group]))

    def racks(self, loads: list[Load]) -> list[View]:
        racks: dict[tuple[str, ...], list[Load]] = defaultdict(list)
        for load in loads:
            racks[_place_of(load.host)].append(load)
        order = sorted(racks, key=lambda path: [(not part, natural(part)) for part in path])
        return [self._rack(path, racks[path], alone=len(racks) == 1) for path in order]

    def _rack(self, place: tuple[str, ...], loads: list[Load], alone: bool) -> View:
        parts = [f"{label} {name}" for label, name in zip(("cell", "zone", "rack"), place, strict=True) if name]
        title = ", ".join(reversed(parts)) or ("all hosts" if alone else "no rack")
        instances = sum(len(load.instances) for load in loads)
        return {
            "title": title[0].upper() + title[1:],
            "short": next(filter(None, reversed(place)), title),
            "note": f"{counted(len(loads), 'host')}, {counted(instances, 'instance')}",
            "hosts": [self._host(load) for load in loads],
        }

    def _host(self, load: Load) -> View:
        host, uses, stays = load.host, load.uses, self._stays[load.host.name]
        after = Load(host, [stay.instance for stay in stays if not stay.goes]).uses
        faults = self.faults.get(("host", host.name), ())
        return {
            "name": host.name,
            "anchor": self.anchors["host"][host.name],
            "state": host.state,
            "unprotected": load.unprotected,
            "faults": [_BADGES[kind] for kind in faults if kind in _BADGES],
            "shares": _shares(uses, [uses[resource].used for resource in RESOURCES]),
            "in_finding": bool(faults) or any(instance.name in self._faulty for instance in load.instances),
            "in_plan": any(stay.comes or stay.goes for stay in stays),
            "unmanaged": _shares(uses, load.unmanaged) if any(load.unmanaged) else "",
            "uses": [
                {"key": key, "label": label, "now": uses[resource], "after": after[resource]}
                for resource, (key, label) in _MEASURES.items()
            ],
            "blocks": [self._block(stay, uses) for stay in stays],
        }

    def _block(self, stay: Stay, uses: Mapping[str, Use]) -> View:
        instance = stay.instance
        classes = {
            "stopped": instance.state == "stopped",
            "faulty": not stay.comes and instance.name in self._faulty,
            "in": stay.comes,
            "out": stay.goes and not stay.replaced,
            "replaced": stay.replaced,
        }
        return {
            "name": instance.name,
            "number": self._numbers[instance.name],
            "groups": " ".join(self.anchors["group"][name] for name in instance.groups),
            "classes": " ".join(name for name, applies in classes.items() if applies),
            "stopped": classes["stopped"],
            "shares": _shares(uses, instance.size),
            "about": _about(instance),
            "comes": stay.comes,
            "goes": stay.goes,
            "came": _passage(stay.comes, stay.came_by, "from", "source"),
            "went": "" if stay.replaced else _passage(stay.goes, stay.went_by, "to", "target"),
        }


def _culprits(fleet: Fleet, name: str, members: list[Instance]) -> list[Instance]:
    """The members to mark for a group's finding: for anti-affinity, those that sit together."""
    group = fleet.groups.get(name)
    if group is None or not group.apart:
        return members
    together: dict[str | None, list[Instance]] = defaultdict(list)
    for member in members:
        if (host := fleet.hosts[member.host or ""]).state != "down":
            together[host.domain(group.scope)].append(member)
    crowds = [some for some in together.values() if len({m.partition or (m.name,) for m in some}) > group.max_per_scope]
    return [member for crowd in crowds for member in crowd] or members


def _place_of(host: Host) -> tuple[str, ...]:
    return tuple(host.domain(scope) or "" for scope in ("cell", "zone", "rack"))


def _shares(uses: Mapping[str, Use], size: Iterable[int]) -> str:
    pairs = zip(RESOURCES, size, strict=True)
    return ";".join(f"--{_MEASURES[resource][0]}:{uses[resource].share(amount):.5g}" for resource, amount in pairs)


def _about(instance: Instance) -> str:
    parts = [f"in group {' and '.join(instance.groups)}"] if instance.groups else []
    parts += [counted(instance.vcpus, "vCPU"), amount_of("memory_mb", instance.memory_mb)]
    if instance.disk_gb:
        parts.append(f"{amount_of('disk_gb', instance.disk_gb)} on {instance.storage} storage")
    if instance.project != "default":
        parts.append(f"project {instance.project}")
    return ", ".join(parts if instance.restartable else [*parts, "not restartable"])


def _passage(wave: int, step: PlannedStep | None, word: str, end: Literal["source", "target"]) -> str:
    """Such as `to kvm2, wave 1` or `resize, wave 2`."""
    if step is None:
        return ""
    moves = step[end] and step["source"] != step["target"]
    return f"{word} {step[end]}, wave {wave}" if moves else f"{step['action']}, wave {wave}"
