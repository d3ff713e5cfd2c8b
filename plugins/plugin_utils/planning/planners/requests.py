"""Sorts requests by what they ask, and refuses those that no choice of host could meet."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ...fleet import Instance
from ...fleet.records import Records
from ..rules.board import Board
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


def sort_requests(board: Board, requests: Records) -> Asked:
    asked = Asked()
    for name, request in requests.items():
        if name in board.guests:
            _sort_known(board, board.guests[name], request, asked)
        elif request.get("state") != "absent":
            asked.new.append(newcomer(board, Instance(name, **request)))
    return asked


def newcomer(board: Board, instance: Instance) -> Guest:
    guest = board.guest(instance)
    guest.allowed = board.eligibility.hosts(instance)
    return guest


def _sort_known(board: Board, guest: Guest, request: dict[str, Any], asked: Asked) -> None:
    before, state = guest.instance, request.get("state")
    after = None if state == "absent" else replace(before, **request)
    if after and after.failure_policy == before.failure_policy:
        after.on_failure = before.on_failure
    if after == before and (state != "running" or board.state(guest.host) in ("up", "maintenance")):
        asked.unchanged.add(guest)
    elif reason := out_of_reach(board, guest) or (after and _why_not(board, guest, after)):
        asked.refusals.append(refused(guest.name, reason))
    elif after is None:
        asked.deleted.append(guest)
    else:
        guest.becomes = after
        asked.changing.append(guest)


def _why_not(board: Board, guest: Guest, after: Instance) -> str | None:
    before, host = guest.instance, board.hosts[guest.host]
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
