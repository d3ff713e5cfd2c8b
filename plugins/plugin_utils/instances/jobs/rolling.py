"""Maintains hosts batch by batch: drain, the user's tasks, restore, the user's health check.

How far it has come is in the ledger, so a rerun goes on from the phase that failed.
"""

from __future__ import annotations

from functools import partial

from ....module_utils import values
from ....module_utils.errors import Refusal
from ...config.variables import Variables
from ...planning import api
from ...state.records import Record
from ...words import listed
from .. import discovery, options
from ..cluster import Run, Stage
from ..execute import hooks, reopening, waves
from ..observe import host_records, view
from ..progress import empty_plan, with_unplaced
from .base import Job, known, note_strangers
from .drain import close_hosts, plan_drain

PHASES = ("drain", "maintain", "restore", "health")


class Rolling(Job):
    name = "rolling"
    variables = ("quorate_max_batch",)

    def __init__(self, variables: Variables) -> None:
        self._max_batch = options.optional(variables, "quorate_max_batch", partial(values.whole, least=1))
        self._round: Record = {}  # as it is in the ledger
        self._foreseen: Record | None = None
        self._batches: list[Record] = []
        self._first_wave = 0

    def check_input(self, run: Run) -> None:
        known(run.options.target, "quorate_target", "host in quorate_hosts called", run.hosts)
        if "maintain" not in run.options.hooks:
            run.progress.note("quorate_hooks names no maintain tasks, so hosts are only drained and restored.")

    def stages(self) -> list[Stage]:
        return [discovery.begin, self._resume]

    def plan(self, run: Run) -> Record:
        if self._round["phase"] == "drain":
            return plan_drain(run, self._round["batch"])
        starts, unstarted = reopening.plan_starts(run, self._reopened)
        return with_unplaced({**empty_plan(), "waves": starts}, unstarted)

    def artifact(self, run: Run) -> Record:
        if self._foreseen is None or run.check or run.progress.refused:
            return {"plan": self._foreseen} if self._foreseen else {}
        unfinished = set(self._round["hosts"]) - set(self._round["done"])
        return {"plan": {"complete": not unfinished, "batches": self._batches, "unplaced": run.progress.unplaced}}

    def advice(self, run: Run) -> list[str]:
        if run.check or not self._round.get("batch"):
            return []
        batch, phase = listed(self._round["batch"]), self._round["phase"]
        return [f"Mend the cause, and run quorate.cluster.rolling again: it goes on with the {phase} phase of {batch}"]

    @property
    def _reopened(self) -> list[str]:
        """A host that was in maintenance before stays so."""
        return [host for host in self._round["batch"] if host not in self._round["closed"]]

    def _resume(self, run: Run) -> None:
        hosts = sorted(run.options.target or run.hosts)
        earlier = _earlier_round(run)
        if earlier and not set(earlier["batch"]) <= set(hosts):
            raise Refusal(
                f"An earlier rolling run stopped at {listed(earlier['batch'])}; include that in quorate_target"
            )
        closed = [host for host in hosts if host_records.record_of(run, host)["state"] != "up"]
        self._round = {"hosts": hosts, "done": [], "batch": [], "phase": "drain", "closed": closed}
        if earlier:
            closed = [host for host in closed if host not in earlier["batch"] or host in earlier["closed"]]
            self._round = {**earlier, "hosts": hosts, "closed": closed}
            run.progress.note(
                f"This goes on from an earlier run, which finished {listed(earlier['done']) or 'no host'}."
            )
        if self._round["phase"] == "maintain" and not _is_drained(run, self._round["batch"]):
            self._round["phase"] = "drain"
        self._set_silent_hosts_aside(run)
        note_strangers(run, self._waiting())
        if self._foresee(run) and not run.check:
            run.progress.changed |= bool(self._round["batch"])
            run.then(self._phase if self._round["batch"] else self._next_batch)

    def _set_silent_hosts_aside(self, run: Run) -> None:
        silent = [host for host in self._waiting() if host not in run.sightings]
        if silent and run.options.target:
            raise Refusal(f"No answer from {listed(silent)}; bring it back, or take it out of quorate_target")
        if silent:
            self._round["hosts"] = [host for host in self._round["hosts"] if host not in silent]
            run.progress.note(f"Left out, since it does not answer: {listed(silent)}.")

    def _waiting(self) -> list[str]:
        begun = {*self._round["done"], *self._round["batch"]}
        return [host for host in self._round["hosts"] if host not in begun]

    def _plan_rest(self, run: Run) -> Record:
        fleet, reopened = view.for_planning(run), set(self._reopened)
        for entry in fleet["hosts"]:
            if entry["name"] in reopened:
                entry["state"] = "up"
        for entry in fleet["instances"]:
            if entry["host"] in reopened and run.books.instances.get(entry["name"], {}).get("waits"):
                entry["state"] = "running"
        if not self._waiting():
            return {"complete": True, "batches": []}
        return api.plan_rolling(fleet, self._waiting(), self._max_batch, **run.options.planner)

    def _foresee(self, run: Run) -> bool:
        """Refuse before the first step if some host can never be emptied."""
        self._foreseen = self._plan_rest(run)
        run.progress.plan = _flattened(self._foreseen)
        run.progress.refused = not self._foreseen["complete"] and not run.options.allow_partial
        if run.check and not run.progress.refused:
            run.progress.changed = bool(self._foreseen["batches"] or self._round["batch"])
            for number, batch in enumerate(self._foreseen["batches"], start=1):
                run.progress.note(f"Batch {number} would be {listed(batch['hosts'])}.")
        return not run.progress.refused

    def _next_batch(self, run: Run) -> None:
        """Planned afresh each time, since other jobs may have run while the user's tasks did."""
        rest = self._plan_rest(run)
        batches = [batch for batch in rest["batches"] if batch["plan"]["complete"]]
        if not batches:
            run.progress.plan = {**_flattened(rest), "waves": []}
            if not self._waiting() or run.options.allow_partial:
                run.books.put("runs", _key(run), None)
            return
        run.rounds_ahead = 2 * len(batches)
        run.progress.changed = True
        self._round.update(batch=sorted(batches[0]["hosts"]), phase="drain")
        run.say(f"Batch {listed(self._round['batch'])}; {len(batches) - 1} more to come")
        run.then(self._phase)

    def _phase(self, run: Run) -> None:
        run.books.put("runs", _key(run), dict(self._round))
        batch, phase = self._round["batch"], self._round["phase"]
        stages: dict[str, list[Stage]] = {
            "drain": [*_hook(run, "before_drain", batch), self._drain, self._check_done],
            "maintain": _hook(run, "maintain", batch),
            "restore": [partial(reopening.wake, batch), partial(reopening.reopen, self._reopened), self._start],
            "health": [partial(hooks.on_hosts, "after_restore", batch), *_hook(run, "health", batch)],
        }
        run.then(*stages[phase], self._phase_is_over)

    def _drain(self, run: Run) -> None:
        self._first_wave = len(run.progress.waves)
        run.progress.plan = self.plan(run)
        self._check_done(run)
        close_hosts(run, self._round["batch"])
        waves.carry_out(run)

    def _start(self, run: Run) -> None:
        run.progress.plan = self.plan(run)
        run.then(waves.carry_out, self._check_done)

    def _check_done(self, run: Run) -> None:
        if run.progress.unplaced:
            raise Refusal(f"The {self._round['phase']} of {listed(self._round['batch'])} cannot finish")

    def _phase_is_over(self, run: Run) -> None:
        if not run.token:
            run.then(discovery.begin, self._phase_is_over)
        elif self._round["phase"] != PHASES[-1]:
            self._round["phase"] = PHASES[PHASES.index(self._round["phase"]) + 1]
            run.then(self._phase)
        else:
            self._batches.append({"hosts": self._round["batch"], "plan": run.progress.as_done(self._first_wave)})
            run.progress.note(f"Maintained: {listed(self._round['batch'])}.")
            self._round.update(done=sorted([*self._round["done"], *self._round["batch"]]), batch=[], phase="drain")
            run.books.put("runs", _key(run), dict(self._round))
            run.then(self._next_batch)


def _key(run: Run) -> str:
    return f"rolling {run.inventory}"


def _earlier_round(run: Run) -> Record | None:
    """Without the hosts that have left the inventory since, as one of them may never come back."""
    earlier = run.books.runs.get(_key(run))
    if earlier is None:
        return None
    batch = [host for host in earlier["batch"] if host in run.hosts]
    return {**earlier, "batch": batch, "phase": earlier["phase"] if batch else PHASES[0]}


def _is_drained(run: Run, batch: list[str]) -> bool:
    """Someone may have restored these hosts since the run that drained them."""
    running = {record["host"] for record in run.books.instances.values() if record["seen"] == "running"}
    return not any(host in running or view.host_state(run, host) == "up" for host in batch)


def _hook(run: Run, hook: str, batch: list[str]) -> list[Stage]:
    """The user's tasks may leave a host booting."""
    if hook not in run.options.hooks:
        return []
    again = partial(reopening.await_boot, batch) if hook == "maintain" else discovery.begin
    return [partial(hooks.on_hosts, hook, batch), again]


def _flattened(rolling: Record) -> Record:
    plans = [batch["plan"] for batch in rolling["batches"]]
    flat = {**empty_plan(), "waves": [wave for plan in plans for wave in plan["waves"]]}
    return with_unplaced(flat, [entry for plan in (*plans, rolling) for entry in plan.get("unplaced", ())])
