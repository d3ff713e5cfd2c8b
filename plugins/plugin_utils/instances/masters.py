"""Keeps every master serving, with a majority and its synchronous standbys, while hosts or guests go down."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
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

    def voters_among(self, instances: Collection[str]) -> dict[str, str]:
        """The instance of each voter that is one of these."""
        return {
            voter: seat.instance
            for voter, seat in self._seats().items()
            if seat.instance and seat.instance in instances
        }

    def leads(self, voter: str) -> int:
        """How many masters it was at the last look."""
        return self._leading.count(voter)

    def look(self, hosts: Collection[str]) -> Job[Survey]:
        """At the masters, if maintaining these hosts concerns any."""
        return (yield from self.look_for(voters.interrupted(self._seats(), hosts)))

    def look_for(self, taken: Collection[str]) -> Job[Survey]:
        """At the masters, if any voter is to go down."""
        return (yield from self._survey()) if taken else []

    def foresee(self, survey: Survey, batches: Sequence[Batch]) -> Job[None]:
        """Refuses unless each batch in turn can be done without. It changes nothing."""
        if not survey:
            return
        seats, turns = self._seats(), []
        for batch in batches:
            turns.append(voters.interrupted(seats, batch["hosts"], batch["plan"]))
            moves = batch["plan"]["assignments"]
            seats = {name: at._replace(host=moves.get(at.instance or "", at.host)) for name, at in seats.items()}
        yield from self.foresee_turns(survey, turns)

    def foresee_turns(self, survey: Survey, turns: Sequence[Collection[str]]) -> Job[None]:
        """Likewise, given the voters that each turn takes."""
        for master, run in survey:
            leader = run.serving_master()
            for number, taken in enumerate(turns):
                later = {voter for turn in turns[number + 1 :] for voter in turn}
                if taken and (successor := self._weigh(master, run, taken, later, leader)):
                    if leader == run.serving_master():
                        yield from self._switch_over(master, run, successor, check=True)
                    leader = successor

    def make_way(self, hosts: Collection[str], plan: Plan | None = None, later: Collection[str] = ()) -> Job[None]:
        """With the `plan` that empties the hosts, it also notes which voters `await_return` is to wait for."""
        seats = self._seats()
        taken = voters.interrupted(seats, hosts, plan)
        yield from self.do_without(taken, voters.interrupted(seats, later), are_due_back=bool(plan))

    def do_without(self, taken: Collection[str], later: Collection[str] = (), are_due_back: bool = False) -> Job[None]:
        """Moves each master off the voters that are about to go down, or refuses before it moves any."""
        survey = yield from self.look_for(taken)
        successors = [self._weigh(master, run, taken, later) for master, run in survey]
        moves = [(master, run, to) for (master, run), to in zip(survey, successors, strict=True) if to]
        for move in moves if len(moves) > 1 and not self._cluster.check else ():
            yield from self._switch_over(*move, check=True)
        for move in moves:
            yield from self._switch_over(*move, check=self._cluster.check)
        for master, run in survey if are_due_back else ():
            self._due_back.setdefault(master.request.name, set()).update(set(taken) & set(outage.in_service(run)))

    def await_return(self, hosts: Collection[str]) -> Job[None]:
        """Until the voters that the batch took are in service again."""
        yield from self.await_voters(voters.interrupted(self._seats(), hosts))

    def await_voters(self, taken: Iterable[str]) -> Job[None]:
        """It gives the lease back, as that takes a while."""
        cluster = self._cluster
        stopped = {voter for voter, seat in self._seats().items() if not seat.running}
        # A run that goes on from an earlier one does not know how they were before.
        here = set(taken)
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
        successor, objections = outage.judge(run, Outage(taken, closed, later), leader)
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
