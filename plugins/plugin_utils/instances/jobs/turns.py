"""Which instances may be down together for a reboot, and in what order."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...planning.plan import UnplacedEntry
from ...words import listed
from .. import shared_rules
from ..cluster import Cluster
from ..execute import starting
from ..observe import view
from ..progress import unplaced
from .targets import why_untouchable


class Turns(NamedTuple):
    turns: list[list[str]]  # those that are down already have the first to themselves
    left: list[UnplacedEntry]


def arrange(cluster: Cluster, names: Collection[str], voters: Mapping[str, int]) -> Turns:
    """`voters` are the instances that vote, each with the number of masters that it is."""
    reasons = {name: reason for name in names if (reason := _obstacle(cluster, name))}
    down = {name for name in names if name not in reasons and not starting.runs(cluster, name)}
    groups = _Groups(cluster, back=down)
    turns: list[list[str]] = []
    taken: list[Counter[str]] = []  # in each turn, by group
    after_voters = 0
    for name in sorted(set(names) - reasons.keys() - down, key=lambda name: (voters.get(name, 0), name)):
        if reason := groups.why_needed_up(name):
            reasons[name] = reason
            continue
        number = after_voters if name in voters else 0
        while number < len(turns) and not groups.admit(name, taken[number]):
            number += 1
        if number == len(turns):
            turns.append([])
            taken.append(Counter())
        turns[number].append(name)
        taken[number].update(groups.of(name))
        after_voters = number + 1 if name in voters else after_voters
    left = [unplaced(name, reason) for name, reason in reasons.items()]
    return Turns([sorted(turn) for turn in (list(down), *turns) if turn], left)


def _obstacle(cluster: Cluster, name: str) -> str | None:
    if reason := why_untouchable(cluster, name):
        return reason
    record = cluster.snapshot.instances[name]
    if record["waits"] and view.host_state(cluster, record["host"]) != "up":
        return f"it waits on {record['host']}, which is in maintenance; quorate.cluster.restore starts it"
    if record["seen"] == record["state"] == "stopped":
        return f"it is meant to be stopped; to start it, run quorate.cluster.start -e quorate_target={name}"
    return None


class _Groups:
    """A member counts as down unless it was seen at work, or is among those that will be `back` first."""

    def __init__(self, cluster: Cluster, back: Collection[str]) -> None:
        self._records = cluster.snapshot.instances
        self._limits: dict[str, int] = {
            name: group["keys"]["max_unavailable"]
            for name, group in shared_rules.merged(cluster)[0].items()
            if group["keys"].get("max_unavailable") is not None and name not in cluster.options.planner["waive"]
        }
        self._down = defaultdict(list)
        for name in self._records:
            for group in self.of(name) if name not in back and not starting.runs(cluster, name) else ():
                self._down[group].append(name)

    def of(self, name: str) -> list[str]:
        return list(self._records[name]["keys"].get("groups", ()))

    def admit(self, name: str, taken: Counter[str]) -> bool:
        return all(taken[group] < self._room(group) for group in self.of(name))

    def why_needed_up(self, name: str) -> str | None:
        for group in (group for group in self.of(name) if self._room(group) < 1):
            limit, fix = f"max_unavailable of group {group} is {self._limits[group]}", "raise it"
            if down := self._down[group]:
                limit, fix = f"{limit}, and not seen running: {listed(down)}", "bring that back, raise the limit"
            return f"{limit}; {fix}, or add -e quorate_waive={group}"
        return None

    def _room(self, group: str) -> int:
        """A group with no limit refuses nothing, and still loses only one member at a time."""
        return self._limits[group] - len(self._down[group]) if group in self._limits else 1
