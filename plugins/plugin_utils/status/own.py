"""The cluster's own status, in KubeDirector's shape: groups are its roles, and instances their members."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .compaction import compact_in_place
from .layout import Layout
from .rollup import roll_up

Record = dict[str, Any]

UNGROUPED = ""  # the id of the role of instances in no group; no group can have this name
MAX_REASON = 1000

_REASON = ("schedulingErrorMessage", "schedulingJob", "schedulingInventory")
_CONTAINER_ON_HOST = {"unknown": "unknown", "down": "absent"}
_LAYOUT = Layout()


@dataclass(frozen=True)
class Roster:
    """The status with each role and member once, by name. A member lists its `groups`."""

    roles: dict[str, Record] = field(default_factory=dict)
    members: dict[str, Record] = field(default_factory=dict)
    last_node_id: int = 0


@dataclass(frozen=True)
class Outcome:
    """What a job found out about instances, beyond where they are."""

    job: str = ""
    inventory: str = ""
    touched: frozenset[str] = frozenset()
    reasons: Mapping[str, str] = field(default_factory=dict)
    pending: Mapping[str, Record] = field(default_factory=dict)

    def supersedes(self, member: Record) -> bool:
        """`place` judges all that its inventory asks for, so what it said last time has lapsed."""
        detail = member["stateDetail"]
        again = self.job == "place" == detail.get("schedulingJob") and self.inventory == detail["schedulingInventory"]
        return again or member["pod"] in self.touched


def updated(before: Roster, fleet: Record, outcome: Outcome) -> Roster:
    """Bring the members up to date with a plain fleet, mark what is gone, and compact. `before` is not changed."""
    members = _current_members(before, fleet, outcome)
    roles = _current_roles(fleet, members.values())
    last_node_id = before.last_node_id
    for name in sorted(name for name, member in members.items() if member["nodeID"] is None):
        members[name]["nodeID"] = last_node_id = last_node_id + 1
    gone_roles = [{**role, "statefulSet": ""} for name, role in before.roles.items() if name not in roles]
    gone_members = [{**member, "pod": ""} for name, member in before.members.items() if name not in members]
    everyone: Record = {"statefulSet": "all", "members": [*members.values(), *gone_members]}
    marked = {"roles": [everyone, *roles.values(), *gone_roles]}
    compact_in_place(marked, _LAYOUT)
    return Roster(
        {role["id"]: role for role in marked["roles"][1:]},
        {member["pod"]: member for member in everyone["members"]},
        last_node_id,
    )


def as_status(roster: Roster, generation: str | None) -> Record:
    """Roles by name, and their members in the order in which they came."""
    roles = {name: {**role, "members": []} for name, role in sorted(roster.roles.items())}
    for member in sorted(roster.members.values(), key=lambda member: member["nodeID"]):
        for name in member["groups"] or (UNGROUPED,):
            if name not in roles:  # the job that wrote the member was killed before it wrote the role
                roles[name] = {**_role(name), "members": []}
            roles[name]["members"].append(member)
    status = {"generationUID": generation, "lastNodeID": roster.last_node_id, "roles": list(roles.values())}
    flags = roll_up(status, _LAYOUT)
    return {"state": "updating" if flags["membershipChanging"] else "configured", "memberStateRollup": flags, **status}


def last_refusals(status: Record) -> list[Record]:
    """In the shape of a plan's `unplaced`."""
    details = {member["pod"]: member["stateDetail"] for role in status["roles"] for member in role["members"]}
    return [
        {"instance": name, "reason": f"{detail['schedulingErrorMessage']} ({detail['schedulingJob']})"}
        for name, detail in sorted(details.items())
        if "schedulingErrorMessage" in detail
    ]


def by_name(listed: Any) -> dict[str, Record]:
    """A list of a plain fleet, which may also be a mapping by name."""
    return listed if isinstance(listed, dict) else {entry["name"]: entry for entry in listed or ()}


def _current_members(before: Roster, fleet: Record, outcome: Outcome) -> dict[str, Record]:
    host_states = {name: host.get("state") for name, host in by_name(fleet["hosts"]).items()}
    members = {
        name: member
        for name, member in before.members.items()
        if member["host"] is None and not outcome.supersedes(member)
    }

    def enter(name: str, keys: Record, state: str, container: str) -> None:
        earlier = before.members.get(name)
        members[name] = {
            "pod": name,
            "nodeID": earlier and earlier["nodeID"],
            "state": state,
            "host": keys.get("host"),
            "groups": sorted(keys.get("groups") or ()),
            "stateDetail": {"lastKnownContainerState": container, **_last_reason(name, earlier, outcome)},
        }

    leaving = {name for name, request in outcome.pending.items() if request.get("state") == "absent"}
    for name in outcome.pending.keys() - leaving:
        enter(name, {"groups": outcome.pending[name].get("groups")}, "create pending", "absent")
    leaving.update(
        name
        for name, member in before.members.items()
        if member["state"] == "delete pending" and not outcome.supersedes(member)
    )
    for name, instance in by_name(fleet.get("instances")).items():
        seen = "terminated" if instance.get("state") == "stopped" else "running"
        container = _CONTAINER_ON_HOST.get(host_states.get(instance["host"]) or "up", seen)
        enter(name, instance, "delete pending" if name in leaving else "configured", container)
    return members


def _last_reason(name: str, earlier: Record | None, outcome: Outcome) -> Record:
    if name in outcome.reasons or name in outcome.pending:
        reason = outcome.reasons.get(name, "The job ended before its turn came")[:MAX_REASON]
        return dict(zip(_REASON, (reason, outcome.job, outcome.inventory), strict=True))
    if earlier is None or _REASON[0] not in earlier["stateDetail"] or outcome.supersedes(earlier):
        return {}
    return {key: earlier["stateDetail"][key] for key in _REASON}


def _current_roles(fleet: Record, members: Iterable[Record]) -> dict[str, Record]:
    named = {name for member in members for name in member["groups"] or (UNGROUPED,)}
    roles = {name: _role(name) for name in named}
    for name, group in by_name(fleet.get("groups")).items():
        roles[name] = {**_role(name), "policy": group.get("policy"), "scope": group.get("scope", "host")}
    return roles


def _role(name: str) -> Record:
    return {"id": name, "statefulSet": name or "ungrouped"}
