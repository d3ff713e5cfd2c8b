"""The figures at the top of the page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..fleet.resources import RESOURCES
from ..master.election.verdict import Verdict
from ..words import counted
from .content import Content
from .course import Stay
from .details import Observed, observed_at, state_at
from .faults import Faults
from .figures import Load, Use, total_use
from .racks import MEASURES, View, master_of
from .stages import Figure, figure


def totals_of(loads: list[Load], stays: Sequence[Stay], content: Content, faults: Faults) -> list[View]:
    hosts, uses = Counter(faults.state_of(load.host) for load in loads), total_use(loads)
    states, used = _by_stage(loads, stays, uses, content.observed)
    further = sorted({name for some in used.values() for name in some}.difference(RESOURCES))
    return [
        _total("Hosts", Figure(f"{len(loads):,}"), Figure(_unusual(hosts, "up"))),
        _total(
            "Instances",
            figure({stage: f"{some.total():,}" for stage, some in states.items()}),
            figure({stage: _unusual(some, "running") for stage, some in states.items()}),
        ),
        *(_resource(label, uses[resource], used) for resource, (__, label) in MEASURES.items()),
        *(_resource(name, uses.get(name) or Use(name, 0, 0), used) for name in further),
        *(_master(name, verdict, len(faults.of_masters.get(name, ()))) for name, verdict in content.master.items()),
    ]


def _by_stage(
    loads: list[Load], stays: Sequence[Stay], uses: Mapping[str, Use], observed: Mapping[str, Observed]
) -> tuple[dict[int, Counter[str]], dict[int, Counter[str]]]:
    """Instances by state, and what they use. One in flight counts once, where it arrives."""
    changes: dict[int, list[tuple[int, Stay]]] = defaultdict(list)
    for stay in stays:
        if stay.comes:
            changes[stay.comes].append((1, stay))
        if stay.went_by:
            changes[stay.goes if stay.went_by["target"] else stay.ends].append((-1, stay))
    hosts = {load.host.name: load.host for load in loads}

    def state_of(stay: Stay) -> str:
        return state_at(stay, hosts[stay.instance.host or ""], observed_at(stay, observed))

    state = Counter(state_of(stay) for stay in stays if not stay.comes)
    use = Counter({resource: one.used for resource, one in uses.items()})
    states, used = {0: state.copy()}, {0: use.copy()}
    for stage in sorted(changes):
        for sign, stay in changes[stage]:
            state[state_of(stay)] += sign
            amounts = (*zip(RESOURCES, stay.instance.size, strict=True), *stay.instance.resources.items())
            use.update({key: sign * amount for key, amount in amounts})
        states[stage], used[stage] = +state, use.copy()
    return states, used


def _total(label: str, value: Figure, note: Figure, faulty: bool = False) -> View:
    return {"label": label, "value": value, "note": note, "faulty": faulty}


def _resource(label: str, use: Use, used: Mapping[int, Counter[str]]) -> View:
    value = figure({stage: replace(use, used=some[use.resource]).short for stage, some in used.items()})
    return _total(label, value, Figure(f"of {use.limit}" if use.limit else "assigned"))


def _unusual(states: Counter[str], usual: str) -> str:
    others = [f"{count:,}\N{NO-BREAK SPACE}{state}" for state, count in sorted(states.items()) if state != usual]
    return ", ".join(others) or (f"all {usual}" if states else "none")


def _master(name: str, verdict: Verdict, findings: int) -> View:
    note = verdict["outcome"].replace("_", " ") + (f", {len(verdict['silent'])} silent" if verdict["silent"] else "")
    note += f", {counted(findings, 'finding')}" if findings else ""
    return _total(f"M{master_of(name)[1:]}", Figure(verdict["master"] or "none"), Figure(note), faulty=findings > 0)
