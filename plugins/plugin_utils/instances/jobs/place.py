"""Brings instances to what the inventory asks."""

from __future__ import annotations

from ....module_utils.errors import InputError
from ...config.variables import Variables
from ...planning import api
from ...state.records import MEASURED, Record, policy_of
from ...words import listed
from .. import shared_rules
from ..cluster import Run, Stage
from ..execute import marks
from ..observe import reconcile, view
from ..progress import step_in_place, unplaced, with_unplaced
from . import changes
from .base import Job, known

_APPLY_POLICY = ("create", "resize", "rebuild", "start", "stop", "update")


class Place(Job):
    name = "place"
    declares = True

    def __init__(self, variables: Variables) -> None:
        self._wishes = changes.Wishes()
        self._resized: set[str] = set()

    def check_input(self, run: Run) -> None:
        known(run.options.target, "quorate_target", "instance in the inventory called", run.declared.requests)

    def stages(self) -> list[Stage]:
        return [*super().stages(), _drop_emptied_groups]

    def plan(self, run: Run) -> Record:
        _follow_renames(run)
        requests = _targeted(run)
        _check_against_ledger(run, requests)
        _drop_missing(run, requests)
        self._wishes = changes.gather(run, requests, run.pools)
        try:
            plan = api.plan_placement(view.for_planning(run), self._wishes.changes, **run.options.planner)
        except InputError as error:
            raise InputError(error.place.replace("requests", "quorate_instances", 1), error.problem) from None
        self._resized = {step["instance"] for wave in plan["waves"] for step in wave if step["action"] == "resize"}
        _report_dropouts(run)
        return self._with_updates(run, with_unplaced(plan, self._wishes.refused))

    def accept(self, run: Run) -> None:
        if self.accepting_changes(run):
            shared_rules.record(run)

    def accepting_changes(self, run: Run) -> bool:
        """A batch of which nothing can be done leaves no record, even if a partial result is allowed."""
        plan = run.progress.plan
        return bool(plan and (plan["complete"] or plan["waves"])) and not shared_rules.are_recorded(run)

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        action, request = step["action"], self._wishes.asked.get(step["instance"])
        if request is None or action not in _APPLY_POLICY:
            return super().record_after(run, step, record)
        keys = {**record["keys"], **policy_of(request)}
        if action not in ("create", "rebuild") and "image" in record["keys"]:
            keys["image"] = record["keys"]["image"]
        sized = action in ("create", "resize") or (action == "rebuild" and step["instance"] not in self._resized)
        facts = {**record["facts"], **{key: request[key] for key in MEASURED if sized and key in request}}
        state = request.get("state", record["state"])
        waits = record["waits"] and state == "running"
        return {**record, "inventory": run.inventory, "state": state, "waits": waits, "keys": keys, "facts": facts}

    def pending(self, run: Run) -> dict[str, Record]:
        exists = run.books.instances.__contains__
        return {name: asked for name, asked in _targeted(run).items() if exists(name) == _is_absent(asked)}

    def requests(self) -> dict[str, Record]:
        return self._wishes.changes

    def _with_updates(self, run: Run, plan: Record) -> Record:
        """For what the planner does not see: the owner, the spec, a first image, and the groups' own keys."""
        handled = {step["instance"] for wave in plan["waves"] for step in wave if step["action"] != "migrate"}
        handled.update(entry["instance"] for entry in plan["unplaced"])
        groups = shared_rules.merged(run)[0]
        updates, blocked = [], []
        for name in sorted(self._wishes.asked.keys() & run.books.instances.keys() - handled):
            record = run.books.instances[name]
            step = step_in_place("update", name, plan["assignments"].get(name, record["host"]))
            after, guest = self.record_after(run, step, record), run.guest(record["host"], record["uuid"])
            trouble = run.troubles.get(name)
            if trouble and trouble.kind == "missing":
                blocked.append(unplaced(name, trouble.message))
            elif guest and not trouble:
                if after != record or not marks.says(guest, marks.content(name, after, groups)):
                    updates.append(step)
            elif (after["keys"], after["state"]) != (record["keys"], record["state"]):
                reason = trouble.message if trouble else f"its host {record['host']} does not answer"
                blocked.append(unplaced(name, f"its new keys cannot be applied: {reason}"))
        over_quota = not plan["waves"] and any(one["reason"].startswith("Over the quota") for one in plan["unplaced"])
        waves = [*plan["waves"], updates] if updates and not over_quota else plan["waves"]
        return with_unplaced({**plan, "waves": waves}, blocked)


def _targeted(run: Run) -> dict[str, Record]:
    return {name: run.declared.requests[name] for name in run.options.target or run.declared.requests}


def _drop_emptied_groups(run: Run) -> None:
    """A group that has left the inventory goes with its last member, and not in the next run."""
    if run.progress.done:
        shared_rules.record(run)


def _is_absent(request: Record) -> bool:
    return request.get("state") == "absent"


def _check_against_ledger(run: Run, requests: dict[str, Record]) -> None:
    shared_rules.check(run)
    shared_rules.check_group_quotas(run)
    recorded = run.books.instances
    foreign = [
        name for name in requests if name in recorded and recorded[name]["inventory"] not in (None, run.inventory)
    ]
    if foreign:
        raise shared_rules.claimed_twice(run, foreign)


def _follow_renames(run: Run) -> None:
    """A guest is known by its UUID: renamed on its host and in the inventory, it is the same instance."""
    books, requests = run.books, run.declared.requests
    for old, record in list(books.instances.items()):
        new = (run.guest(record["host"], record["uuid"]) or {"name": old})["name"]
        free = new in requests and new not in books.instances and old not in requests and old not in run.troubles
        if free and run.owns(record):
            books.put("instances", new, record)
            books.put("instances", old, None)
            run.progress.note(f"The instance that was called {old} is now called {new}.")


def _drop_missing(run: Run, requests: dict[str, Record]) -> None:
    """To delete an instance that is on no host leaves only its record to remove."""
    missing = [name for name, trouble in run.troubles.items() if trouble.kind == "missing"]
    gone = [name for name in missing if _is_absent(requests.get(name, {})) and name in run.options.confirm]
    for name in gone:
        run.books.drop_instance(name)
        run.progress.changed = True
        run.progress.note(f"{name} was on no host any more, so only its record goes.")
    if gone:
        reconcile.reconcile(run)


def _report_dropouts(run: Run) -> None:
    own = [name for name, record in run.books.instances.items() if record["inventory"] == run.inventory]
    if dropped := [name for name in own if name not in run.declared.requests]:
        run.progress.note(
            f"No longer in the inventory, and left alone: {listed(dropped)}. To delete one, ask for it with"
            " state: absent; to stop managing it, run quorate.cluster.forget."
        )
