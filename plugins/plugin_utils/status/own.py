"""The cluster's own status, in KubeDirector's shape: groups are its roles, and instances their members."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..fleet import Keys
from ..words import moment
from .compaction import compact_in_place
from .layout import Layout
from .rollup import roll_up
from .shapes import FleetKeys, Member, OwnStatus, Refused, Role, StateDetail

UNGROUPED = ""  # the id of the role of instances in no group; no group can have this name
MAX_REASON = 1000

_NO_ID = 0  # of a member that is new; ids count from 1
_CONTAINER_ON_HOST = {"unknown": "unknown", "down": "absent"}
_LAYOUT = Layout()


@dataclass(frozen=True)
class Roster:
    """The status with each role and member once, by name. A member lists its `groups`."""

    roles: dict[str, Role] = field(default_factory=dict)
    members: dict[str, Member] = field(default_factory=dict)
    last_node_id: int = 0


@dataclass(frozen=True)
class Outcome:
    """What a job found out about instances, beyond where they are."""

    job: str = ""
    inventory: str = ""
    time: str = ""
    touched: frozenset[str] = frozenset()
    reasons: Mapping[str, str] = field(default_factory=dict)
    pending: Mapping[str, Keys] = field(default_factory=dict)

    def supersedes(self, member: Member) -> bool:
        """`place` judges all that its inventory asks for, so what it said last time has lapsed."""
        detail = member["stateDetail"]
        refused_by = detail.get("schedulingJob"), detail.get("schedulingInventory")
        again = self.job == "place" and refused_by == (self.job, self.inventory)
        return again or member["pod"] in self.touched


def updated(before: Roster, fleet: FleetKeys, outcome: Outcome) -> Roster:
    """Bring the members up to date with a plain fleet, mark what is gone, and compact. `before` is not changed."""
    members = _current_members(before, fleet, outcome)
    roles = _current_roles(fleet, members.values())
    last_node_id = before.last_node_id
    for name in sorted(name for name, member in members.items() if member["nodeID"] == _NO_ID):
        members[name]["nodeID"] = last_node_id = last_node_id + 1
    gone_roles: list[Role] = [{**role, "statefulSet": ""} for name, role in before.roles.items() if name not in roles]
    gone_members: list[Member] = [
        {**member, "pod": ""} for name, member in before.members.items() if name not in members
    ]
    everyone: Role = {"id": "", "statefulSet": "all", "members": [*members.values(), *gone_members]}
    marked = {"roles": [everyone, *roles.values(), *gone_roles]}
    compact_in_place(marked, _LAYOUT)
    return Roster(
        {role["id"]: role for role in marked["roles"][1:]},
        {member["pod"]: member for member in everyone["members"]},
        last_node_id,
    )


def as_status(roster: Roster, generation: str | None) -> OwnStatus:
    """Roles by name, and their members in the order in which they came."""
    roles: dict[str, Role] = {name: {**role, "members": []} for name, role in sorted(roster.roles.items())}
    for member in sorted(roster.members.values(), key=lambda member: member["nodeID"]):
        for name in member["groups"] or (UNGROUPED,):
            if name not in roles:  # the job that wrote the member was killed before it wrote the role
                roles[name] = {**_role(name), "members": []}
            roles[name]["members"].append(member)
    flags = roll_up({"roles": list(roles.values())}, _LAYOUT)
    return {
        "state": "updating" if flags["membershipChanging"] else "configured",
        "memberStateRollup": flags,
        "generationUID": generation,
        "lastNodeID": roster.last_node_id,
        "roles": list(roles.values()),
    }


def last_refusals(status: OwnStatus) -> list[Refused]:
    """In the shape of a plan's `unplaced`."""
    details = {member["pod"]: member["stateDetail"] for role in status["roles"] for member in role["members"]}
    return [
        {"instance": name, "reason": f"{detail['schedulingErrorMessage']} ({_job_and_date(detail)})"}
        for name, detail in sorted(details.items())
        if "schedulingErrorMessage" in detail
    ]


def _job_and_date(detail: StateDetail) -> str:
    time = detail.get("schedulingTime")
    return f"{detail.get('schedulingJob', 'a job')}, {moment(time) if time else 'date not recorded'}"


def by_name(listed: Any) -> dict[str, Keys]:
    """A list of a plain fleet, which may also be a mapping by name."""
    return listed if isinstance(listed, dict) else {entry["name"]: entry for entry in listed or ()}


def _current_members(before: Roster, fleet: FleetKeys, outcome: Outcome) -> dict[str, Member]:
    host_states = {name: host.get("state") for name, host in by_name(fleet["hosts"]).items()}
    members = {
        name: member
        for name, member in before.members.items()
        if member["host"] is None and not outcome.supersedes(member)
    }

    def enter(name: str, keys: Keys, state: str, container: str) -> None:
        earlier = before.members.get(name)
        members[name] = {
            "pod": name,
            "nodeID": earlier["nodeID"] if earlier else _NO_ID,
            "state": state,
            "host": keys.get("host"),
            "groups": sorted(keys.get("groups") or ()),
            "stateDetail": {**_last_reason(name, earlier, outcome), "lastKnownContainerState": container},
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


def _last_reason(name: str, earlier: Member | None, outcome: Outcome) -> StateDetail:
    if name in outcome.reasons or name in outcome.pending:
        reason = outcome.reasons.get(name, "The job ended before its turn came")[:MAX_REASON]
        return {
            "schedulingErrorMessage": reason,
            "schedulingJob": outcome.job,
            "schedulingInventory": outcome.inventory,
            "schedulingTime": outcome.time,
        }
    if earlier is None or "schedulingErrorMessage" not in earlier["stateDetail"] or outcome.supersedes(earlier):
        return {}
    return earlier["stateDetail"]


def _current_roles(fleet: FleetKeys, members: Iterable[Member]) -> dict[str, Role]:
    named = {name for member in members for name in member["groups"] or (UNGROUPED,)}
    roles = {name: _role(name) for name in named}
    for name, group in by_name(fleet.get("groups")).items():
        roles[name] = {**_role(name), "policy": group.get("policy"), "scope": group.get("scope", "host")}
    return roles


def _role(name: str) -> Role:
    return {"id": name, "statefulSet": name or "ungrouped"}
