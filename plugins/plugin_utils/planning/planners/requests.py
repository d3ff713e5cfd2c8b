"""Sorts requests by what they ask, and refuses those that no choice of host could meet."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...fleet import Instance, Keys
from ...fleet.records import Records
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from ..rules.mobility import out_of_reach
from .reasons import Unplaced, refused


@dataclass
class Asked:
    new: list[Guest] = field(default_factory=list)
    changing: list[Guest] = field(default_factory=list)  # each with its `becomes`
    deleted: list[Guest] = field(default_factory=list)
    unchanged: set[Guest] = field(default_factory=set)
    refusals: list[Unplaced] = field(default_factory=list)


def sort_requests(allocation: Allocation, requests: Records) -> Asked:
    asked = Asked()
    for name, request in requests.items():
        if name in allocation.guests:
            _sort_known(allocation, allocation.guests[name], request, asked)
        elif request.get("state") != "absent":
            asked.new.append(newcomer(allocation, Instance(name, **request)))
    return asked


def newcomer(allocation: Allocation, instance: Instance) -> Guest:
    guest = allocation.guest(instance)
    guest.allowed = allocation.eligibility.hosts(instance)
    return guest


def _sort_known(allocation: Allocation, guest: Guest, request: Keys, asked: Asked) -> None:
    before, state = guest.instance, request.get("state")
    after = None if state == "absent" else replace(before, **request)
    if after and after.failure_policy == before.failure_policy:
        after.on_failure = before.on_failure
    if after == before and (state != "running" or allocation.state(guest.host) in ("up", "maintenance")):
        asked.unchanged.add(guest)
    elif reason := out_of_reach(allocation, guest) or (after and _why_not(allocation, guest, after)):
        asked.refusals.append(refused(guest.name, reason))
    elif after is None:
        asked.deleted.append(guest)
    else:
        guest.becomes = after
        asked.changing.append(guest)


def _why_not(allocation: Allocation, guest: Guest, after: Instance) -> str | None:
    before, host = guest.instance, allocation.hosts[guest.host]
    if after.disk_gb < before.disk_gb:
        return f"A disk never shrinks: it has {before.disk_gb} GiB, and {after.disk_gb} GiB are asked for"
    if after.storage != before.storage:
        return f"Its disk is on {before.storage} and cannot be taken to {after.storage}; delete it and create it anew"
    arch = before.arch or host.arch
    if after.arch != before.arch and arch not in (None, after.arch):
        return f"It is of arch {arch} and cannot turn into {after.arch}; delete it and create it anew"
    if (
        host.state == "maintenance"
        and after.on_drain == "stop"
        and (before.state, after.state) == ("stopped", "running")
    ):
        return f"Its host {host.name} is in maintenance, and it waits there until restore (on_drain: stop)"
    return None
