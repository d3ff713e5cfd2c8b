"""The page's drawing of hosts: racks of bars, filled with blocks. Elements are linked by number, never by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from ..fleet.model import Fleet, Host
from ..fleet.resources import RESOURCES
from ..words import counted
from .content import Content
from .course import Stay
from .details import details_of, observed_at, passage, state_at
from .faults import Faults
from .figures import Load, Use, natural
from .stages import Figure, by_stage, count_figure, figure, instances_in

View = Mapping[str, object]  # values for the page's template

MEASURES = {"memory_mb": ("m", "Memory"), "vcpus": ("c", "vCPUs"), "disk_gb": ("d", "Disk")}
_BADGES = {"overcommitted": "overcommitted", "no_spare_capacity": "no spare"}
_SAID_BY_OTHER_LINES = ("not_restartable",)
_NO_LABEL = ("running", "unknown", "down")  # the host's own state speaks for the last two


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
        self, fleet: Fleet, stays: list[Stay], content: Content, remarks: Mapping[str, tuple[str, str]]
    ) -> None:
        """`remarks` give instances a further line for their details."""
        self.faults = faults = Faults(fleet, content.findings, content.spare_for)
        self._content, self._remarks = content, remarks
        self._stays: dict[str | None, list[Stay]] = defaultdict(list)
        for stay in sorted(stays, key=lambda stay: (stay.comes > 0, natural(stay.instance.name))):
            self._stays[stay.instance.host].append(stay)
        self.numbers = {stay.instance.name: number for number, stay in enumerate(stays)}
        groups = {*fleet.groups, *(name for stay in stays for name in stay.instance.groups)}
        hosts = {name: f"h{number}" for number, name in enumerate(fleet.hosts)}
        self.anchors = {
            "host": hosts,
            "domain": {
                domain: hosts[name]
                for name in sorted(hosts if faults.domains else (), key=natural, reverse=True)
                if (domain := faults.domain_without_spare(fleet.hosts[name]))
            },
            "group": {name: f"g{number}" for number, name in enumerate(sorted(groups, key=natural))},
            "instance": {name: hosts[instance.host or ""] for name, instance in fleet.instances.items()},
        }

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
        badges = {self._domain_badge(load.host) for load in loads}
        badge = badges.pop() if len(badges) == 1 else ""  # it is said once, if it holds for all its hosts
        return {
            "badge": badge,
            "title": title[0].upper() + title[1:],
            "short": next(filter(None, reversed(place)), title),
            "note": counted(len(loads), "host"),
            "instances": count_figure(by_stage(stays, instances_in), "instance"),
            "hosts": [self._host(load.host, "" if badge else self._domain_badge(load.host)) for load in loads],
        }

    def _domain_badge(self, host: Host) -> str:
        domain = self.faults.domain_without_spare(host)
        return f"no spare for {self.faults.spare_for} {domain}" if domain else ""

    def _host(self, host: Host, badge: str) -> View:
        stays = self._stays[host.name]
        loads = by_stage(stays, lambda some: Load(host, [stay.instance for stay in some]))
        uses = {stage: load.uses for stage, load in loads.items()}
        shares = figure({stage: _shares(some, [some[key].used for key in RESOURCES]) for stage, some in uses.items()})
        unprotected = by_stage(stays, lambda some: str(sum(map(self._would_stay_down, some))))
        masters, fence = self._content.master.items(), "would be fenced" if host.name in self._content.fenced else ""
        now, faults = uses[0], self.faults.of_hosts.get(host.name, ())
        return {
            "name": host.name,
            "anchor": self.anchors["host"][host.name],
            "state": self.faults.state_of(host),
            "roles": [master_of(name) for name, verdict in masters if verdict["master"] == host.name],
            "unprotected": set(unprotected.values()) != {"0"} and figure(unprotected),
            "faults": list(filter(None, [*(_BADGES.get(one["kind"]) for one in faults), badge, fence])),
            "causes": [one["message"] for one in faults if one["kind"] not in _BADGES],
            "shares": _shares(now, [now[key].used for key in RESOURCES]),
            "shares_by_stage": shares.stages,
            "in_finding": bool(faults) or any(one.name in self.faults.of_instances for one in loads[0].instances),
            "in_plan": len(loads) > 1,
            "unmanaged": _shares(now, loads[0].unmanaged) if any(loads[0].unmanaged) else "",
            "uses": [_measure(resource, uses) for resource in MEASURES],
            "further": [_measure(name, uses) for name in sorted({*chain(*uses.values())}.difference(RESOURCES))],
            "blocks": [self._block(stay, host, now) for stay in stays],
        }

    def _would_stay_down(self, stay: Stay) -> bool:
        obstacle = observed_at(stay, self._content.observed).obstacle
        return stay.instance.state == "running" and bool(obstacle or not stay.instance.restartable)

    def _block(self, stay: Stay, host: Host, uses: Mapping[str, Use]) -> Block:
        instance, name = stay.instance, stay.instance.name
        observed, wording = observed_at(stay, self._content.observed), self._content.wording
        state = state_at(stay, host, observed)
        findings = () if stay.comes else self.faults.of_instances.get(name, ())
        remarks = [("Finding", one["message"]) for one in findings if one["kind"] not in _SAID_BY_OTHER_LINES]
        if name in self._remarks:
            remarks.append(self._remarks[name])
        classes = {
            "stopped": state not in (*_NO_LABEL, "changing"),
            "faulty": findings,
            "in": stay.comes,
            "out": stay.goes and not stay.replaced,
            "replaced": stay.replaced,
        }
        return Block(
            name=name,
            number=self.numbers[name],
            groups=" ".join(self.anchors["group"][group] for group in instance.groups),
            classes=" ".join(word for word, applies in classes.items() if applies),
            state="" if state in _NO_LABEL else observed.label or state,
            shares=_shares(uses, instance.size),
            details=details_of(stay, host, observed, remarks, wording),
            course=f"{stay.comes}-{stay.goes}" if stay.comes or stay.goes else "",
            came=passage(stay.comes, stay.came_by, "source", wording),
            went="" if stay.replaced else passage(stay.goes, stay.went_by, "target", wording),
        )


def master_of(name: str) -> str:
    return "master" if name in ("", "default") else f"master of {name}"


def _measure(resource: str, uses: Mapping[int, Mapping[str, Use]]) -> Measure:
    of_it = {stage: some.get(resource) or Use(resource, 0, 0) for stage, some in uses.items()}
    used = figure({stage: use.short for stage, use in of_it.items()})
    return Measure(*MEASURES.get(resource, ("", resource)), used, of_it[0].limit)


def _place_of(host: Host) -> tuple[str, ...]:
    return tuple(host.domain(scope) or "" for scope in ("cell", "zone", "rack"))


def _shares(uses: Mapping[str, Use], size: Iterable[int]) -> str:
    pairs = zip(RESOURCES, size, strict=True)
    return ";".join(f"--{MEASURES[resource][0]}:{uses[resource].share(amount):.5g}" for resource, amount in pairs)
