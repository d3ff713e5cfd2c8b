"""Whom to promote: eligible, then freshest, then by priority, then nearest to the old master."""

from __future__ import annotations

import math

from ....module_utils.errors import Refusal
from ...fleet.libraries import within
from . import limits
from . import loss as policy
from .run import Run, listed
from .voter_status import gap

_CRITERIA = (
    "it is the freshest",
    "it was following",
    "its replay is not paused",
    "it is not in maintenance",
    "it is as fresh as the old master",
    "it has the highest priority among the freshest",
    "it is the nearest to the old master among the freshest",
    "it is as good as any other, and first by name",
)


def obstacle(run: Run, host: str) -> str | None:
    """Why a host cannot be promoted at all."""
    request = run.request
    if host not in run.voting():
        return run.absence(host)
    status = run.statuses[host]
    if host not in request.members or host not in run.standing.voters:
        return f"{host} is not a voter in both the inventory and the records; run master_init"
    if request.members[host].witness:
        return f"{host} is a witness"
    if not request.members[host].promotable:
        return f"{host} has quorate_voter.promotable set to false"
    if status.replication and status.replication["delay"] and host not in (request.candidate, *run.standing.claimants):
        return f"{host} is delayed by {status.replication['delay']}, and not named in quorate_candidate"
    if status.replication and (target := status.replication["target"]):
        return f"{host} would drop all that comes after its {target}, until that is unset and the server restarted"
    if cause := limits.cannot_replay(run, host):
        return cause
    cause = status.unfit or status.unwritable
    return f"on {host}, {cause}" if cause else address_obstacle(run, host)


def address_obstacle(run: Run, host: str) -> str | None:
    address, status = run.request.address, run.statuses[host]
    if status.address_fault:
        return f"on {host}, {status.address_fault}"
    if address and not status.has_address and not any(within(address.partition("/")[0], n) for n in status.networks):
        return f"{host} has no interface in the network of {address}"
    return None


def behind(run: Run, host: str) -> str | None:
    status = run.statuses[host]
    known = [(other.position, name) for name, other in run.statuses.items() if other.position]
    if not status.position:
        unread = status.measured and run.standing.claimants != [host]
        return f"the position of {host} cannot be read ({status.warning})" if unread else None
    position, freshest = max(known)
    if position == status.position:
        return None
    return f"{host} is behind {freshest} by {gap(status.position, position, run.request.unit)}"


def was_following(run: Run, host: str) -> bool:
    status, claimants = run.statuses[host], run.standing.claimants
    if not status.replicates or not run.standing.master or host in claimants:
        return True
    return status.follows in claimants and status.running


def loss(run: Run, host: str) -> str | None:
    """Why promoting a host may lose writes."""
    if host == run.holder():
        return None
    causes = [behind(run, host), *policy.risks(run, host)]
    is_vouched_for = run.statuses[host].follows in run.standing.claimants and policy.is_proven(run, host)
    if not (was_following(run, host) or is_vouched_for):
        causes.insert(1, f"{host} was not following {run.standing.master}")
    return "; ".join(filter(None, causes)) or None


def ranked(run: Run, hosts: list[str]) -> tuple[str, str]:
    """The best of the eligible hosts, and why."""
    eligible = [host for host in hosts if not obstacle(run, host)]
    if not eligible:
        causes = "; ".join(filter(None, (obstacle(run, host) for host in hosts))) or "there is no other voter"
        raise Refusal(f"No candidate can be promoted: {causes}. Fix one of them, and run again")
    best, *others = sorted(_rank(run, host) for host in eligible)
    if not others:
        return best[-1], "it is the only eligible voter"
    return best[-1], next(
        why for why, own, next_best in zip(_CRITERIA, best, others[0], strict=True) if own != next_best
    )


def choose(run: Run) -> tuple[str, str]:
    """The candidate of a failover, and why."""
    named, holder = run.request.candidate, run.holder()
    if holder and named not in (None, holder):
        raise Refusal(f"{holder} still serves, so a failover keeps it; to move to {named}, run master_switchover")
    if holder:
        return holder, "it serves already"
    candidate, why = (require_eligible(run, named), "you named it") if named else ranked(run, run.standing.voters)
    if (lost := loss(run, candidate)) and not run.request.accept_loss:
        raise Refusal(f"A stale candidate: {lost}. {_way_out(run, candidate)}")
    return candidate, f"{why}, and you accepted that {lost}" if lost else why


def require_eligible(run: Run, host: str) -> str:
    if cause := obstacle(run, host):
        raise Refusal(f"The candidate cannot be promoted: {cause}. Fix that, or name another in quorate_candidate")
    return host


def _way_out(run: Run, candidate: str) -> str:
    sound = [host for host in run.voting() if not obstacle(run, host) and not loss(run, host)]
    fresher = [
        host for host in run.statuses if host != candidate and run.statuses[host].position and not behind(run, host)
    ]
    causes = [cause for host in fresher if (cause := obstacle(run, host))]
    absent = [host for host in run.standing.voters if host in run.silent and not run.request.member(host).witness]
    absent += [
        host for host, status in run.statuses.items() if status.unfit and not status.position and host not in absent
    ]
    if sound:
        first = f"Name {listed(sound[:1])} instead, or"
    elif causes:
        first = f"Fix this: {causes[0]}. Or"
    else:
        first = f"Bring {' or '.join(absent)} back, or" if absent else "You may"
    return f"{first} accept the loss with -e quorate_accept_loss=true"


def _rank(run: Run, host: str) -> tuple[tuple[int, float], bool, bool, bool, bool, int, float, str]:
    timeline, offset = run.statuses[host].position or (-1, -1)
    old = run.standing.master or ""
    return (
        (-timeline, -offset),
        bool(loss(run, host)),
        bool(run.statuses[host].held_back),
        host in run.request.in_maintenance,
        host == old,  # it has just failed
        -run.request.member(host).priority,
        run.request.rtt_ms.get((old, host), math.inf),
        host,
    )
