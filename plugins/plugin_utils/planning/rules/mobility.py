"""Whether an instance can leave its host at all, and for which hosts."""

from __future__ import annotations

from ...fleet import Instance
from .allocation import Allocation
from .eligibility import HostSet
from .guest import Guest


def out_of_reach(allocation: Allocation, guest: Guest) -> str | None:
    """Why no step can be taken on it where it is."""
    host, state = allocation.hosts[guest.host].name, allocation.state(guest.host)
    if guest.instance.held:
        return guest.instance.held
    if state == "unknown":
        return f"Its host {host} is unknown: it does not answer, so the instance may still run there"
    return f"Its host {host} is down; evacuate or restore that host first" if state == "down" else None


def why_fixed(allocation: Allocation, guest: Guest) -> str | None:
    """Why it cannot leave, even when it is named."""
    instance = guest.instance
    if guest.host in allocation.down and not instance.held:
        return _why_lost(instance, allocation.hosts[guest.host].name)
    return out_of_reach(allocation, guest) or (f"It {instance.why_never_moved}" if instance.move == "never" else None)


def _why_lost(instance: Instance, host: str) -> str | None:
    if instance.restartable:
        return None
    if instance.storage == "local" and instance.on_failure != "ignore":
        return f"Its local disk is on {host}, which is down; on_failure: recreate would build it again from its image"
    return f"Its host {host} is down, and it is not to be restarted elsewhere (on_failure: ignore)"


def may_give_way(allocation: Allocation, guest: Guest) -> bool:
    """Whether a planner may move it though nobody asked."""
    instance = guest.instance
    if instance.sticky or instance.held or instance.move == "never":
        return False
    state = allocation.state(guest.host)
    return state == "up" or (state == "maintenance" and instance.on_drain != "stop")


def why_waiting(allocation: Allocation, guest: Guest) -> str | None:
    """Why it stays on a host that is drained."""
    if guest.instance.on_drain == "stop" and allocation.state(guest.host) == "maintenance":
        return "It waits on its host until restore (on_drain: stop)"
    return None


def moves_live(allocation: Allocation, instance: Instance, source: int) -> bool:
    return instance.move == "live" and instance.state == "running" and source not in allocation.down


def moves_cold(allocation: Allocation, instance: Instance, source: int) -> bool:
    """Whether a move interrupts it."""
    return instance.move == "cold" and instance.state == "running" and source not in allocation.down


def reach(allocation: Allocation, instance: Instance, source: int) -> HostSet:
    """The hosts to which it could move from there, if they were open and had room."""
    return allocation.eligibility.hosts(instance, source, moves_live(allocation, instance, source))


def aim(allocation: Allocation, guest: Guest, only: list[int] | None = None) -> Guest:
    """Make a guest that is allocated ready for a search."""
    guest.origin = guest.host
    guest.allowed = reach(allocation, guest.instance, guest.host)
    if only is not None:
        guest.allowed = allocation.eligibility.share(guest.allowed.intersection(only))
    return guest


def why_needed_up(guests: list[Guest]) -> str | None:
    """Why these running guests may not be stopped, or moved cold, at the same time."""
    for usage in dict.fromkeys(usage for guest in guests for usage in guest.usages):
        if usage.max_unavailable is not None:
            away = usage.unavailable() + sum(usage in guest.usages for guest in guests)
            if away > usage.max_unavailable:
                name, members = usage.group.name, "1 member" if away == 1 else f"{away} members"
                return (
                    f"Stopping it would leave {members} of group {name} not running, and max_unavailable is "
                    f"{usage.max_unavailable}; raise that, or waive {name}"
                )
    return None
