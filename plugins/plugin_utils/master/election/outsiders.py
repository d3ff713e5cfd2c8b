"""Names what reads from the master and is no voter, since no job takes it along to a new master."""

from __future__ import annotations

from typing import NamedTuple

from ....module_utils.services.protocol import HeldSlot
from ....module_utils.voter.standing import Standing
from . import last_seen
from .run import Run, listed


class Outsiders(NamedTuple):
    master: str
    slots: list[HeldSlot]
    replicas: list[str]


def find(run: Run) -> Outsiders | None:
    """Before anything changes. Of a master that cannot tell, the voters know what a job last saw."""
    master = run.standing.master if run.records else None
    if not (master := master or next(iter(run.serving()), None)):
        return None
    kept = last_seen.newest(run)
    seen = kept["seen"] if kept and kept["seen"]["master"] == master else None
    status = run.statuses.get(master)
    slots = last_seen.other_slots(run, master) if status and status.slots else seen["slots"] if seen else []
    if status and status.serving and status.replication:
        return Outsiders(master, slots, last_seen.other_standbys(run, master, last_seen.known_servers(run)))
    return Outsiders(master, slots, seen["others"] if seen else [])


def tell(run: Run, found: Outsiders | None) -> None:
    if not found:
        return
    recorded = Standing(run.records).master if run.records else None
    new = run.chosen if run.request.check_mode or run.chosen in (recorded, *run.serving()) else None
    if new and new != found.master:
        run.notes += _left_behind(run, found, new)
    elif run.request.kind in ("check", "init") and (names := _names(found)):
        run.notes.append(f"A change of master would leave behind on {found.master}: {listed(names)}")


def _names(found: Outsiders) -> list[str]:
    slots = [f"the {'logical ' * slot['logical']}slot {slot['name']}" for slot in found.slots]
    return [*slots, *(f"the replica {name}" for name in found.replicas)]


def _left_behind(run: Run, found: Outsiders, new: str) -> list[str]:
    there = run.statuses[new].slots
    notes = [_slot(slot, found.master, new, bool(there and slot in there["others"])) for slot in found.slots]
    return notes + [
        f"The replica {name} of {found.master} is no voter, so no job points it at {new}; do that by hand"
        for name in found.replicas
    ]


def _slot(slot: HeldSlot, old: str, new: str, is_on_both: bool) -> str:
    stays = f"The {'logical ' * slot['logical']}slot {slot['name']} stays on {old}, and keeps WAL until you drop it"
    if is_on_both:
        return f"{stays}; {new} has one of that name"
    missed = ", and misses the changes until then" if slot["logical"] else ""
    return f"{stays}; its client needs a new one on {new}{missed}"
