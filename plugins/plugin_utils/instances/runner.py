"""What every job on instances begins and ends with: read the input; and however it went, record it and say so."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...module_utils.errors import QuorateError
from ..config import checks, table
from ..config.identity import inventory_names
from ..engine.job import Context, Job
from ..engine.result import Abandoned, Result, describe
from ..state.connect import connect
from ..state.waiting import holder_of
from . import declared, ending, lease, summary
from .cluster import Cluster
from .execute.waves import PlanRefused
from .options import read_options


def run_job(
    context: Context,
    job: Callable[[Cluster], Job[None]],
    acts: bool = True,
    reads_all_requests: bool = False,
    in_play: bool = True,
) -> Job[Result]:
    """`reads_all_requests`: also those of inventory hosts that are themselves instances, which is slow.

    Unless `in_play`, the hosts may be outside the play, where they are called one after another.
    """
    play = context.play
    hosts = {host: play.variables_of(host) for host in (play.require if in_play else play.members)(table.HOSTS_GROUP)}
    variables = next(iter(hosts.values()))
    checks.check_names(hosts, context.job, context.warn)
    checks.check_alike(hosts, context.job)
    everyone = (hosts.get(host) or play.variables_of(host) for host in play.members("all") if reads_all_requests)
    options, wanted = read_options(variables), declared.read_cluster(variables, everyone)
    own = {host: declared.read_host(its_variables, wanted.provider) for host, its_variables in hosts.items()}
    names = inventory_names(variables)
    holder = holder_of(variables, context.job, names.name, context.pid)
    with connect(variables) as ledger:
        cluster = Cluster(context, variables, options, wanted, own, ledger, holder, names, acts)
        context.keep_alive = partial(lease.renew, cluster)
        try:
            yield from _to_its_end(cluster, job)
        except Abandoned:
            with suppress(QuorateError):
                lease.abandon(cluster)
            raise
    return summary.result_of(cluster)


def _to_its_end(cluster: Cluster, job: Callable[[Cluster], Job[None]]) -> Job[None]:
    try:
        with suppress(PlanRefused):
            yield from job(cluster)
    except QuorateError as error:
        cluster.progress.problem(str(error))
    except Exception as error:
        cluster.progress.problem(describe(error))
        with suppress(QuorateError):
            lease.abandon(cluster)  # what is unwritten may be half done
        return
    ending.close(cluster)
