"""Whether an instance can leave its host at all, and for which hosts."""

from __future__ import annotations

from ...fleet import Instance
from .board import Board
from .eligibility import HostSet
from .guest import Guest


def out_of_reach(board: Board, guest: Guest) -> str | None:
    """Why no step can be taken on it where it is."""
    host, state = board.hosts[guest.host].name, board.state(guest.host)
    if guest.instance.held:
        return guest.instance.held
    if state == "unknown":
        return f"Its host {host} is unknown: it does not answer, so the instance may still run there"
    return f"Its host {host} is down; evacuate or restore that host first" if state == "down" else None


def why_fixed(board: Board, guest: Guest) -> str | None:
    """Why it cannot leave, even when it is named."""
    instance = guest.instance
    if guest.host in board.down and not instance.held:
        return _why_lost(instance, board.hosts[guest.host].name)
    return out_of_reach(board, guest) or (f"It {instance.why_never_moved}" if instance.move == "never" else None)


def _why_lost(instance: Instance, host: str) -> str | None:
    if instance.restartable:
        return None
    if instance.storage == "local" and instance.on_failure != "ignore":
        return f"Its local disk is on {host}, which is down; on_failure: recreate would build it again from its image"
    return f"Its host {host} is down, and it is not to be restarted elsewhere (on_failure: ignore)"


def may_give_way(board: Board, guest: Guest) -> bool:
    """Whether a planner may move it though nobody asked."""
    instance = guest.instance
    if instance.sticky or instance.held or instance.move == "never":
        return False
    state = board.state(guest.host)
    return state == "up" or (state == "maintenance" and instance.on_drain != "stop")


def why_waiting(board: Board, guest: Guest) -> str | None:
    """Why it stays on a host that is drained."""
    if guest.instance.on_drain == "stop" and board.state(guest.host) == "maintenance":
        return "It waits on its host until restore (on_drain: stop)"
    return None


def moves_live(board: Board, instance: Instance, source: int) -> bool:
    return instance.move == "live" and instance.state == "running" and source not in board.down


def moves_cold(board: Board, instance: Instance, source: int) -> bool:
    """Whether a move interrupts it."""
    return instance.move == "cold" and instance.state == "running" and source not in board.down


def reach(board: Board, instance: Instance, source: int) -> HostSet:
    """The hosts to which it could move from there, if they were open and had room."""
    return board.eligibility.hosts(instance, source, moves_live(board, instance, source))


def aim(board: Board, guest: Guest, only: list[int] | None = None) -> Guest:
    """Make a guest that is on the board ready for a search."""
    guest.origin = guest.host
    guest.allowed = reach(board, guest.instance, guest.host)
    if only is not None:
        guest.allowed = board.eligibility.share(guest.allowed.intersection(only))
    return guest


def why_needed_up(guests: list[Guest]) -> str | None:
    """Why these running guests may not be stopped, or moved cold, at the same time."""
    for tally in dict.fromkeys(tally for guest in guests for tally in guest.tallies):
        if tally.max_unavailable is not None:
            away = tally.unavailable() + sum(tally in guest.tallies for guest in guests)
            if away > tally.max_unavailable:
                name, members = tally.group.name, "1 member" if away == 1 else f"{away} members"
                return (
                    f"Stopping it would leave {members} of group {name} not running, and max_unavailable is "
                    f"{tally.max_unavailable}; raise that, or waive {name}"
                )
    return None
