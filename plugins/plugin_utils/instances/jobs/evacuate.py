"""Fences dead hosts, and restarts their instances elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from ....module_utils.errors import InputError, Refusal, present
from ...planning import api
from ...state.records import Record
from ...words import listed
from .. import calls, discovery
from ..cluster import Replies, Run, Stage, Turn
from ..execute import executor, fencing, journal, waves
from ..observe import reconcile, view
from ..progress import Failure, unplaced, with_unplaced
from .base import Job, displaced, known, note_strangers, target_hosts


class Evacuate(Job):
    name = "evacuate"
    salvages = True
    saves_all = True
    overtakes = ("drain", "rolling", "rebalance")

    def check_input(self, run: Run) -> None:
        known(run.options.confirm_fenced, "quorate_confirm_fenced", "host in quorate_hosts called", run.hosts)
        for host in target_hosts(run, "the dead hosts"):
            if run.hosts[host].fence is None and host not in run.options.confirm_fenced:
                raise InputError(
                    f"quorate_fence[{host}]",
                    f"is not set, so nothing can prove that {host} is off; set it,"
                    f" or switch the host off by hand and run again with quorate_confirm_fenced={host}",
                )

    def stages(self) -> list[Stage]:
        return [discovery.begin, _fence_where_it_helps, waves.decide, _check_restarts]

    def plan(self, run: Run) -> Record:
        fenced = [host for host in run.options.target if host in run.fenced]
        note_strangers(run, fenced)
        plan = _plan(run, fenced)
        # Of a host that was left unfenced, say why each instance would stay even so.
        others = [host for host in run.options.target if host not in fenced]
        hopeless = {entry["instance"]: entry for entry in _plan(run, run.options.target)["unplaced"]} if others else {}
        left = [
            hopeless.get(name) or unplaced(name, f"its host {record['host']} is not fenced")
            for name, record in run.books.instances.items()
            if record["host"] in others
        ]
        return with_unplaced(plan, left)

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        return displaced(super().record_after(run, step, record), step, run.options.target)

    def advice(self, run: Run) -> list[str]:
        if run.check or not run.fenced:
            return []
        return [f"Once it is mended, run quorate.cluster.restore -e quorate_target={','.join(sorted(run.fenced))}"]


def _plan(run: Run, dead: Collection[str]) -> Record:
    fleet = view.for_planning(run, assume_fenced=dead)
    for entry in fleet["instances"]:
        if entry["name"] in run.books.instances and entry["host"] in dead:
            entry["state"] = "running" if run.books.instances[entry["name"]]["waits"] else entry["state"]
    return api.plan_evacuation(fleet, list(dead), **run.options.planner)


def _fence_where_it_helps(run: Run) -> None:
    """A host on which nothing can be restarted is left alone: it may only be cut off, with its guests well."""
    _refuse_live_hosts(run)
    dead = [host for host in run.options.target if host not in run.sightings or host in run.options.confirm_fenced]
    for name, record in list(run.books.instances.items()):
        if record["host"] in dead and record["host"] in run.sightings and record["state"] == "running":
            run.books.amend("instances", name, waits=True)  # it went down with its host
    plan = _plan(run, dead)
    restarts = {step["instance"] for wave in plan["waves"] for step in wave if step["action"] == "restart"}
    needed = {run.books.instances[name]["host"] for name in restarts}
    needed.update(step[end] for step in run.books.steps.values() for end in ("source", "target"))
    needed.update(host for host in run.options.confirm_fenced if host not in run.sightings)
    for name, trouble in run.troubles.items():
        # A host that was never restored holds the instance up until it is off.
        needed.update(one for one in trouble.unseen if name in restarts or run.books.hosts[one]["state"] != "up")
    for host in dead:
        if host not in run.books.hosts:
            run.progress.note(
                f"{host} has never answered a job, so the ledger knows no guest of it. If it was renamed while it was"
                " silent, give it its old name in the inventory and run again."
            )
        elif host not in needed and view.host_state(run, host) == "unknown":
            run.progress.note(f"{host} is not fenced, since nothing on it can be restarted elsewhere.")
    run.then(partial(fencing.fence, needed.intersection(dead)), executor.recover, reconcile.reconcile)


def _check_restarts(run: Run) -> Turn | None:
    """A check run asks each target what only a look at the disks can tell."""
    planned = [step for wave in present(run.progress.plan)["waves"] for step in wave] if run.check else []
    records = {step["instance"]: run.books.instances[step["instance"]] for step in planned}
    definitions = run.books.definitions(run.ledger, (record["uuid"] for record in records.values()))
    orders = defaultdict(list)
    for step in planned:
        name, record = step["instance"], records[step["instance"]]
        if step["action"] == "restart" and record["keys"].get("on_failure") != "recreate":
            order = {"uuid": record["uuid"], "name": name, "definition": definitions.get(record["uuid"], "")}
            orders[step["target"]].append({**order, **journal.restart_checks(run, name, step["source"])})
    requests = {host: {**request, "check": orders[host]} for host, request in calls.requests(run, orders).items()}
    return Turn("hosts", "look at the disks", requests, partial(_restarts_checked, dict(orders))) if orders else None


def _restarts_checked(orders: dict[str, list[Record]], run: Run, replies: Replies) -> None:
    refused = [
        (order["name"], host, result)
        for host, given in orders.items()
        for order, result in zip(given, replies[host].get("checked", ()), strict=False)
        if not (result["ok"] or result["details"].get("locked"))
    ]
    for name, host, result in refused:
        failure = run.progress.failures.setdefault(name, Failure())
        failure.errors.append(result["error"])
        failure.shunned.add(host)
        failure.final = bool(result["details"].get("final")) or len(failure.shunned) >= executor.MAX_HOSTS_TRIED
    if refused:
        run.then(waves.decide, _check_restarts)


def _refuse_live_hosts(run: Run) -> None:
    for host in run.options.target:
        if host not in run.sightings:
            continue
        running = [guest["name"] for guest in run.sightings[host].guests.values() if guest["state"] != "stopped"]
        holds = any(record["host"] == host for record in run.books.instances.values())
        if host in run.options.confirm_fenced and running:
            raise Refusal(f"{host} is named in quorate_confirm_fenced, but it answers and runs {listed(running)}")
        if holds and host not in run.options.confirm_fenced:
            raise Refusal(
                f"{host} answers, so it is not dead. To empty it, run quorate.cluster.drain; to start its instances"
                " after a reboot, quorate.cluster.start; to take it back after a fence, quorate.cluster.restore"
            )
