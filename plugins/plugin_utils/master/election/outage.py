"""Whether a master can do without some voters for a while, and who must lead meanwhile."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ....module_utils.errors import Refusal
from . import choice, commits, quorum
from .run import Run, listed


class Outage(NamedTuple):
    taken: Collection[str]  # the voters that are about to go down
    closed: Collection[str] = ()  # those on hosts that are in maintenance already, and may go down at any moment
    later: Collection[str] = ()  # those whose turn is still to come

    def spares(self, host: str) -> bool:
        return host not in self.taken and host not in self.closed


class Judgement(NamedTuple):
    successor: str | None  # who must take over first
    objections: list[str]  # each with its fix


def judge(run: Run, outage: Outage, leader: str | None = None) -> Judgement:
    """`leader` is who will be the master by then, if that is another than today's."""
    if run.faults:
        return Judgement(None, run.faults)
    try:
        master = quorum.require_master(run)
        quorum.require_no_rival(run, master)
        quorum.require_serving(run, master)
        quorum.require_alone(run, master)
    except Refusal as refusal:
        return Judgement(None, [str(refusal)])
    leader, objections = leader or master, [_no_majority(run, outage)]
    successor = _successor(run, outage, leader) if leader in outage.taken else None
    if leader in outage.taken and not successor:
        causes = [_obstacle(run, outage, host, leader) for host in run.standing.voters if host not in outage.taken]
        objections.append(f"No voter can take over from {leader}: {'; '.join(filter(None, causes)) or 'none is left'}")
    elif cause := _no_commits(run, outage, successor or leader):
        objections.append(f"No commit would complete on {successor or leader}: {cause}. Bring another standby in first")
    return Judgement(successor, list(filter(None, objections)))


def in_service(run: Run) -> list[str]:
    """The voters that vote, and that serve or follow unless they are witnesses."""
    if not (master := run.serving_master()):
        return []
    return [master, *_followers(run, master), *(host for host in run.voting() if run.request.member(host).witness)]


def _no_majority(run: Run, outage: Outage) -> str | None:
    voters = run.standing.voters
    left = [host for host in run.voting() if outage.spares(host) and host in voters]
    if run.standing.is_majority(left):
        return None
    others = [host for host in voters if host not in left and host not in outage.taken]
    causes = [f"{host} is in maintenance" if host in outage.closed else run.absence(host) for host in others]
    fix = f": {'; '.join(causes)}. Bring that back first" if causes else ". Take fewer at once, or spread them out"
    return f"That would leave no majority, only {listed(left)} of the voters {listed(voters)}{fix}"


def _no_commits(run: Run, outage: Outage, leader: str) -> str | None:
    """A standby that does not stream may always go, since no commit rests on it."""
    followers = _followers(run, leader)
    if not any(host in outage.taken for host in followers):
        return None
    if leader == run.standing.master:
        return commits.blocked_without(run, leader, [host for host in followers if not outage.spares(host)])
    return commits.will_block(run, leader, list(filter(outage.spares, followers)))


def _successor(run: Run, outage: Outage, leader: str) -> str | None:
    """First one on which commits complete, and then one that need not hand over again later."""
    fit = [host for host in run.standing.voters if not _obstacle(run, outage, host, leader)]
    fit = [host for host in fit if not _no_commits(run, outage, host)] or fit
    return choice.ranked(run, [host for host in fit if host not in outage.later] or fit)[0] if fit else None


def _obstacle(run: Run, outage: Outage, host: str, leader: str) -> str | None:
    if not outage.spares(host):
        return f"{host} is in maintenance"
    return choice.obstacle(run, host) or (None if host in _followers(run, leader) else f"{host} does not follow it")


def _followers(run: Run, leader: str) -> list[str]:
    """Those that follow the recorded master now, or are it, and so would follow this leader."""
    master = run.standing.master or ""
    servers = [host for host in run.voting() if host != leader and not run.request.member(host).witness]
    return [host for host in servers if host == master or _follows(run, host, master)]


def _follows(run: Run, host: str, master: str) -> bool:
    status = run.statuses[host]
    return not status.unfit and (not status.replicates or status.is_following(master))
