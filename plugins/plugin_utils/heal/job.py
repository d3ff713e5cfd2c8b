"""The job `heal`. It is safe to run at any moment, and any number of times at once."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from ...module_utils.errors import QuorateError
from ..config import hooks
from ..config.heal import HealSettings, read_heal
from ..engine.job import Context, Job, side_by_side
from ..engine.result import Result, describe
from ..engine.silence import without
from ..instances import lease, summary
from ..instances.cluster import Cluster
from ..instances.runner import run_job
from ..planning.plan import Plan
from ..state.heal.record import pause_of
from ..state.heal.stores import LedgerStore, Store, VoterStore
from ..words import listed, span
from . import budgets, hosts, silence
from .healing import FENCED, Healing, Outcome, Paused, sleep
from .masters import Masters, Picture, is_being_failed_over
from .notice import Ending
from .scope import Scope, read_scope

MAX_LOOKS = 4
POLL_SECONDS = 2


def run(context: Context) -> Job[Result]:
    scope, outcome, settings = read_scope(context), Outcome(), None
    notify = hooks.read_hooks(scope.variables, ["notify"]).get("notify")
    silent: dict[str, str] = {}
    try:
        settings = read_heal(scope.variables)
        yield from _Looks(scope, settings, outcome, silent).until_settled()
    except Exception as error:
        outcome.saw_all = False
        outcome.troubles["run"] = describe(error)
    return (yield from without(silent, Ending(scope, settings, outcome, notify).conclude()))


@dataclass
class _Looks:
    """A host that falls silent during one look has had no grace, and another run may be half through a failover."""

    scope: Scope
    settings: HealSettings
    outcome: Outcome
    silent: dict[str, str]
    first_seen: dict[tuple[str, Picture | None], float] = field(default_factory=dict)
    looks_left: int = MAX_LOOKS
    is_due: bool = True

    def until_settled(self) -> Job[None]:
        while self.is_due:
            self.is_due, self.outcome.saw_all = False, False
            self.looks_left -= 1
            for stale in (self.outcome.troubles, self.outcome.answering, self.silent):
                stale.clear()
            yield from self._with_hosts() if self.scope.hosts else self._look(VoterStore(self.scope.context.play), None)

    def _with_hosts(self) -> Job[None]:
        opened: list[Cluster] = []

        def job(cluster: Cluster) -> Job[None]:
            opened.append(cluster)
            return self._look(LedgerStore(cluster.ledger), cluster)

        result = yield from run_job(self.scope.context, job, reads_all_requests=True)
        _add_instances(self.outcome, opened[0], result)

    def _look(self, store: Store, cluster: Cluster | None) -> Job[None]:
        context, hosts, voters, __, holder = self.scope
        healing = Healing(context, self.settings, holder, store, self.outcome, hosts, voters, self.silent)
        try:
            yield from without(self.silent, _heal(healing, cluster, Masters(healing, self.first_seen)))
        except Paused as paused:
            self.outcome.pause = paused.pause
            return
        if self.looks_left and healing.again_at is not None:
            yield from without(self.silent, _wait_for_others(healing, cluster))
            self.is_due = True


def _heal(healing: Healing, cluster: Cluster | None, masters: Masters) -> Job[None]:
    if cluster:
        hosts.open_books(healing, cluster)
    began = time.monotonic()
    yield from silence.knock(healing, healing.machines, silence.try_seconds(healing))
    began = max(began, time.monotonic() - silence.try_seconds(healing))  # its turn may have come last
    yield from _read_records(healing)
    yield from masters.check()
    for host in masters.machines_in_question():
        if healing.excused.get(host) == FENCED:  # a failover needs a fence of its own
            del healing.excused[host]
    yield from _wait_out_the_grace(healing, masters, began if masters.are_silent() else time.monotonic())
    healing.lost.update(healing.suspects)
    yield from silence.ask_peers(healing)
    yield from masters.fail_over([name for name in masters.due() if not masters.needs_the_lease(name)], cluster)
    healing.outcome.saw_all = not cluster or (yield from hosts.heal(healing, cluster, masters))
    if cluster and healing.outcome.saw_all:
        hosts.tell(healing, cluster)
    yield from masters.conclude()
    _tell_of_voters(healing)


def _read_records(healing: Healing) -> Job[None]:
    """An inventory that has only the voters leaves its pause with them."""
    healing.record = yield from healing.store.read()
    records = [healing.record]
    if healing.hosts and healing.voters:
        with suppress(QuorateError):  # then no master is failed over either
            records.append((yield from VoterStore(healing.context.play).read()))
    for pause in filter(None, (pause_of(record, time.time()) for record in records)):
        raise Paused(pause)
    for voter in budgets.awaited(healing.record).keys() - set(healing.hosts):
        healing.off.add(voter)
        healing.excused.setdefault(voter, FENCED)


def _wait_out_the_grace(healing: Healing, masters: Masters, began: float) -> Job[None]:
    ends, tries = began + healing.settings.grace, 1
    if names := [*healing.suspects, *(f"master {name}" for name in masters.ailing)]:
        healing.context.say(f"Waiting out the grace of {span(healing.settings.grace)} for {listed(names)}")
    while (healing.suspects or masters.ailing) and (tries < silence.TRIES or time.monotonic() < ends):
        # Counted back from the end, so that the last try is a whole one.
        later_tries = max(0, (ends - time.monotonic() - 1) // silence.try_seconds(healing))
        next_try = ends - later_tries * silence.try_seconds(healing)
        jobs = {"controller": _try_again(healing, masters, max(1, next_try - time.monotonic()))}
        if next_try == ends and tries + 1 >= silence.TRIES:
            jobs["voters"] = masters.ask_peers()
        yield from side_by_side(jobs)
        tries += 1
        if (healing.suspects or masters.ailing) and time.monotonic() < next_try:
            yield from sleep(next_try - time.monotonic())
            if next_try == ends:  # a try that fails at once says nothing of the time after it
                yield from _try_again(healing, masters, 1)


def _try_again(healing: Healing, masters: Masters, seconds: float) -> Job[None]:
    silent = len(healing.silent)
    yield from silence.knock(healing, list(healing.silent), seconds)
    if len(healing.silent) < silent or not masters.are_silent():
        yield from masters.check(masters.ailing)


def _tell_of_voters(healing: Healing) -> None:
    outcome = healing.outcome
    for voter in (one for one in healing.voters if one in healing.silent and one not in healing.hosts):
        rejoin = f"run quorate.cluster.master_rejoin -e quorate_target={voter}"
        if voter in outcome.fenced:
            outcome.note(f"Once the voter {voter} is fixed and switched on, {rejoin}")
        elif voter in healing.off:
            outcome.note(f"The voter {voter} is silent since heal set out to fence it. Once it is fixed, {rejoin}")
        elif voter not in healing.excused and healing.guests.get(voter) not in healing.silent:
            text = f"The voter {voter} does not answer ({healing.silent[voter]}). Bring it back, and {rejoin}"
            outcome.troubles[f"voter_unknown {voter}"] = text


def _wait_for_others(healing: Healing, cluster: Cluster | None) -> Job[None]:
    if cluster:
        lease.give_back(cluster)
    while True:
        healing.record = yield from healing.store.read()
        if time.monotonic() >= (healing.again_at or 0) and not is_being_failed_over(healing):
            return
        yield from sleep(POLL_SECONDS)


def _add_instances(outcome: Outcome, cluster: Cluster, result: Result) -> None:
    outcome.changed |= result.changed
    outcome.fenced |= cluster.fenced
    outcome.done += summary.steps(cluster)
    outcome.notes |= dict.fromkeys(summary.notes_and_waivers(cluster))
    outcome.whereabouts = summary.whereabouts(cluster)
    if plan := result.details.get("plan"):
        outcome.plans.append(cast("Plan", plan))
    if result.problems:
        outcome.troubles["run"] = " | ".join(result.problems)
