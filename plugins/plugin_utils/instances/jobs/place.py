"""Brings instances to what the inventory asks."""

from __future__ import annotations

from collections.abc import Collection
from typing import cast

from ....module_utils.errors import InputError
from ....module_utils.host.protocol import Guest, Keys, MarkContent
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning import api
from ...planning.plan import Plan, PlannedStep
from ...state.records import MEASURED, Facts, InstanceRecord, policy_of
from ...words import listed
from .. import disk_moves, shared_rules
from ..cluster import Cluster
from ..discovery import discover
from ..execute import images, marks, waves
from ..execute.waves import Goal
from ..observe import reconcile, view
from ..progress import step_in_place, steps_of, unplaced, with_unplaced
from ..runner import run_job
from .changes import Changes, gather
from .targets import known

_APPLY_POLICY = ("create", "resize", "rebuild", "start", "stop", "update")


def run(context: Context) -> Job[Result]:
    def job(cluster: Cluster) -> Job[None]:
        requests = cluster.declared.requests
        known(cluster.options.target, "quorate_target", "instance in the inventory called", requests)
        return place(cluster, {name: requests[name] for name in cluster.options.target or requests})

    return run_job(context, job, reads_all_requests=True)


def place(cluster: Cluster, requests: dict[str, Keys]) -> Job[None]:
    placement, cluster.progress.asked = _Placement(cluster, requests), requests
    goal = Goal(placement.plan, placement.record_after)
    yield from discover(cluster)
    plan = waves.plan_or_refuse(cluster, goal)
    while not (yield from images.fetch(cluster)):
        plan = waves.plan_or_refuse(cluster, goal)
    # A batch of which nothing can be done leaves no record, even if a partial result is allowed.
    if plan["complete"] or plan["waves"]:
        shared_rules.record(cluster)
        placement.take_over()
    yield from waves.carry_out(cluster, goal)
    placement.finish()
    if cluster.progress.done:
        shared_rules.record(cluster)  # a group that has left the inventory goes with its last member


class _Placement:
    def __init__(self, cluster: Cluster, requests: dict[str, Keys]) -> None:
        self._cluster, self._requests = cluster, requests
        self._changes = Changes()
        self._resized: set[str] = set()
        self._moved: set[str] = set()  # in any of its plans
        self._described: dict[str, InstanceRecord] = {}

    def plan(self) -> Plan:
        cluster = self._cluster
        _follow_renames(cluster)
        _check_against_ledger(cluster, self._requests)
        _drop_missing(cluster, self._requests)
        self._changes = gather(cluster, self._requests)
        differences, moved = self._changes.differences, self._changes.moved
        self._moved.update(moved)
        storages = {
            name: {**differences.get(name, {}), "storage": one["facts"]["storage"]} for name, one in moved.items()
        }
        cluster.progress.changes, cluster.progress.devices = differences | storages, self._changes.devices
        try:
            plan = api.plan_placement(disk_moves.fleet_after(cluster, moved), differences, **cluster.options.planner)
        except InputError as error:
            raise InputError(error.path.replace("requests", "quorate_instances", 1), error.problem) from None
        plan = _with_resizes(plan, self._changes.devices)
        self._resized = {step["instance"] for step in steps_of(plan) if step["action"] == "resize"}
        _report_dropouts(cluster)
        plan = self._with_updates(with_unplaced(plan, self._changes.refused))
        moves = [step_in_place("move_disks", name, record["host"]) for name, record in sorted(moved.items())]
        return {**plan, "waves": [moves, *plan["waves"]]} if moves else plan

    def take_over(self) -> None:
        for name, record in self._described.items():
            self._cluster.snapshot.instances.put(name, record)

    def finish(self) -> None:
        cluster, instances = self._cluster, self._cluster.snapshot.instances
        left = {entry["instance"] for entry in cluster.progress.unplaced}
        for name, request in self._changes.asked.items():
            if "disk_gb" in request and name in instances and name not in left:
                instances.put(name, {**instances[name], "disk_asked": request["disk_gb"]})
        for reason, names in self._changes.unapplied.items():
            cluster.progress.note(f"Not applied to {listed(names)}: {reason}.")
        records = self._changes.moved if cluster.check else instances
        moved = {name: records[name] for name in sorted(self._moved) if name in records}
        disk_moves.tell(
            cluster,
            {name: one for name, one in moved.items() if one["facts"]["storage"] == self._requests[name]["storage"]},
        )

    def record_after(self, step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
        action, request = step["action"], self._changes.asked.get(step["instance"])
        if action == "move_disks":
            return self._changes.moved[step["instance"]]
        if request is None or action not in _APPLY_POLICY:
            return record
        keys = {**record["keys"], **policy_of(request)}
        if action not in ("create", "rebuild") and "image" in record["keys"]:
            keys["image"] = record["keys"]["image"]
        sized = action in ("create", "resize") or (action == "rebuild" and step["instance"] not in self._resized)
        facts = cast(Facts, {**record["facts"], **{key: request[key] for key in MEASURED if sized and key in request}})
        state, owner = request.get("state", record["state"]), self._cluster.inventory
        waits = record["waits"] and state == "running"
        return {**record, "inventory": owner, "state": state, "waits": waits, "keys": keys, "facts": facts}

    def _with_updates(self, plan: Plan) -> Plan:
        """For what the planner does not see: the owner, the spec, a first image, and the groups' own keys."""
        cluster = self._cluster
        handled = {step["instance"] for step in steps_of(plan) if step["action"] != "migrate"}
        handled.update(entry["instance"] for entry in plan["unplaced"])
        groups = shared_rules.merged(cluster)[0]
        updates, blocked, self._described = [], [], {}
        for name in sorted(self._changes.asked.keys() & cluster.snapshot.instances.keys() - handled):
            record = self._changes.moved.get(name) or cluster.snapshot.instances[name]
            blocker = cluster.blockers.get(name)
            step = step_in_place("update", name, plan["assignments"].get(name, record["host"]))
            after, guest = self.record_after(step, record), cluster.guest_of(record)
            if blocker and blocker.kind == "missing":
                blocked.append(unplaced(name, blocker.message))
            elif guest and not blocker:
                content = marks.content(name, after, groups)
                if name in self._changes.moved:
                    updates += [step] * (after != record)
                elif _is_only_described(guest, record, after, content):
                    self._described[name] = after
                elif after != record or not marks.says(guest, content):
                    updates.append(step)
            elif (after["keys"], after["state"]) != (record["keys"], record["state"]):
                reason = blocker.message if blocker else view.why_out_of_reach(cluster, record["host"])
                blocked.append(unplaced(name, f"its new keys cannot be applied: {reason}"))
        over_quota = not plan["waves"] and any(one["reason"].startswith("Over the quota") for one in plan["unplaced"])
        all_waves = [*plan["waves"], updates] if updates and not over_quota else plan["waves"]
        return with_unplaced({**plan, "waves": all_waves}, blocked)


def _is_only_described(guest: Guest, record: InstanceRecord, after: InstanceRecord, content: MarkContent) -> bool:
    """A request for a guest as it is, such as export writes, takes no step. The ledger notes its spec and owner."""

    def without_spec(keys: Keys) -> Keys:
        return {key: value for key, value in keys.items() if key != "spec" or "hardware" not in guest}

    if not (mark := guest["mark"]):
        return False
    rules, owner = without_spec(after["keys"]), after["inventory"]
    recorded = {**record, "inventory": record["inventory"] or owner, "keys": without_spec(record["keys"])}
    marked = {**mark, "inventory": mark["inventory"] or owner, "instance": without_spec(mark["instance"])}
    return recorded == {**after, "keys": rules} and marked == {**marked, **content, "instance": rules}


def _with_resizes(plan: Plan, names: Collection[str]) -> Plan:
    """Only a resize changes devices. It takes the place of an update, and comes before a rebuild."""
    due = set(names) - {step["instance"] for step in steps_of(plan) if step["action"] == "resize"}

    def as_resize(step: PlannedStep, action: str) -> PlannedStep | None:
        return {**step, "action": "resize"} if step["action"] == action and step["instance"] in due else None

    all_waves = []
    for wave in plan["waves"]:
        before = [resize for step in wave if (resize := as_resize(step, "rebuild"))]
        all_waves += [*([before] if before else []), [as_resize(step, "update") or step for step in wave]]
    return {**plan, "waves": all_waves}


def _is_absent(request: Keys) -> bool:
    return request.get("state") == "absent"


def _check_against_ledger(cluster: Cluster, requests: dict[str, Keys]) -> None:
    shared_rules.check(cluster)
    shared_rules.check_group_quotas(cluster)
    recorded = cluster.snapshot.instances
    foreign = [
        name for name in requests if name in recorded and recorded[name]["inventory"] not in (None, cluster.inventory)
    ]
    if foreign:
        raise shared_rules.claimed_twice(cluster, foreign)


def _follow_renames(cluster: Cluster) -> None:
    """A guest is known by its UUID: renamed on its host and in the inventory, it is the same instance."""
    snapshot, requests = cluster.snapshot, cluster.declared.requests
    for old, record in list(snapshot.instances.items()):
        new = guest["name"] if (guest := cluster.guest_of(record)) else old
        free = new in requests and new not in snapshot.instances and old not in requests and old not in cluster.blockers
        if free and cluster.owns(record):
            snapshot.instances.put(new, record)
            snapshot.instances.put(old, None)
            cluster.progress.note(f"The instance that was called {old} is now called {new}.")


def _drop_missing(cluster: Cluster, requests: dict[str, Keys]) -> None:
    """To delete an instance that is on no host leaves only its record to remove."""
    missing = [name for name, blocker in cluster.blockers.items() if blocker.kind == "missing"]
    gone = [name for name in missing if _is_absent(requests.get(name, {})) and name in cluster.options.confirm]
    for name in gone:
        cluster.snapshot.drop_instance(name)
        cluster.progress.changed = True
        cluster.progress.note(f"{name} was on no host any more, so only its record goes.")
    if gone:
        reconcile.reconcile(cluster)


def _report_dropouts(cluster: Cluster) -> None:
    own = [name for name, record in cluster.snapshot.instances.items() if record["inventory"] == cluster.inventory]
    if dropped := [name for name in own if name not in cluster.declared.requests]:
        cluster.progress.note(
            f"No longer in the inventory, and left alone: {listed(dropped)}. To delete one, ask for it with"
            " state: absent; to stop managing it, run quorate.cluster.forget."
        )
