"""A step is written before it is taken, and closed once it is settled."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable

from ....module_utils.errors import present
from ....module_utils.host.protocol import Guest
from ...planning.plan import PlannedStep
from ...state.records import InstanceRecord, StepRecord, is_recreated, is_restartable, new_instance
from ...state.waiting import has_ended
from ..cluster import Cluster
from ..observe import host_records, reconcile
from . import marks
from .recovery import SOURCE, TARGET

RecordAfter = Callable[[PlannedStep, InstanceRecord], InstanceRecord]


def open_step(
    cluster: Cluster, planned: PlannedStep, newcomer: InstanceRecord | None, amend: RecordAfter
) -> StepRecord:
    """`newcomer` is the record of a guest that the step brings into the ledger. `amend` adds the job's own changes."""
    action, name, host = planned["action"], planned["instance"], present(planned["target"] or planned["source"])
    before = (
        cluster.snapshot.instances.get(name) or newcomer or new_instance(str(uuid.uuid4()), host, cluster.inventory)
    )
    guest = cluster.guest(planned["source"], before["uuid"])
    after = amend(planned, _moved_on(planned, {**before, "host": host}))
    cluster.progress.steps_opened += 1
    mark = marks.mark_of(cluster, name, after, cluster.progress.steps_opened)
    remark = not guest or not marks.says(guest, marks.content(name, after, cluster.snapshot.groups))
    step: StepRecord = {
        **planned,
        "uuid": before["uuid"],
        "after": {**after, "token": mark["token"] if remark or action not in ("start", "stop") else before["token"]},
        "mark": mark,
        "remark": remark,
        "start": _should_run(action, after, guest),
        "autostart": bool(guest and guest["autostart"]) and not is_restartable(after),
        "local": before["facts"].get("storage", "local") == "local",
        "cargo": guest["cargo"] if guest and action == "migrate" else [],
        "prepare": bool(guest and guest.get("prepare")),
        "recreate": is_recreated(after),
        "arriving": False,
        "hooked": action == "create" and "create" in cluster.options.hooks,
    }
    if step["hooked"]:
        step["hook"] = {"holder": cluster.holder, "until": time.time() + cluster.options.step_timeout}
    cluster.snapshot.steps.put(name, step)
    return step


def _moved_on(step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
    owed = record["returns_to"]
    if step["action"] in ("migrate", "restart") and record["host"] in owed:
        return {**record, "returns_to": owed[: owed.index(record["host"])]}
    return {**record, "waits": True} if step["action"] == "stop" else record


def _should_run(action: str, after: InstanceRecord, guest: Guest | None) -> bool:
    if action == "create":
        return after["state"] == "running"
    if action == "restart":
        return after["seen"] == "running" or after["waits"]
    return guest is not None and guest["state"] == "running"


def may_be_in_anothers_hook(cluster: Cluster, step: StepRecord) -> bool:
    """No host shows the user's tasks at work, and they outlast the lease."""
    hook = step.get("hook")
    if not hook or (cluster.token and cluster.token["number"] == step["mark"]["token"]):
        return False
    return step["target"] not in cluster.fenced and time.time() < hook["until"] and not has_ended(hook["holder"])


def host_of(step: StepRecord, side: str) -> str:
    """A create has only a target, and a delete only a source."""
    return present((step["source"] if side == SOURCE else step["target"]) or step["source"] or step["target"])


def as_planned(step: StepRecord) -> PlannedStep:
    return {"action": step["action"], "instance": step["instance"], "source": step["source"], "target": step["target"]}


def close_done(cluster: Cluster, step: StepRecord) -> None:
    name, host, source = step["instance"], host_of(step, TARGET), step["source"]
    if step["action"] == "delete":
        if name in cluster.snapshot.instances:
            cluster.snapshot.drop_instance(name)
    else:
        guest = cluster.guest(host, step["uuid"])
        record: InstanceRecord = {**step["after"], "uuid": step["uuid"]}
        if step["action"] in ("migrate", "restart"):
            record["moved_at"] = int(time.time())
        cluster.snapshot.instances.put(name, reconcile.observed(cluster, record, host, guest) if guest else record)
        if source and (source in cluster.fenced or (step["action"] == "restart" and source not in cluster.seen)):
            host_records.may_hold_stale(cluster, source, step["uuid"])
    cluster.snapshot.steps.put(name, None)


def close_undone(cluster: Cluster, step: StepRecord) -> None:
    if step["target"] and step["target"] in cluster.fenced and step["target"] != step["source"]:
        host_records.may_hold_stale(cluster, step["target"], step["uuid"])
    cluster.snapshot.steps.put(step["instance"], None)
