"""Says where everything is and what is wrong. It takes no lease, and writes to no host and no ledger."""

from __future__ import annotations

import time
from typing import Any

from ....module_utils import values
from ....module_utils.errors import InputError
from ... import fleet as fleets
from ...config.variables import Variables
from ...master import status_votes
from ...planning import api
from ...state.records import Record
from ...status import metrics, own, table
from ...status.findings import KINDS, Finding, of_masters, with_mends
from ...status.reporting import output, page, recorder
from ...words import counted, listed
from .. import discovery, options
from ..cluster import Run, Stage
from ..observe import findings, view
from .base import Job


class Status(Job):
    name = "status"
    variables = ("quorate_metrics", "quorate_fail_on_findings")
    writes = False
    needs_no_host = True

    def __init__(self, variables: Variables) -> None:
        self._metrics = options.optional(variables, "quorate_metrics", values.text)
        self._fatal = _fatal_kinds(variables.structure("quorate_fail_on_findings"), "quorate_fail_on_findings")
        self._votes = status_votes.collect(variables)
        self._quiet_since: object = None
        self._first_look: list[Finding] | None = None
        self._shown: list[str] = []
        self._artifact: Record = {}

    def stages(self) -> list[Stage]:
        return [self._note_writers, discovery.begin, self._look_again_if_in_doubt, self._report]

    def shown(self) -> list[str]:
        return self._shown

    def artifact(self, run: Run) -> Record:
        return self._artifact

    def _note_writers(self, run: Run) -> None:
        self._quiet_since = run.ledger.lease() or run.ledger.identity()

    def _look_again_if_in_doubt(self, run: Run) -> None:
        """Hosts answer one after another, so a guest that another run moves meanwhile is seen twice, or not at all."""
        undisturbed = not run.ledger.lease() and run.ledger.identity() == self._quiet_since
        if not undisturbed and (found := list(findings.of_instances(run))):
            self._first_look = found
            run.then(discovery.begin)

    def _findings(self, run: Run, fleet: Record) -> list[Finding]:
        seen = list(findings.of_instances(run))
        if self._first_look is not None:
            earlier = {(one["kind"], one["subject"]) for one in self._first_look}
            seen = [one for one in seen if (one["kind"], one["subject"]) in earlier]
        if (lease := run.ledger.lease()) and not lease.expired:
            seen = [one for one in seen if one["kind"] != "step_open"]
        audit = api.audit_fleet(fleet)["findings"]
        return with_mends([*audit, *seen, *findings.of_hosts(run), *of_masters(self._votes.verdicts)])

    def _report(self, run: Run) -> None:
        fleet, recorded, masters = view.as_it_is(run), recorder.read_recorded(run.ledger), self._votes.verdicts
        found, status = self._findings(run, fleet), recorded.status(fleet)
        fleet["instances"] += view.second_places(run, {})
        model = fleets.read(fleet)
        refused, cluster = own.last_refusals(status), run.ledger.cluster
        self._shown = ["", *table.status_text(model, found, masters, refused).split("\n"), ""]
        self._artifact = {"findings": found, "status": status, **self._votes.artifact()}
        self._remark(run, found)
        if self._metrics:
            text = metrics.metrics_text(cluster, model, found, status["memberStateRollup"], masters, int(time.time()))
            output.publish(self._metrics, text, "quorate_metrics")
        if path := run.options.report:
            history = recorded.history()
            page.write_page(
                path, cluster=cluster, fleet=fleet, findings=found, history=history, master=masters, unplaced=refused
            )
            run.progress.note(f"The page is {path}.")

    def _remark(self, run: Run, found: list[Finding]) -> None:
        progress = run.progress
        for note in self._votes.notes:
            progress.note(note)
        progress.problems += self._votes.errors
        if strangers := [name for record in run.books.hosts.values() for name in record["strangers"]]:
            progress.note(f"Not managed, but using capacity: {listed(strangers)}. quorate.cluster.adopt takes them in.")
        if fatal := [one["kind"] for one in found if one["kind"] in self._fatal]:
            progress.problems.append(
                f"{counted(len(fatal), 'finding')} ({listed(set(fatal))}), and quorate_fail_on_findings is set"
            )


def _fatal_kinds(given: Any, place: str) -> list[str]:
    """True, false, or the kinds that count."""
    try:
        return list(KINDS) if values.flag(given or False, place) else []
    except InputError:
        return [values.choice(kind, place, KINDS) for kind in values.entries(given, place)]
