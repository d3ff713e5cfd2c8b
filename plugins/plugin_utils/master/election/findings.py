"""What is wrong with a master's voters and their replication, from what a run has seen of them."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils.voter.standing import Standing
from ...planning.answers import Finding
from . import commits, limits
from .run import Run
from .voter_status import gap

# Gravest first. Each has a title, what its subject is, and its fix.
KINDS = {
    "master_not_serving": ("Masters that do not serve", "master", "Run quorate.cluster.master_failover."),
    "commits_blocked": (
        "Masters on which no commit completes",
        "master",
        "Bring a synchronous standby back with quorate.cluster.master_rejoin; or change synchronous_standby_names, "
        "and run quorate.cluster.master_check.",
    ),
    "voter_unknown": ("Silent voters", "host", "Bring the host back, then run quorate.cluster.master_rejoin on it."),
    "voter_degraded": ("Degraded voters", "host", "Fix the cause on that host, then run quorate.cluster.master_check."),
    "stream_broken": (
        "Standbys that do not stream",
        "host",
        "See the standby's log for the cause, and run quorate.cluster.master_rejoin on it.",
    ),
    "replication_lag": (
        "Standbys that lag",
        "host",
        "Rejoin it if it is stopped, or look at its disk and network. If the lag is normal, raise max_lag.",
    ),
    "replay_paused": ("Paused standbys", "host", "Run select pg_wal_replay_resume() on the standby."),
    "slot_inactive": (
        "Inactive slots",
        "host",
        "Bring the slot's user back, or drop it with pg_drop_replication_slot; it keeps WAL until the disk is full.",
    ),
}


class MasterFinding(Finding):
    mend: str  # the fix


def findings(run: Run) -> list[MasterFinding]:
    """It needs no more than `run.gather()`. Replication is judged only while the master serves."""
    found = list(_of_voters(run))
    if master := run.serving_master():
        found += [*_of_master(run, master), *_of_standbys(run, master)]
    elif (master := Standing(run.records).master if run.records else None) and _is_seen(run, master):
        found.append(("master_not_serving", run.request.name, f"{master} does not serve"))
    return [
        {"kind": kind, "subject": subject, "message": f"Master {run.request.name}: {message}", "mend": KINDS[kind][2]}
        for kind, subject, message in sorted(found, key=lambda one: list(KINDS).index(one[0]))
    ]


def lagging(run: Run, master: str) -> dict[str, str]:
    """The standbys that are more than their max_lag behind, with how far. One that holds replay back is left out."""
    front, found = run.statuses[master].position, {}
    for host in _standbys(run, master):
        status, max_lag = run.statuses[host], run.request.member(host).max_lag
        if front and status.position and not status.held_back and status.position < (front[0], front[1] - max_lag):
            found[host] = gap(status.position, front, run.request.unit)
    return found


def _is_seen(run: Run, host: str) -> bool:
    return host in run.answering() and not run.statuses[host].unsure


def _standbys(run: Run, master: str) -> list[str]:
    servers = [host for host in run.answering() if host != master and not run.request.member(host).witness]
    return [host for host in servers if not run.statuses[host].unfit and not run.statuses[host].serving]


def _of_voters(run: Run) -> Iterator[tuple[str, str, str]]:
    for host in Standing(run.records).newest.voters if run.records else sorted(run.request.members):
        if host in run.silent:
            yield "voter_degraded" if host in run.degraded else "voter_unknown", host, run.absence(host)
        elif (status := run.statuses.get(host)) and (cause := status.fault or status.unfit or status.unwritable):
            yield "voter_degraded", host, f"{host} is degraded ({cause})"
        elif status and (cause := limits.cannot_replay(run, host)):
            yield "voter_degraded", host, cause


def _of_master(run: Run, master: str) -> Iterator[tuple[str, str, str]]:
    if cause := commits.blocked(run, master):
        yield "commits_blocked", run.request.name, f"commits on {master} do not complete: {cause}"
    own = run.statuses[master].replication
    for slot in own["inactive_slots"] if own else ():
        kept = "" if slot["kept"] is None else f", and keeps {slot['kept']:,} bytes of WAL"
        yield "slot_inactive", master, f"the slot {slot['name']} on {master} is inactive{kept}"


def _of_standbys(run: Run, master: str) -> Iterator[tuple[str, str, str]]:
    for host in _standbys(run, master):
        status = run.statuses[host]
        if status.replication and status.replication["paused"] and not limits.cannot_replay(run, host):
            yield "replay_paused", host, f"{host} has paused its replay"
        if status.replicates and not status.is_following(master):
            cause = "it is stopped" if not status.running else "it is cut off" if status.follows == master else None
            yield "stream_broken", host, f"{host} does not stream from {master}" + (f" ({cause})" if cause else "")
    for host, distance in lagging(run, master).items():
        yield "replication_lag", host, f"{host} is behind {master} by {distance}"
