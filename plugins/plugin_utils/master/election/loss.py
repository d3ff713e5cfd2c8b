"""The policy on loss: what a master whose last position cannot be read may have had, and a candidate lacks."""

from __future__ import annotations

from typing import NamedTuple

from ....module_utils.services.protocol import CommitRule
from ....module_utils.voter.protocol import LastSeen, SeenServer
from . import last_seen
from .commits import may_acknowledge, spelt
from .run import Run, listed
from .voter_status import gap, position_of

_FLUSHING_LEVELS = ("on", "remote_apply")


class Outlook(NamedTuple):
    text: str
    may_lose: bool


class _Unseen(NamedTuple):
    """The standbys that may have acknowledged a commit, and whose position is not known."""

    causes: list[str]  # one for each
    is_exact: bool  # if not, one more name on the list may be another's than the master's own


def risks(run: Run, candidate: str) -> list[str]:
    """Why only quorate_accept_loss may promote this host."""
    if not (lost := _lost(run, candidate)):
        return []
    found = [_only_elsewhere(run, candidate, master) for master in lost]
    if not is_proven(run, candidate):
        found += [_too_far_behind(run, candidate), _never_streamed(run, candidate), _too_old(run, candidate, lost)]
    return [risk for risk in found if risk]


def is_proven(run: Run, candidate: str) -> bool:
    """Whether synchronous replication shows that each acknowledged commit is on a server whose position is known."""
    seen, position = _seen(run), run.statuses[candidate].position
    if not seen or not position or _lost(run, candidate) != [seen["master"]]:
        return False
    rule = _rule(run, candidate, seen["master"])
    if not rule or rule["level"] not in _FLUSHING_LEVELS or rule["waived"]:
        return False
    unseen = _unseen(run, seen["master"], rule)
    # The rule says nothing of commits from before it was in force.
    return len(unseen.causes) + (not unseen.is_exact) < rule["count"] and position >= position_of(seen["rule_since"])


def outlook(run: Run, candidate: str, accepted: str | None) -> Outlook | None:
    """What a failover to this host means for the writes. `accepted` is the risk that the user took, if any."""
    lost, kept = _lost(run, candidate), last_seen.newest(run)
    if not run.statuses[candidate].measured or not (lost or accepted):
        return None
    if accepted:
        return Outlook(f"Writes may be lost: {accepted}", may_lose=True)
    if kept and is_proven(run, candidate) and (rule := _rule(run, candidate, lost[0])):
        basis = f"{lost[0]} still had {spelt(rule)}, as it did {_ago(kept['age'])}"
        return Outlook(f"No acknowledged commit is missing, provided that {basis}", may_lose=False)
    seen = f"; {kept['seen']['master']} was last seen {_ago(kept['age'])}" if kept else ""
    cause = f"{lost[0]} has less than it had" if _has_gone_back(run, lost[0]) else None
    cause = cause or f"replication to {candidate} counts as asynchronous"
    return Outlook(f"Writes may be lost: {cause}{seen}", may_lose=True)


def _lost(run: Run, candidate: str) -> list[str]:
    """The hosts that may have taken writes, and cannot be compared with the candidate."""

    def is_read(host: str) -> bool:
        status = run.statuses[host] if host in run.answering() else None
        return bool(status and (status.serving or (status.position and not status.unfit)))

    claimants = run.standing.claimants
    return [host for host in claimants if _has_gone_back(run, host) or not (host == candidate or is_read(host))]


def _has_gone_back(run: Run, host: str) -> bool:
    """A master with less than it was seen to have, as after damage to its log or a restore of its disk."""
    seen, status = _seen(run), run.statuses.get(host)
    if not (seen and seen["master"] == host and status and status.position) or status.serving:
        return False
    return status.position < position_of(seen["position"])


def _seen(run: Run) -> LastSeen | None:
    kept = last_seen.newest(run)
    return kept["seen"] if kept else None


def _as_seen(run: Run, host: str) -> SeenServer | None:
    seen = _seen(run)
    return seen["servers"].get(host) if seen else None


def _rule(run: Run, candidate: str, master: str) -> CommitRule | None:
    """If no job has left the master's own, the candidate's is the best guess: it began as a copy."""
    server = _as_seen(run, master) or run.statuses[candidate].replication
    return server["rule"] if server else None


def _names(run: Run, host: str) -> set[str]:
    now = run.statuses[host].replication if host in run.statuses else None
    return {server["name"] for server in (now, _as_seen(run, host)) if server}


def _unseen(run: Run, master: str, rule: CommitRule) -> _Unseen:
    standbys = [host for host in run.standing.voters if host != master and not run.request.member(host).witness]
    names = {host: _names(run, host) for host in standbys}
    causes = [
        cause
        for host in standbys
        if (cause := _why_unread(run, host))
        and (not names[host] or any(may_acknowledge(rule, name) for name in names[host]))
    ]
    seen = _seen(run)
    others = [name for name in (seen["others"] if seen else ()) if may_acknowledge(rule, name)]
    own = {master.lower(), *_names(run, master)}
    witnesses = {host.lower() for host, member in run.request.members.items() if member.witness}
    unclaimed = sorted(set(rule["names"]).difference("*", others, own, witnesses, *names.values()))
    # Servers often share one list, and a master that has never followed does not tell its name on it.
    is_exact = not unclaimed or bool(own.intersection(rule["names"]))
    strangers = others + (unclaimed if is_exact or len(unclaimed) > 1 else [])
    causes += [f"{name} is no voter" for name in strangers]
    return _Unseen(causes, is_exact or len(unclaimed) > 1)


def _why_unread(run: Run, host: str) -> str | None:
    if host not in run.answering():
        return run.absence(host)
    status = run.statuses[host]
    is_read = status.position and not status.unfit
    return None if is_read else f"the position of {host} cannot be read ({status.unfit or status.warning})"


def _only_elsewhere(run: Run, candidate: str, master: str) -> str | None:
    """A commit is on `count` standbys. Unless that many are unseen, one of them is among those compared."""
    if not (rule := _rule(run, candidate, master)):
        return None
    causes = _unseen(run, master, rule).causes
    if len(causes) < rule["count"]:
        return None
    return (
        f"{candidate} may lack a commit that only other standbys acknowledged ({spelt(rule)}), since {listed(causes)}"
    )


def _too_far_behind(run: Run, candidate: str) -> str | None:
    kept, position = last_seen.newest(run), run.statuses[candidate].position
    if not kept or not position:
        return None
    known, max_lag = position_of(kept["seen"]["position"]), run.request.member(candidate).max_lag
    if position >= (known[0], known[1] - max_lag):
        return None
    return (
        f"{candidate} is behind {kept['seen']['master']} by {gap(position, known, run.request.unit)}, as that was seen "
        f"{_ago(kept['age'])}, and max_lag is {max_lag:,}"
    )


def _too_old(run: Run, candidate: str, lost: list[str]) -> str | None:
    """A person may know that the master was idle since; `heal` cannot."""
    kept, status, max_age = last_seen.newest(run), run.statuses[candidate], run.request.max_age
    if max_age is None or not (status.measured or status.replicates):
        return None
    if not kept or kept["seen"]["master"] not in lost:
        return f"no position of {listed(lost)} is known, so nobody can tell what {candidate} lacks"
    if kept["age"] <= max_age:
        return None
    return f"the last known position of {listed(lost)} is from {_ago(kept['age'])}, and max_age is {max_age:g} s"


def _never_streamed(run: Run, candidate: str) -> str | None:
    own, seen = run.statuses[candidate].replication, _as_seen(run, candidate)
    if not own or own["streamed"] or candidate == run.standing.master:
        return None
    if own["started"] and seen and seen["started"] == own["started"]:
        return None
    return f"{candidate} has not streamed since it started, so nobody can tell what it lacks"


def _ago(seconds: float) -> str:
    for length, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"
