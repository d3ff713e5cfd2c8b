"""A hard affinity group moves whole or not at all: when one member's move fails, the others go back."""

from __future__ import annotations

from typing import Literal

from ....module_utils.errors import present
from ... import fleet as fleets
from ...planning.plan import PlannedStep
from ..cluster import Cluster
from ..observe import view


def way_back(cluster: Cluster, wave: list[PlannedStep]) -> list[PlannedStep]:
    """Their sources have room for them, as a wave counts each instance on both hosts."""
    moves = [step for step in wave if step["action"] == "migrate" and step["instance"] not in cluster.snapshot.steps]
    if not moves:
        return []
    fleet = fleets.read(view.as_it_is(cluster))
    waived = cluster.options.planner["waive"]

    def bonds(step: PlannedStep) -> set[str]:
        """The groups that this move alone would break."""
        source, target = fleet.hosts[present(step["source"])], fleet.hosts[present(step["target"])]
        groups = (fleet.groups.get(name) for name in fleet.instances[step["instance"]].groups if name not in waived)
        together = (group for group in groups if group and group.policy == "affinity")
        return {group.name for group in together if source.domain(group.scope) != target.domain(group.scope)}

    def is_at(step: PlannedStep, end: Literal["source", "target"]) -> bool:
        return fleet.instances[step["instance"]].host == step[end]

    staying = {group for step in moves if is_at(step, "source") for group in bonds(step)}
    moved = [
        step for step in moves if is_at(step, "target") and {step["source"], step["target"]} <= cluster.seen.keys()
    ]
    back: list[PlannedStep] = []
    while bound := [step for step in moved if bonds(step) & staying]:
        back += bound
        staying.update(*map(bonds, bound))
        moved = [step for step in moved if step not in bound]
    return [{**step, "source": step["target"], "target": step["source"]} for step in back]
