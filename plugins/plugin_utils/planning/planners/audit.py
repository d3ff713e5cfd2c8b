"""audit_fleet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...fleet import Fleet
from ...words import abridged
from ..rules import faults
from .spare import Losses


def audit(fleet: Fleet) -> dict[str, Any]:
    findings = [{"kind": kind, "subject": subject, "message": text} for kind, subject, text in _findings(fleet)]
    return {"ok": not findings, "findings": findings}


def _findings(fleet: Fleet) -> Iterator[tuple[str, str, str]]:
    losses = Losses(fleet)
    board = losses.draft.board
    for host in faults.overcommitted(board):
        yield "overcommitted", board.hosts[host].name, faults.on_overcommitted(board, host)
    for host, name in enumerate(fleet.hosts):
        if stranded := losses.stranded(host):
            loss = (
                f"Host {name} is down, and there is" if host in board.down else f"If {name} were lost, there would be"
            )
            yield "no_spare_capacity", name, f"{loss} no room to restart {abridged(stranded)}"
    for tally in faults.broken(board):
        yield "group_broken", tally.group.name, faults.on_broken(tally)
    unknown: dict[str, list[str]] = {}
    for instance in fleet.instances.values():
        for group in instance.groups:
            if group not in fleet.groups:
                unknown.setdefault(group, []).append(instance.name)
    for group, members in sorted(unknown.items()):
        yield "group_unknown", group, f"Group {group} does not exist, so it does not bind {abridged(members)}"
    for guest in faults.misplaced(board):
        yield "misplaced", guest.name, faults.on_misplaced(board, guest)
