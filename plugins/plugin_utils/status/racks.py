"""The page's drawing of hosts: racks of bars, filled with blocks. Elements are linked by number, never by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..fleet.model import RESOURCES, Fleet, Host, Instance
from ..words import counted
from .course import Stay
from .details import Observed, details_of, passage
from .figures import Load, Use, natural
from .findings import Finding, kind_of
from .stages import Figure, by_stage, count_figure, figure, instances_in

View = Mapping[str, object]  # values for the page's template

MEASURES = {"memory_mb": ("m", "Memory"), "vcpus": ("c", "vCPUs"), "disk_gb": ("d", "Disk")}
_BADGES = {"overcommitted": "overcommitted", "no_spare_capacity": "no spare"}
_NOTHING_MORE = Observed()


class Block(NamedTuple):
    """An instance on one host. Jinja reads a tuple's fields faster than a mapping's, and there are many blocks."""

    name: str
    number: int
    groups: str
    classes: str
    state: str  # unless it runs
    shares: str
    details: str
    course: str  # the waves in which it comes and goes, if it does
    came: str
    went: str


class Measure(NamedTuple):
    key: str  # in the page's styles
    label: str
    used: Figure
    limit: str


class Drawing:
    def __init__(
        self,
        fleet: Fleet,
        stays: list[Stay],
        findings: Iterable[Finding],
        observed: Mapping[str, Observed],
        remarks: Mapping[str, list[tuple[str, str]]],
    ) -> None:
        """`remarks` are further lines for the details of instances."""
        self._stays: dict[str | None, list[Stay]] = defaultdict(list)
        for stay in sorted(stays, key=lambda stay: (stay.comes > 0, natural(stay.instance.name))):
            self._stays[stay.instance.host].append(stay)
        self.numbers = {stay.instance.name: number for number, stay in enumerate(stays)}
        groups = {*fleet.groups, *(name for stay in stays for name in stay.instance.groups)}
        hosts = {name: f"h{number}" for number, name in enumerate(fleet.hosts)}
        self.anchors = {
            "host": hosts,
            "group": {name: f"g{number}" for number, name in enumerate(sorted(groups, key=natural))},
            "instance": {name: hosts[instance.host or ""] for name, instance in fleet.instances.items()},
        }
        self.faults: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        for finding in findings:
            self.faults[kind_of(finding["kind"]).about, finding["subject"]].append(finding)
        self._observed = observed
        self._faulty: set[str] = set()
        self._remarks: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, message in _faults_of_instances(fleet, self.faults):
            self._faulty.add(name)
            self._remarks[name].append(("Finding", message))
        for name, some in remarks.items():
            self._remarks[name] += some

    def racks(self, loads: list[Load]) -> list[View]:
        racks: dict[tuple[str, ...], list[Load]] = defaultdict(list)
        for load in loads:
            racks[_place_of(load.host)].append(load)
        order = sorted(racks, key=lambda path: [(not part, natural(part)) for part in path])
        return [self._rack(path, racks[path], alone=len(racks) == 1) for path in order]

    def _rack(self, place: tuple[str, ...], loads: list[Load], alone: bool) -> View:
        parts = [f"{label} {name}" for label, name in zip(("cell", "zone", "rack"), place, strict=True) if name]
        title = ", ".join(reversed(parts)) or ("all hosts" if alone else "no rack")
        stays = [stay for load in loads for stay in self._stays[load.host.name]]
        return {
            "title": title[0].upper() + title[1:],
            "short": next(filter(None, reversed(place)), title),
            "note": counted(len(loads), "host"),
            "instances": count_figure(by_stage(stays, instances_in), "instance"),
            "hosts": [self._host(load.host) for load in loads],
        }

    def _host(self, host: Host) -> View:
        stays = self._stays[host.name]
        loads = by_stage(stays, lambda some: Load(host, [stay.instance for stay in some]))
        uses = {stage: load.uses for stage, load in loads.items()}
        shares = figure({stage: _shares(some, [some[key].used for key in RESOURCES]) for stage, some in uses.items()})
        unprotected = {stage: str(load.unprotected) for stage, load in loads.items()}
        now, faults = uses[0], self.faults.get(("host", host.name), ())
        return {
            "name": host.name,
            "anchor": self.anchors["host"][host.name],
            "state": host.state,
            "unprotected": set(unprotected.values()) != {"0"} and figure(unprotected),
            "faults": [_BADGES[one["kind"]] for one in faults if one["kind"] in _BADGES],
            "causes": [one["message"] for one in faults if one["kind"] not in _BADGES],
            "shares": _shares(now, [now[key].used for key in RESOURCES]),
            "shares_by_stage": shares.stages,
            "in_finding": bool(faults) or any(instance.name in self._faulty for instance in loads[0].instances),
            "in_plan": len(loads) > 1,
            "unmanaged": _shares(now, loads[0].unmanaged) if any(loads[0].unmanaged) else "",
            "uses": [_measure(resource, uses) for resource in MEASURES],
            "blocks": [self._block(stay, host, now) for stay in stays],
        }

    def _block(self, stay: Stay, host: Host, uses: Mapping[str, Use]) -> Block:
        instance, name = stay.instance, stay.instance.name
        classes = {
            "stopped": instance.state == "stopped",
            "faulty": not stay.comes and name in self._faulty,
            "in": stay.comes,
            "out": stay.goes and not stay.replaced,
            "replaced": stay.replaced,
        }
        remarks = () if stay.comes else self._remarks.get(name, ())
        return Block(
            name=name,
            number=self.numbers[name],
            groups=" ".join(self.anchors["group"][group] for group in instance.groups),
            classes=" ".join(word for word, applies in classes.items() if applies),
            state="stopped" if classes["stopped"] else "",
            shares=_shares(uses, instance.size),
            details=details_of(stay, host, self._observed.get(name, _NOTHING_MORE), remarks),
            course=f"{stay.comes}-{stay.goes}" if stay.comes or stay.goes else "",
            came=passage(stay.comes, stay.came_by, "source"),
            went="" if stay.replaced else passage(stay.goes, stay.went_by, "target"),
        )


def _faults_of_instances(fleet: Fleet, faults: Mapping[tuple[str, str], list[Finding]]) -> Iterator[tuple[str, str]]:
    """Each instance that is in a finding, its own or its group's, with the message."""
    members: dict[str, list[Instance]] = defaultdict(list)
    for instance in fleet.instances.values():
        for group in instance.groups:
            members[group].append(instance)
    for (about, subject), findings in faults.items():
        names = [subject] if about == "instance" else []
        if about == "group":
            names = [member.name for member in _culprits(fleet, subject, members[subject])]
        yield from ((name, finding["message"]) for name in names for finding in findings)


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


def _measure(resource: str, uses: Mapping[int, Mapping[str, Use]]) -> Measure:
    used = figure({stage: some[resource].short for stage, some in uses.items()})
    return Measure(*MEASURES[resource], used, uses[0][resource].limit)


def _place_of(host: Host) -> tuple[str, ...]:
    return tuple(host.domain(scope) or "" for scope in ("cell", "zone", "rack"))


def _shares(uses: Mapping[str, Use], size: Iterable[int]) -> str:
    pairs = zip(RESOURCES, size, strict=True)
    return ";".join(f"--{MEASURES[resource][0]}:{uses[resource].share(amount):.5g}" for resource, amount in pairs)
