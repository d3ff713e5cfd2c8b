"""Says where everything is and what is wrong. It takes no lease, and writes to no host and no ledger."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ... import fleet as fleets
from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...master import status_votes
from ...master.status_votes import Votes
from ...state.heal.stores import LedgerStore, VoterStore
from ...state.records import PlainFleet
from ...status import metrics, own
from ...status.details import Observed
from ...status.findings import Finding, ShownFinding, finding, of_masters, with_fixes
from ...status.reporting import healing, output, page, recorder
from ...status.reporting.failing import fatal_kinds
from ...status.table import status_text
from ...words import counted, listed
from .. import report
from ..cluster import Cluster
from ..discovery import discover
from ..execute import fencing, journal, wording
from ..observe import damage, findings, outlook, states, view
from ..runner import run_job


def run(context: Context) -> Job[Result]:
    return run_job(context, status, acts=False)


def status(cluster: Cluster) -> Job[None]:
    fatal, metrics_file = fatal_kinds(cluster.variables), table.METRICS.read(cluster.variables)
    of_instances = yield from _faults_of_instances(cluster)
    votes = yield from status_votes.collect(cluster.context)
    stores = [
        LedgerStore(cluster.ledger),
        *([VoterStore(cluster.context.play, votes.absent)] if votes.verdicts else []),
    ]
    heal = yield from healing.collect(cluster.variables, stores)
    fleet, progress = view.as_it_is(cluster), cluster.progress
    audit, obstacles = outlook.assess(cluster, fleet)
    observed = report.observed(cluster, obstacles)
    of_hosts = [*findings.of_hosts(cluster), *findings.of_records(cluster)]
    unchecked = [finding("master_unchecked", name, f"{name}: {why}") for name, why in votes.unchecked.items()]
    of_voters = [*of_masters(votes.verdicts), *unchecked, *votes.findings]
    found = with_fixes([*audit, *of_instances, *findings.of_specs(cluster), *of_hosts, *of_voters, *heal.findings])
    for note in (*votes.notes, *heal.notes):
        progress.note(note)
    progress.problems += votes.errors
    _take_notes(cluster, observed)
    if kinds := [one["kind"] for one in found if one["kind"] in fatal]:
        progress.problem(
            f"{counted(len(kinds), 'finding')} ({listed(set(kinds))}), and quorate_fail_on_findings is set"
        )
    _publish(cluster, fleet, observed, found, votes, heal, metrics_file)


def _take_notes(cluster: Cluster, observed: Mapping[str, Observed]) -> None:
    progress = cluster.progress
    if unmanaged := [name for record in cluster.snapshot.hosts.values() for name in record["strangers"]]:
        progress.note(f"Not managed, but using capacity: {listed(unmanaged)}. quorate.cluster.adopt takes them in.")
    known = {*cluster.snapshot.instances, *cluster.snapshot.steps, *unmanaged}
    if new := {name for name, one in cluster.declared.requests.items() if one.get("state") != "absent"} - known:
        progress.note(f"In the inventory, and not made yet: {listed(new)}. quorate.cluster.place makes them.")
    guarded = {cluster.snapshot.instances[name]["host"] for name, one in observed.items() if one.outlives_host}
    if by_hand := [host for host in guarded & cluster.hosts.keys() if not fencing.has_switch(cluster, host)]:
        progress.note(f"No fence agent, so a rescue waits for a person's quorate_confirm_fenced: {listed(by_hand)}.")
    if waiting := [name for name, one in observed.items() if one.reason == "drain" and not one.is_unwanted]:
        progress.note(f"Stopped by a drain, and waiting for quorate.cluster.restore: {listed(waiting)}.")
    if steps := [journal.as_planned(cluster.snapshot.steps[name]) for name in sorted(cluster.in_progress)]:
        progress.note(f"Under way: {'; '.join(wording.named(step['action'], step) for step in steps)}.")


def _faults_of_instances(cluster: Cluster) -> Job[list[Finding]]:
    """Hosts answer one after another, so a guest that another run moves meanwhile is seen twice, or not at all."""
    ledger = cluster.ledger
    quiet_since = ledger.lease() or ledger.identity()
    yield from discover(cluster, needs_a_host=False)
    found = list(findings.of_instances(cluster))
    if found and (ledger.lease() or ledger.identity() != quiet_since):
        earlier = {(one["kind"], one["subject"]) for one in found}
        yield from discover(cluster, needs_a_host=False)
        found = [one for one in findings.of_instances(cluster) if (one["kind"], one["subject"]) in earlier]
    damage.check_definitions(cluster, cluster.snapshot.instances)
    return found


def _publish(
    cluster: Cluster,
    fleet: PlainFleet,
    observed: Mapping[str, Observed],
    found: list[ShownFinding],
    votes: Votes,
    heal: healing.HealStatus,
    metrics_file: str | None,
) -> None:
    recorded, name, masters = recorder.read_recorded(cluster.ledger), cluster.ledger.cluster, votes.verdicts
    own_status = recorded.status(states.with_frozen_as_stopped(cluster, fleet))
    for warning in recorded.warnings():
        cluster.progress.note(warning)
    fleet["instances"] += view.second_places(cluster, {})
    model, refused = fleets.read(fleet), own.last_refusals(own_status)
    cluster.progress.shown = ["", *status_text(model, found, masters, refused, observed).split("\n"), ""]
    cluster.progress.details.update(
        findings=found, status=own_status, instances=_states(cluster, observed), heal=heal.facts(), **votes.artifact()
    )
    if metrics_file:
        flags = own_status["memberStateRollup"]
        text = metrics.metrics_text(name, model, found, flags, masters, int(time.time()), observed, heal.families())
        output.publish(metrics_file, text, table.METRICS.name)
    if path := cluster.options.report:
        page.write_page(
            path,
            cluster=name,
            fleet=fleet,
            findings=found,
            spare_for=cluster.options.planner["spare_for"],
            history=recorded.history(),
            master=masters,
            unplaced=refused,
            observed=observed,
            notes=[*cluster.progress.problems, *cluster.progress.notes],
        )
        cluster.progress.note(f"The page is {path}.")


def _states(cluster: Cluster, observed: Mapping[str, Observed]) -> dict[str, dict[str, object]]:
    return {
        name: {
            "host": cluster.snapshot.instances[name]["host"],
            "state": one.state,
            "reason": one.reason,
            "outlives_host": one.outlives_host,
            "obstacle": one.obstacle,
        }
        for name, one in sorted(observed.items())
    }
