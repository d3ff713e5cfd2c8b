"""Lost means lost to all: to the controller for the whole grace, and then to every peer."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable

from ...module_utils.encoding import decoded, encoded
from ...module_utils.voter.protocol import ReachReply
from ..config import table
from ..coordinates.measuring.inventory import endpoint_of
from ..engine.job import Call, Job, Silence, ask, side_by_side
from ..state.heal.stores import MODULE
from ..words import listed
from .healing import Healing

TRIES = 3
SHORTEST_TRY, LONGEST_TRY = 2, 5  # in seconds


def try_seconds(healing: Healing) -> float:
    return min(max(healing.settings.grace / TRIES, SHORTEST_TRY), LONGEST_TRY)


def knock(healing: Healing, hosts: Collection[str], seconds: float) -> Job[None]:
    """If most are silent, their way may only be slow, so they get as long as any look."""
    patience = _patience(healing)
    if 2 * len(healing.silent) > len(healing.machines):
        seconds = patience
    calls = {host: Call(host, MODULE, {}, deadline=patience, knock=seconds) for host in sorted(hosts)}
    for host, reply in (yield from ask("see who answers", calls)).items():
        if isinstance(reply, Silence):
            healing.silent[host] = reply.reason
        else:
            healing.silent.pop(host, None)
            healing.outcome.answering.add(host)


def _patience(healing: Healing) -> float:
    return table.OBSERVE_TIMEOUT.read(healing.context.play.variables_of(healing.machines[0]))


def ask_peers(healing: Healing) -> Job[None]:
    """Sorts the silent hosts into lost and spared. A spared one is called again like any other."""
    healing.lost.difference_update(healing.hosts)
    if not (suspects := [host for host in healing.suspects if host in healing.hosts]):
        return
    endpoints = _endpoints(healing, suspects)
    jobs = {"peers": _reach(healing, endpoints.values()), "controller": _knock_once_more(healing, suspects)}
    replies = (yield from side_by_side(jobs))["peers"]
    healing.asked_peers_at = time.monotonic()
    answering = [host for host in healing.hosts if host not in healing.silent and host not in healing.doubtful]
    for host in (host for host in suspects if host in healing.silent):
        if 2 * len(answering) < len(healing.hosts):
            cause = f"only {len(answering)} of the {len(healing.hosts)} hosts answer, so the fault may be on our side"
            healing.spared[host] = cause
        elif sign := _sign_of_life(healing, host, endpoints.get(host), replies):
            healing.spared[host] = sign
            del healing.silent[host]
        else:
            healing.lost.add(host)


def _knock_once_more(healing: Healing, hosts: Collection[str]) -> Job[dict[str, ReachReply]]:
    yield from knock(healing, hosts, SHORTEST_TRY)
    return {}


def _endpoints(healing: Healing, hosts: Iterable[str]) -> dict[str, tuple[str, int]]:
    """A stand-in on the controller has none."""
    play = healing.context.play
    found = (endpoint_of(play.variables_of(host), play.transport) for host in hosts)
    return {one.name: (one.address or one.name, one.port) for one in found if one.stated or not one.local}


def _reach(healing: Healing, endpoints: Collection[tuple[str, int]]) -> Job[dict[str, ReachReply]]:
    seconds = _patience(healing)
    request = encoded({"endpoints": list(endpoints), "deadline": seconds})
    peers = [host for host in healing.machines if host not in healing.silent and endpoints]
    calls = {host: Call(host, MODULE, {"request": request}, deadline=seconds) for host in peers}
    replies = {}
    for host, reply in (yield from ask("ask the peers", calls)).items():
        if not isinstance(reply, Silence) and "reply" in reply:
            replies[host] = decoded(reply["reply"])
        elif isinstance(reply, Silence) and not reply.degraded and host not in {*healing.excused, *healing.spared}:
            healing.doubtful.add(host)
    return replies


def _sign_of_life(
    healing: Healing, host: str, endpoint: tuple[str, int] | None, replies: dict[str, ReachReply]
) -> str | None:
    if guests := [voter for voter, home in healing.guests.items() if home == host and voter not in healing.silent]:
        return f"its guest {listed(guests)} answers"
    if not endpoint:
        return None
    label = "{} port {}".format(*endpoint)
    if peers := [peer for peer, reply in replies.items() if label in (*reply["open"], *reply["closed"])]:
        return f"{listed(peers)} can still reach it, at {label}"
    if all(label in reply["unknown"] for reply in replies.values()):
        return f"no peer could try {label}; if that name is known only here, set quorate_probe.address"
    return None
