"""audit_fleet."""

from __future__ import annotations

from collections.abc import Iterator

from ...fleet import Fleet
from ...words import abridged
from ..answers import Audit, Finding
from ..rules import faults
from .spare import Losses


def audit(fleet: Fleet) -> Audit:
    findings = [Finding(kind=kind, subject=subject, message=text) for kind, subject, text in _findings(fleet)]
    return {"ok": not findings, "findings": findings}


def _findings(fleet: Fleet) -> Iterator[tuple[str, str, str]]:
    losses = Losses(fleet)
    allocation = losses.draft.allocation
    for host in faults.overcommitted(allocation):
        yield "overcommitted", allocation.hosts[host].name, faults.on_overcommitted(allocation, host)
    for host, name in enumerate(fleet.hosts):
        if stranded := losses.stranded(host):
            loss = (
                f"Host {name} is down, and there is"
                if host in allocation.down
                else f"If {name} were lost, there would be"
            )
            yield "no_spare_capacity", name, f"{loss} no room to restart {abridged(stranded)}"
    for usage in faults.broken(allocation):
        yield "group_broken", usage.group.name, faults.on_broken(usage)
    unknown: dict[str, list[str]] = {}
    for instance in fleet.instances.values():
        for group in instance.groups:
            if group not in fleet.groups:
                unknown.setdefault(group, []).append(instance.name)
    for group, members in sorted(unknown.items()):
        yield "group_unknown", group, f"Group {group} does not exist, so it does not bind {abridged(members)}"
    for guest in faults.misplaced(allocation):
        yield "misplaced", guest.name, faults.on_misplaced(allocation, guest)
