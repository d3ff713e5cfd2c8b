"""Keeps every master serving, with a majority and its synchronous standbys, while hosts are maintained."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NoReturn

from ...module_utils.errors import Refusal
from ..engine.job import Job
from ..master import job as master_jobs
from ..master.election import outage
from ..master.election.outage import Outage
from ..master.election.run import Run
from ..master.reader import Master
from ..planning.plan import Batch, Plan
from ..state.records import PlainFleet
from ..words import listed
from . import lease, voters
from .cluster import Cluster
from .observe import host_records

LOOK_PAUSE_SECONDS = 2

Survey = list[tuple[Master, Run]]


class Masters:
    """It asks the voters only when one of them is to go down, so other maintenance does not depend on them."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._voters = voters.read_voters(cluster)
        self._leading: list[str] = []  # the masters as last seen
        self._due_back: dict[str, set[str]] = {}  # by master, the voters that were in service when they were taken

    def spare_voters(self, fleet: PlainFleet) -> PlainFleet:
        """No voter is shut down merely to make room for another guest."""
        cold = {seat.instance for seat in self._seats().values() if seat.moves_cold}
        for entry in fleet["instances"] if cold else ():
            if entry["name"] in cold:
                entry["sticky"] = True
        return fleet

    def has_voters(self, hosts: Collection[str]) -> bool:
        return any(seat.host in hosts for seat in self._seats().values())

    def in_turn(self, hosts: Collection[str]) -> list[str]:
        """Those of the hosts that take a voter down. A master's is last, so that it moves once."""
        seats = self._seats()
        taken = voters.interrupted(seats, hosts)
        leading = [seats[voter].host for voter in self._leading if voter in taken]
        return sorted({seats[voter].host for voter in taken}, key=lambda host: (leading.count(host), host))

    def look(self, hosts: Collection[str]) -> Job[Survey]:
        """At the masters, if maintaining these hosts concerns any."""
        return (yield from self._survey()) if voters.interrupted(self._seats(), hosts) else []

    def foresee(self, survey: Survey, batches: Sequence[Batch]) -> Job[None]:
        """Refuses unless each batch in turn can be done without. It changes nothing."""
        for master, run in survey:
            seats, leader = self._seats(), run.serving_master()
            for number, batch in enumerate(batches):
                later = {host for one in batches[number + 1 :] for host in one["hosts"]}
                taken = voters.interrupted(seats, batch["hosts"], batch["plan"])
                if taken and (successor := self._weigh(master, run, taken, later, leader)):
                    if leader == run.serving_master():
                        yield from self._switch_over(master, run, successor, check=True)
                    leader = successor
                moves = batch["plan"]["assignments"]
                seats = {name: at._replace(host=moves.get(at.instance or "", at.host)) for name, at in seats.items()}

    def make_way(self, hosts: Collection[str], plan: Plan | None = None, later: Collection[str] = ()) -> Job[None]:
        """Moves each master off the voters that are about to go down, or refuses before it moves any.

        With the `plan` that empties the hosts, it also notes which voters `await_return` is to wait for.
        """
        taken = voters.interrupted(self._seats(), hosts, plan)
        survey = (yield from self._survey()) if taken else []
        successors = [self._weigh(master, run, taken, later) for master, run in survey]
        moves = [(master, run, to) for (master, run), to in zip(survey, successors, strict=True) if to]
        for move in moves if len(moves) > 1 and not self._cluster.check else ():
            yield from self._switch_over(*move, check=True)
        for move in moves:
            yield from self._switch_over(*move, check=self._cluster.check)
        for master, run in survey if plan else ():
            self._due_back.setdefault(master.request.name, set()).update(taken.intersection(outage.in_service(run)))

    def await_return(self, hosts: Collection[str]) -> Job[None]:
        """Until the voters that the batch took are in service again. It gives the lease back, as that takes a while."""
        cluster, seats = self._cluster, self._seats()
        stopped = {voter for voter, seat in seats.items() if not seat.running}
        # A run that goes on from an earlier one does not know how they were before.
        here = voters.interrupted(seats, hosts)
        due, self._due_back = self._due_back, {}
        if not (any(due.values()) if due else here):
            return
        lease.give_back(cluster)
        deadline = time.monotonic() + cluster.options.step_timeout
        while True:
            missing = [
                f"{listed(late)} for the master {run.request.name}"
                for __, run in (yield from self._survey())
                if run.request.name not in cluster.options.confirm
                and (late := due.get(run.request.name, here) - stopped - set(outage.in_service(run)))
            ]
            if not missing:
                return
            if time.monotonic() >= deadline:
                raise Refusal(
                    f"Not back in service after {cluster.options.step_timeout:g} s: {'; '.join(missing)}. See that the"
                    " guard runs at boot; quorate.cluster.master_check says what is amiss"
                )
            time.sleep(LOOK_PAUSE_SECONDS)

    def _refuse(self, reason: str) -> NoReturn:
        self._cluster.progress.plan = None  # none of its steps is taken
        raise Refusal(reason)

    def _seats(self) -> dict[str, voters.Seat]:
        return voters.seats(self._cluster, self._voters)

    def _survey(self) -> Job[Survey]:
        """Without the masters that are only declared so far."""
        context = self._cluster.context
        masters = master_jobs.read(context, "switchover", every=True)
        runs = yield from master_jobs.survey(context, masters)
        self._leading = [leader for run in runs if (leader := run.serving_master())]
        found = zip(masters, runs, strict=True)
        return [(master, run) for master, run in found if run.records or run.silent or run.serving() or run.faults]

    def _weigh(
        self, master: Master, run: Run, taken: Collection[str], later: Collection[str], leader: str | None = None
    ) -> str | None:
        """Returns the voter that must take over, if one must."""
        cluster, seats, name = self._cluster, self._seats(), run.request.name
        in_maintenance = {
            seat.host for seat in seats.values() if host_records.record_of(cluster, seat.host)["state"] == "maintenance"
        }
        closed = voters.interrupted(seats, in_maintenance).difference(taken)
        successor, objections = outage.judge(run, Outage(taken, closed, voters.interrupted(seats, later)), leader)
        if objections and name not in cluster.options.confirm:
            self._refuse(
                f"The master {name} cannot do without {listed(taken)}. {'. '.join(objections)}."
                f" To accept an outage of {name} instead, add -e quorate_confirm={name}"
            )
        if objections:
            cluster.progress.note(f"On your word, the master {name} does without {listed(taken)}. {objections[0]}.")
        if successor and master.hooks and not cluster.context.play.has(successor):
            self._refuse(
                f"The hooks of a promotion cannot run on {successor}, which the play leaves out; add quorate_voters to"
                " its hosts"
            )
        return successor

    def _switch_over(self, master: Master, run: Run, successor: str, check: bool) -> Job[None]:
        """What the user confirmed or accepted for this job is no word on the switchover."""
        progress, name, old = self._cluster.progress, run.request.name, run.serving_master()
        request = replace(master.request, candidate=successor, check_mode=check, accept_loss=False, confirmed=())
        self._cluster.save()
        result = yield from master_jobs.carry_out(self._cluster.context, [master._replace(request=request)])
        if check and result.complete and not self._cluster.check:
            return
        progress.changed |= result.changed and check == self._cluster.check
        for note in result.notes:
            progress.note(f"Master {name}: {note}")
        if not result.complete:
            self._refuse(f"The switchover of the master {name} from {old} to {successor} fails. {result.reason}")
        progress.note(f"The master {name} {'would be' if check else 'is'} switched over from {old} to {successor}.")
