"""Opens a run, and advances it from turn to turn until it ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from ...module_utils.errors import QuorateError
from ..compat.play import check_alike
from ..config.variables import Variables
from ..state.waiting import holder_of
from . import addresses, declared, ending, lease, options
from .cluster import Replies, Run, Turn
from .jobs import JOBS


def open_run(name: str, hosts: Mapping[str, Variables], guests: Callable[[], Iterable[Variables]], check: bool) -> Run:
    """Reads and checks all input. `guests` gives the variables of every host of the inventory, which is slow."""
    kind, variables = JOBS[name], next(iter(hosts.values()))
    check_alike(hosts, (*declared.CLUSTER_VARIABLES, *options.RUN_VARIABLES, *kind.variables))
    run = Run(
        job=kind(variables),
        options=options.read_options(variables),
        declared=declared.read_cluster(variables, guests() if kind.declares or kind.saves_all else ()),
        hosts={host: declared.read_host(own) for host, own in hosts.items()},
        pools=addresses.read_pools(variables.structure("quorate_address_pools")),
        holder=holder_of(variables, name),
        check=check,
    )
    run.job.check_input(run)
    run.agenda.extend(run.job.stages())
    return run


def advance(run: Run, replies: Replies) -> Turn | None:
    """Take in the replies to the turn under way, and give the next. None: the run has ended, and holds no lease."""
    turn, run.turn = run.turn, None
    try:
        if turn:
            turn.absorb(
                run, {host: replies.get(host) or {"silent": "the play has dropped it"} for host in turn.errands}
            )
        while run.agenda:
            if turn := run.agenda.popleft()(run):
                run.save()  # write the step, then take it
                run.turn = turn
                return turn
    except QuorateError as error:
        run.progress.problems.append(str(error))
    except Exception:
        with suppress(QuorateError):
            lease.abandon(run)
        raise
    ending.close(run)
    return None
