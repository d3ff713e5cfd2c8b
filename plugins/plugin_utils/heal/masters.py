"""Checks each master, and fails over those that stay down for the whole grace."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ...module_utils.errors import Refusal
from ..engine.job import Job
from ..instances.cluster import Cluster
from ..instances.jobs.failover import guest_fence_of
from ..master import job as master_jobs
from ..master.election import failover
from ..master.election.report import report
from ..master.election.request import Kind
from ..master.election.run import Run
from ..master.reader import Master
from ..state.heal.record import HealRecord
from . import budgets
from .healing import UNDER_MAINTENANCE, Healing, Paused

UNFINISHED_SECONDS = 60  # for which a change that a person began may stand still


class Picture(NamedTuple):
    """While it stays the same, nobody else is at work on the master."""

    master: str | None
    epoch: int
    promised: tuple[int, ...]
    serving: tuple[str, ...]
    is_silent: bool

    @classmethod
    def of(cls, run: Run) -> Picture | None:
        if not run.records:
            return None
        standing = run.standing
        promised = tuple(promise.epoch for promise in standing.promises)
        return cls(
            standing.master, standing.newest.epoch, promised, tuple(run.serving()), standing.master in run.silent
        )


class _Busy(Exception):
    """Another run of `heal` is failing this master over."""


class Masters:
    def __init__(self, healing: Healing, first_seen: dict[tuple[str, Picture | None], float]) -> None:
        self._healing, self._first_seen = healing, first_seen
        self._checks, self._failovers = self._read("check"), self._read("failover")
        self.runs: dict[str, Run] = {}
        self._unsettled: set[str] = set()  # those that another look must judge
        self._tried: set[str] = set()
        self._changed: set[str] = set()
        self._refusals: dict[str, str] = {}
        self._unreached: dict[str, list[str]] = {}
        self._paused: Paused | None = None

    def _read(self, kind: Kind) -> dict[str, Master]:
        """Whatever the variables say, nothing is confirmed, accepted or overridden."""
        healing = self._healing
        masters = master_jobs.read(healing.context, kind, every=True) if healing.voters else []
        own = {"accept_loss": False, "override_quorum": False, "confirmed": (), "confirmed_fenced": ()}
        return {
            one.request.name: one._replace(request=replace(one.request, max_age=healing.settings.max_age, **own))  # type: ignore[arg-type]
            for one in masters
        }

    @property
    def ailing(self) -> list[str]:
        return [name for name, run in self.runs.items() if run.faults and name not in self._unsettled]

    def are_silent(self) -> bool:
        """Then a knock tells as much as a check."""
        pictures = (Picture.of(self.runs[name]) for name in self.ailing)
        return all(picture and picture.master in self._healing.silent for picture in pictures)

    def check(self, names: Iterable[str] | None = None) -> Job[None]:
        """It also leaves each master's position with its voters."""
        masters = [self._checks[name] for name in (self._checks if names is None else names)]
        quiet = replace(self._healing.context, say=lambda text: None)
        for name, run in (yield from master_jobs.runs_of(quiet, masters)).items():
            earlier, self.runs[name] = self.runs.get(name), run
            self._first_seen.setdefault((name, Picture.of(run)), time.monotonic())
            if run.faults and earlier and name not in self._tried and Picture.of(earlier) != Picture.of(run):
                self._put_off(name)

    def ask_peers(self) -> Job[None]:
        """It takes seconds, so it is done beside the last try of the grace."""
        masters = [self._checks[name] for name in self.due() if not self.needs_the_lease(name)]
        self._unreached = yield from master_jobs.unreached(self._healing.context, masters, self.runs)

    def _put_off(self, name: str, until: float = 0) -> None:
        self._unsettled.add(name)
        self._healing.look_again(until)

    def due(self) -> list[str]:
        """Those that a failover could help, and that this run has not tried yet."""
        runs = {name: self.runs[name] for name in self.ailing if name not in self._tried}
        return [name for name, run in runs.items() if _is_down(run)]

    def machines_in_question(self) -> set[str]:
        claimants = (host for name in self.due() for host in self.runs[name].standing.claimants)
        return {self._healing.guests.get(host, host) for host in claimants}

    def needs_the_lease(self, name: str) -> bool:
        """A guest is fenced through its host."""
        run = self.runs[name]
        return any(host in run.silent and host in self._healing.guests for host in run.standing.claimants)

    def fail_over(self, names: Iterable[str], cluster: Cluster | None) -> Job[None]:
        healing, outcome = self._healing, self._healing.outcome
        if not (names := [name for name in names if self._is_left_to_us(name)]):
            return
        self._tried.update(names)
        masters = [self._failover(name) for name in names]
        guest_fence = guest_fence_of(cluster) if cluster else None
        runs = yield from master_jobs.runs_of(healing.context, masters, guest_fence, self._consent)
        for name, run in runs.items():
            facts = report(run).facts
            outcome.fenced.update(run.consented if run.consented and healing.context.check else run.fenced)
            if run.changed:
                self._changed.add(name)
                outcome.changed, outcome.masters[name] = True, facts
                outcome.done += [f"Master {name}: {line}" for line in (run.headline, *run.actions) if line]
            for note in run.notes:
                outcome.note(f"Master {name}: {note}")
            if run.faults and name not in self._unsettled:
                self._refusals[name] = facts["reason"] or ""
        if any(run.consented is not None for run in runs.values()) and not healing.context.check:
            healing.record = yield from healing.store.change(self._released)
        if self._paused:
            raise self._paused

    def _failover(self, name: str) -> Master:
        master, healing = self._failovers[name], self._healing
        closed = tuple(host for host in healing.voters if healing.excused.get(host) in UNDER_MAINTENANCE)
        unreached = tuple(self._unreached.pop(name, ()))
        return master._replace(request=replace(master.request, unreached=unreached, in_maintenance=closed))

    def _is_left_to_us(self, name: str) -> bool:
        """An open promise that no run of `heal` has made may be a switchover that is still at work."""
        run = self.runs[name]
        ends = self._first_seen[name, Picture.of(run)] + UNFINISHED_SECONDS
        is_a_persons = failover.is_unfinished(run, run.standing.master or "") and (
            _deed(name) not in self._healing.record["claims"]
        )
        if is_a_persons and time.monotonic() < ends:
            self._put_off(name, ends)
        return name not in self._unsettled

    def _consent(self, run: Run, victims: list[str]) -> Job[str | None]:
        """Returns why the failover must not go on."""
        name = run.request.name
        try:
            if run.consented is None and Picture.of(run) != Picture.of(self.runs[name]):
                raise _Busy
            losses = self._losses(run, victims)
            yield from budgets.spend(self._healing, lambda record: self._spent(record, name, losses))
        except _Busy:
            self._put_off(name)
            return "Another run is at work on it"
        except Paused as paused:
            self._paused = paused
            self._unsettled.add(name)
            return "heal is paused"
        except Refusal as refusal:
            return f"It is not failed over: {refusal}. Look for the cause, and run master_failover"
        return None

    def _losses(self, run: Run, victims: list[str]) -> dict[str, str]:
        """The machines that would lose their power. A guest on a host that answers is only switched off there."""
        healing, losses = self._healing, {}
        for victim in victims:
            if victim not in healing.silent and victim not in healing.spared:
                raise _Busy
            machine = healing.guests.get(victim, victim)
            if machine != victim and machine not in {*healing.silent, *healing.spared}:
                continue
            if machine in healing.hosts:
                losses[machine] = self._loss_of_host(machine)
            else:
                earlier = budgets.awaited(healing.record).get(victim)
                is_resumed = earlier and failover.is_unfinished(run, run.standing.master or "")
                losses[victim] = earlier if earlier and is_resumed else f"epoch {run.standing.newest.epoch}"
        return losses

    def _loss_of_host(self, host: str) -> str:
        healing = self._healing
        if host not in healing.lost:
            raise Refusal(f"{host} is not fenced, since {healing.spared.get(host) or healing.excused.get(host)}")
        return healing.boots[host]

    def _spent(self, record: HealRecord, name: str, losses: dict[str, str]) -> HealRecord:
        healing = self._healing
        if budgets.rival(record, _deed(name), healing.run):
            raise _Busy
        if cause := budgets.exhausted(healing, record, "masters")(name):
            raise Refusal(cause)
        record = budgets.with_restarts(healing, budgets.with_fences(healing, record, losses), masters=[name])
        until = time.time() + budgets.CLAIM_SECONDS
        return budgets.with_claim(record, _deed(name), {"run": healing.run, "holder": healing.holder, "until": until})

    def _released(self, record: HealRecord) -> HealRecord:
        """A failover that came to nothing, as when its fence failed, may be tried again."""
        restarts = [one.copy() for one in record["restarts"]]
        for one in (one for one in restarts if one["run"] == self._healing.run):
            one["masters"] = [name for name in one["masters"] if name in self._changed]
        return budgets.without_claims({**record, "restarts": restarts}, self._healing.run)

    def conclude(self) -> Job[None]:
        """What a person is told is what a last check finds, and not what was ordered."""
        outcome = self._healing.outcome
        tried = self._tried - self._unsettled
        if not self._healing.context.check:
            yield from self.check(sorted(tried))
        for name, run in self.runs.items():
            facts = report(run).facts
            is_foreseen = self._healing.context.check and name in tried and name not in self._refusals
            if name not in outcome.masters or not is_foreseen:
                outcome.masters[name] = facts
            if name in self._refusals and (run.faults or name in self._changed):
                outcome.troubles[f"master_down {name}"] = f"Master {name}: {self._refusals[name]}"
            elif run.faults and not is_foreseen:
                kind = "master_down" if _is_down(run) else "master_unwell"
                outcome.troubles[f"{kind} {name}"] = f"Master {name}: {facts['reason']}"
            for one in facts["findings"]:
                if one["kind"] == "voter_degraded" and one["subject"] not in self._healing.hosts:
                    outcome.troubles[f"voter_degraded {one['subject']}"] = f"{one['message']}. {one['mend']}"
                elif one["kind"] not in ("voter_unknown", "master_not_serving", "commits_blocked"):
                    outcome.note(f"{one['message']}. {one['mend']}")


def _is_down(run: Run) -> bool:
    """Not if no majority answers, as then nobody can tell."""
    if not (run.records and run.standing.master and run.standing.is_majority(run.voting())):
        return False
    return failover.has_work(run, run.standing.master)


def _deed(name: str) -> str:
    return f"failover {name}"


def is_being_failed_over(healing: Healing) -> bool:
    return any(
        budgets.rival(healing.record, deed, healing.run) for deed in healing.record["claims"] if deed != "notify"
    )
