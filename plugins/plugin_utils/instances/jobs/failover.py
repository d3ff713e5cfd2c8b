"""master_failover, where a voter may be one of the cluster's own guests."""

from __future__ import annotations

from functools import partial

from ....module_utils.errors import QuorateError
from ...engine.job import Context, Job, Round
from ...engine.result import Result
from ...master import job as master_jobs
from ...master.guests import GuestFence, Outcome, Victim
from .. import voters
from ..cluster import Cluster
from ..discovery import begin, discover, load
from ..execute import guest_fence
from ..runner import run_job
from .evacuate import OVERTAKES


def run(context: Context) -> Job[Result]:
    return master_jobs.run(context, _Fence(context))


def guest_fence_of(cluster: Cluster) -> GuestFence:
    """For a job on instances. The hosts that it has fenced are not fenced again."""
    return _Fence(cluster.context, cluster)


class _Fence:
    """Without a cluster it opens the ledger only once a guest is to be fenced, and closes it before the promotion."""

    def __init__(self, context: Context, cluster: Cluster | None = None) -> None:
        self._context, self._cluster = context, cluster
        self._is_busy = False

    def __call__(self, victim: Victim) -> Job[Outcome | None]:
        while self._is_busy:  # for another master of this run, which holds the lease
            yield Round("fence a guest", ())
        self._is_busy = True
        try:
            return (yield from (_fence(self._cluster, victim) if self._cluster else self._on_its_own(victim)))
        finally:
            self._is_busy = False

    def _on_its_own(self, victim: Victim) -> Job[Outcome | None]:
        outcomes: list[Outcome | None] = []
        try:
            result = yield from run_job(self._context, partial(_keep, outcomes, victim), in_play=False)
        except QuorateError as error:
            return Outcome(f"nobody can tell whether {victim.voter} is a guest: {error}", False, [])
        return outcomes[0] if outcomes else Outcome(result.reason, result.changed, [])


def _keep(outcomes: list[Outcome | None], victim: Victim, cluster: Cluster) -> Job[None]:
    outcomes.append(outcome := (yield from _fence(cluster, victim)))
    if outcome and outcome.error:
        cluster.progress.problem(outcome.error)  # for the ledger's history


def _fence(cluster: Cluster, victim: Victim) -> Job[Outcome | None]:
    progress, error = cluster.progress, None
    known = len(progress.notes)
    try:
        if not cluster.is_discovered:
            begin(cluster)
            load(cluster)
        if victim.state == "locate":
            seat = voters.seats(cluster, [cluster.context.play.variables_of(victim.voter)]).get(victim.voter)
            return Outcome(None, False, [], seat.host) if seat else None
        if not guest_fence.instance_of(cluster, victim.voter):
            return None
        # A real run looks at the hosts once, after it has won its epoch.
        if victim.state == "off" or cluster.check:
            if not cluster.is_discovered or (cluster.writes and not cluster.token):
                yield from discover(cluster, overtake=OVERTAKES, needs_a_host=False)
            if not (name := guest_fence.instance_of(cluster, victim.voter)):
                return None
            yield from guest_fence.fence(cluster, name, victim)
            cluster.save()  # fails if the lease is lost, and with it the knowledge of where the guest is
    except QuorateError as failure:
        error = str(failure)
    return Outcome(error, progress.changed and cluster.writes, list(progress.notes)[known:])
