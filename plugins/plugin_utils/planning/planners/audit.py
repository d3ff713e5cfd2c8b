"""audit_fleet."""

from __future__ import annotations

from collections.abc import Iterator

from ...fleet import Fleet
from ...words import abridged
from ..answers import Audit, Finding
from ..rules import faults
from ..rules.guest import Guest
from .spare import FailureDomain, Losses, failure_domains


def audit(fleet: Fleet, spare_for: str, without_room: dict[str, bool] | None = None) -> Audit:
    """It adds to `without_room` the instances that would find none, with whether no room would help."""
    found = _findings(fleet, spare_for, without_room)
    findings = [Finding(kind=kind, subject=subject, message=text) for kind, subject, text in found]
    return {"ok": not findings, "findings": findings}


def _findings(fleet: Fleet, spare_for: str, without_room: dict[str, bool] | None) -> Iterator[tuple[str, str, str]]:
    losses = Losses(fleet, spare_for)
    allocation = losses.draft.allocation
    for host in faults.overcommitted(allocation):
        yield "overcommitted", allocation.hosts[host].name, faults.on_overcommitted(allocation, host)
    for domain in failure_domains(allocation.hosts, spare_for):
        if stranded := losses.stranded(domain):
            if without_room is not None:
                without_room |= {guest.name: False for guest in stranded}
                without_room |= {guest.name: True for guest in losses.confined(domain, stranded)}
            yield "no_spare_capacity", domain.name, _on_loss(losses, domain, spare_for, stranded)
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


def _on_loss(losses: Losses, domain: FailureDomain, spare_for: str, stranded: list[Guest]) -> str:
    allocation, name = losses.draft.allocation, domain.name
    if domain.scope != "host":
        name = f"{domain.scope} {name} ({abridged([allocation.hosts[host].name for host in domain.hosts])})"
    elif spare_for != "host":
        name += f" (which has no {spare_for})"
    if allocation.down.issuperset(domain.hosts):
        loss = f"{'Host' if domain.scope == 'host' else 'All of'} {name} is down, and there is"
    else:
        loss = f"If {name} were lost, there would be"
    text = f"{loss} no room to restart {_names(stranded)}"
    if domain.scope != "host" and (confined := losses.confined(domain, stranded)):
        text += f". Rules or groups bar {_names(confined)} from every host that would be left, whatever its room"
    return text


def _names(guests: list[Guest]) -> str:
    return abridged([guest.name for guest in guests])
