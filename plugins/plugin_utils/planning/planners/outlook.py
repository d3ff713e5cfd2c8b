"""Would each instance outlive its host? The audit, told apart by instance and by what is in the way."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...fleet import Fleet
from ..answers import Finding
from ..options import Options
from ..rules.constraints import Rejection
from ..rules.eligibility import Eligibility
from . import audit


class Barred(NamedTuple):
    """No other host would take the instance, whatever its room."""

    host: str  # one of those that lack the least
    rejections: list[Rejection]


class Outlook(NamedTuple):
    findings: list[Finding]  # the audit's, in which the barred ask for no room
    barred: dict[str, Barred]
    without_room: dict[str, bool]  # with whether its rules and groups bar every host that is in service


def look_ahead(fleet: Fleet, spare_for: str, held: Collection[str]) -> Outlook:
    """`held` are instances that something else keeps from being restarted."""
    barred = dict(_barred(fleet, Eligibility(fleet, Options(cross_cell=spare_for == "cell"))))
    for name in (*barred, *held):
        fleet.instances[name].held = "it would not be restarted"
    without_room: dict[str, bool] = {}
    return Outlook(audit.audit(fleet, spare_for, without_room)["findings"], barred, without_room)


def _barred(fleet: Fleet, eligibility: Eligibility) -> Iterator[tuple[str, Barred]]:
    """A host that is out of service counts, as only its room is missing."""
    names = list(fleet.hosts)
    for instance in fleet.instances.values():
        if not (instance.restartable and instance.host and len(names) > 1):
            continue
        own = eligibility.index[instance.host]
        allowed = eligibility.hosts(instance, own)
        if len(allowed) == (own in allowed):
            others = (host for host in range(len(names)) if host != own)
            rejected = (Barred(names[host], eligibility.rejections(instance, host, own)) for host in others)
            yield instance.name, min(rejected, key=lambda one: len(one.rejections))
