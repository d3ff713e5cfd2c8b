"""The journal: a step is written before it is taken, with all that another run needs to settle it."""

from __future__ import annotations

import time
import uuid
from typing import Any

from ....module_utils.errors import present
from ...state.records import Record, is_restartable, new_instance
from .. import addresses, lease
from ..cluster import Run
from ..observe import host_records, reconcile
from . import marks

PLANNED_KEYS = ("action", "instance", "source", "target")


def open_step(run: Run, planned: Record) -> Record:
    action, name = planned["action"], planned["instance"]
    before = run.books.instances.get(name) or run.job.newcomer(run, planned)
    before = before or new_instance(str(uuid.uuid4()), planned["target"], run.inventory)
    guest = run.guest(planned["source"], before["uuid"])
    after = run.job.record_after(run, planned, {**before, "host": planned["target"] or planned["source"]})
    run.progress.steps_opened += 1
    mark = marks.mark_of(run, name, after, run.progress.steps_opened)
    remark = not guest or not marks.says(guest, marks.content(name, after, run.books.groups))
    step = {
        **{key: planned[key] for key in PLANNED_KEYS},
        "uuid": before["uuid"],
        "after": {**after, "token": mark["token"] if remark or action not in ("start", "stop") else before["token"]},
        "mark": mark,
        "remark": remark,
        "start": _should_run(action, after, guest),
        "autostart": bool(guest and guest["autostart"]) and not is_restartable(after),
        "local": before["facts"].get("storage", "local") == "local",
        "cargo": guest["cargo"] if guest and action == "migrate" else [],
        "prepare": bool(guest and guest.get("prepare")),
        "recreate": after["keys"].get("on_failure") == "recreate",
        "arriving": False,
        "hooked": action == "create" and "create" in run.options.hooks,
    }
    if step["hooked"]:
        step["hook"] = {"holder": lease.as_holder(run), "until": time.time() + run.options.step_timeout}
    run.books.put("steps", name, step)
    return step


def may_be_in_anothers_hook(run: Run, step: Record) -> bool:
    """No host shows the user's tasks at work, and they outlast the lease."""
    hook = step.get("hook")
    if not hook or (run.token and run.token["number"] == step["mark"]["token"]):
        return False
    return step["target"] not in run.fenced and time.time() < hook["until"] and not lease.has_ended(hook["holder"])


def _should_run(action: str, after: Record, guest: Record | None) -> bool:
    if action == "create":
        return after["state"] == "running"
    if action == "restart":
        return after["seen"] == "running" or after["waits"]
    return guest is not None and guest["state"] == "running"


def host_of(step: Record, side: str) -> str:
    """A create has only a target, and a delete only a source."""
    return step[side] or step["source"] or step["target"]


def order_for(run: Run, step: Record, side: str, op: str, definition: str | None) -> Record:
    name, guest = step["instance"], run.guest(host_of(step, side), step["uuid"])
    order: dict[str, Any] = {"op": op, "uuid": step["uuid"], "name": name}
    if op == "rearm":
        return {**order, "op": "mark", "mark": guest and guest["mark"], "autostart": True}
    if op in ("create", "restart", "mark", "resize", "rebuild", "arrive"):
        order.update(mark=step["mark"], start=step["start"], autostart=step["autostart"])
    if op in ("create", "resize", "rebuild"):
        order.update(instance=_instance(run, step), may_restart=name in run.options.confirm)
    if needs_definition(step, op):
        order.update(definition=definition)
    if op == "restart":
        order.update(restart_checks(run, name, step["source"]))
    if op == "receive":
        source = run.guest(step["source"], step["uuid"])
        order.update(start=step["start"], live=not _is_cold(step, present(source)))
    if step["action"] == "migrate":
        order.update(cargo=step["cargo"], disks=side == "source", abandoned=op == "release" and side == "target")
    if op == "send":
        target = run.hosts[step["target"]]
        route: Record = {"address": target.address, "settings": target.settings, "state_dir": target.state_dir}
        route.update(name=step["target"], addresses=run.sightings[step["target"]].addresses)
        order.update(cold=_is_cold(step, present(guest)), target=route, digest=step["after"]["digest"])
    return order


def needs_definition(step: Record, op: str) -> bool:
    ends_a_restart = op == "mark" and step["action"] == "restart" and not step["recreate"]
    return op in ("restart", "receive", "arrive") or ends_a_restart


def restart_checks(run: Run, name: str, dead_host: str) -> Record:
    """What its new host needs to tell whether the guest's disks are the ones that it last wrote."""
    pools = run.books.hosts[dead_host].get("pools", {})
    return {"clocks": {pool: kept["clock"] for pool, kept in pools.items()}, "confirmed": name in run.options.confirm}


def _is_cold(step: Record, guest: Record) -> bool:
    return bool(step["after"]["keys"].get("move") == "cold" or guest["cold_only"] or not step["start"])


def _instance(run: Run, step: Record) -> Record:
    """As a provider builds it. Cloud-init's data comes from the inventory, as nothing else keeps it."""
    after, name = step["after"], step["instance"]
    instance = {"name": name, "cluster": run.ledger.cluster, **after["keys"], **after["facts"]}
    asked = run.declared.requests.get(name, {}).get("spec", {}) if after["inventory"] == run.inventory else {}
    if "cloud_init" in asked:
        instance["spec"] = {**instance.get("spec", {}), "cloud_init": asked["cloud_init"]}
    return {**instance, **addresses.networking(run.pools, instance)}


def close_done(run: Run, step: Record) -> None:
    name, host = step["instance"], host_of(step, "target")
    if step["action"] == "delete":
        if name in run.books.instances:
            run.books.drop_instance(name)
    else:
        guest = run.guest(host, step["uuid"])
        record = {**step["after"], "uuid": step["uuid"]}
        run.books.put("instances", name, reconcile.observed(run, record, host, guest) if guest else record)
        if step["source"] in run.fenced or (step["action"] == "restart" and step["source"] not in run.sightings):
            host_records.may_hold_stale(run, step["source"], step["uuid"])
    run.books.put("steps", name, None)


def close_undone(run: Run, step: Record) -> None:
    if step["target"] in run.fenced and step["target"] != step["source"]:
        host_records.may_hold_stale(run, step["target"], step["uuid"])
    run.books.put("steps", step["instance"], None)
