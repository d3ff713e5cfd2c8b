"""The rules that a fleet breaks as it stands, each with a sentence. The audit and the rebalance share them."""

from __future__ import annotations

from ...fleet.model import RESOURCES
from ...words import abridged
from .board import Board
from .guest import Guest, by_name
from .tallies import Tally

_UNITS = ("vCPUs", "MiB of memory", "GiB of disk")


def overcommitted(board: Board) -> list[int]:
    return [host for host in range(len(board.hosts)) if board.overfull(host)]


def broken(board: Board) -> list[Tally]:
    return [tally for tally in board.tallies.values() if tally.binds and tally.excess]


def misplaced(board: Board) -> list[Guest]:
    return [guest for guest in board.guests.values() if board.eligibility.unmet(guest.instance, guest.host)]


def on_overcommitted(board: Board, host: int) -> str:
    amounts = zip(board.usable[host], board.free[host], _UNITS, strict=True)
    over = [f"{usable - free} of {usable} {unit}" for usable, free, unit in amounts if free < 0]
    return f"Host {board.hosts[host].name} is overcommitted: {' and '.join(over)} are assigned"


def uses_what_lacks(board: Board, guest: Guest) -> bool:
    return any(guest.size[r] and board.free[guest.host][r] < 0 for r in range(len(RESOURCES)))


def on_broken(tally: Tally) -> str:
    group, places = tally.group, []
    for domain in sorted(tally.present, key=lambda domain: domain or ""):
        if not tally.apart or len(tally.present[domain]) > group.max_per_scope:
            where = f"hosts with no {group.scope}" if domain is None else f"{group.scope} {domain}"
            places.append(f"{abridged([guest.name for guest in tally.members_in(domain)])} on {where}")
    rule = f"allows {group.max_per_scope} for each {group.scope}" if tally.apart else f"wants one {group.scope}"
    return f"Group {group.name} ({group.policy}) {rule}, but has {abridged(places, separator='; ')}"


def on_misplaced(board: Board, guest: Guest) -> str:
    host = board.hosts[guest.host]
    rejections = [test(value, host) for test, value in board.eligibility.unmet(guest.instance, guest.host)]
    phrases = " and ".join(rejection.about(1) for rejection in rejections if rejection)
    return f"Instance {guest.name} is on {host.name}, which {phrases}"


def offenders(tally: Tally) -> list[Guest]:
    return by_name(guest for guests in tally.offenders() for guest in guests)
