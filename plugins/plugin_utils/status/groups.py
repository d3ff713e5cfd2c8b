"""The page's table of groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..fleet.model import Fleet, Group
from .course import Stay
from .figures import natural
from .racks import Drawing, View
from .stages import by_stage, count_figure, figure, instances_in


class Spread(NamedTuple):
    places: int  # hosts, racks or whatever the group's scope is
    outside: int  # members on hosts that are in no such place
    down: int  # members on fenced hosts


def group_rows(fleet: Fleet, stays: Sequence[Stay], drawing: Drawing) -> list[View]:
    """The broken ones come first."""
    members: dict[str, list[Stay]] = defaultdict(list)
    for stay in stays:
        for name in stay.instance.groups:
            members[name].append(stay)
    rows = [_row(fleet, name, members[name], drawing) for name in drawing.anchors["group"]]
    return sorted(rows, key=lambda row: not row["faulty"])


def _row(fleet: Fleet, name: str, stays: list[Stay], drawing: Drawing) -> View:
    group, faulty = fleet.groups.get(name), name in drawing.faults.groups
    scope = group.scope if group else "host"
    spreads = by_stage(stays, partial(_spread, fleet, scope))
    uncounted = {
        f"with no {scope}": {stage: one.outside for stage, one in spreads.items()},
        "down": {stage: one.down for stage, one in spreads.items()},
    }
    of_member: dict[str, list[Stay]] = defaultdict(list)
    for stay in stays:
        of_member[stay.instance.name].append(stay)
    return {
        "name": name,
        "anchor": drawing.anchors["group"][name],
        "policy": _policy(group) if group else "none",
        "faulty": faulty,
        "verdict": _verdict(group, faulty),
        "size": count_figure(by_stage(stays, instances_in), "member"),
        "scope": scope,
        "spread": count_figure({stage: one.places for stage, one in spreads.items()}, scope),
        "uncounted": [
            (figure({stage: f"{count:,}" for stage, count in counts.items()}), words)
            for words, counts in uncounted.items()
            if any(counts.values())
        ],
        "members": [(one, figure(by_stage(of_member[one], _hosts))) for one in sorted(of_member, key=natural)],
    }


def _spread(fleet: Fleet, scope: str, stays: list[Stay]) -> Spread:
    hosts = (fleet.hosts[stay.instance.host or ""] for stay in stays)
    places = [host.domain(scope) for host in hosts if host.state != "down"]
    return Spread(len(set(places) - {None}), places.count(None), len(stays) - len(places))


def _hosts(stays: list[Stay]) -> str:
    return " and ".join(stay.instance.host or "" for stay in stays) or "no host"


def _policy(group: Group) -> str:
    limit = f", {group.max_per_scope} to a {group.scope}" if group.max_per_scope > 1 else ""
    return group.policy + (limit or ("" if group.scope == "host" else f" by {group.scope}"))


def _verdict(group: Group | None, faulty: bool) -> str:
    if group is None:
        return "! unknown"
    return "! broken" if faulty else "holds" if group.hard else "best effort"
