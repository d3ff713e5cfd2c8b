"""Server groups in the ledger: how they are shown, and which changes are allowed. Nothing here reads or writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError, Refusal
from ...module_utils.host.protocol import GroupRecord, Keys
from ..fleet import canonical, schema
from ..state.records import InstanceRecord, group_record
from ..state.snapshot import Snapshot

TABLES = ("groups", "instances", "quotas")
KEYS = ("policy", "scope", "project", "max_per_scope", "max_moving", "max_unavailable")
# These decided where the members are, and whose quota they use.
FIXED = KEYS[:4]
PATH = "server_group"


def described(groups: Mapping[str, GroupRecord], instances: Mapping[str, InstanceRecord]) -> list[Keys]:
    members: dict[str, list[str]] = {}
    for name, instance in sorted(instances.items()):
        for group in instance["keys"].get("groups", ()):
            members.setdefault(group, []).append(name)
    return [
        {"id": record["id"], "name": name, "inventory": record["inventory"], "members": members.get(name, [])}
        | {key: record["keys"].get(key) for key in KEYS}
        for name, record in sorted(groups.items())
    ]


def matching(groups: Mapping[str, GroupRecord], name: str | None, group_id: str | None) -> dict[str, GroupRecord]:
    return {
        found: record
        for found, record in groups.items()
        if name in (None, found) and (group_id is None or group_id.lower() == record["id"])
    }


@dataclass(frozen=True)
class Edit:
    name: str
    before: GroupRecord | None
    after: GroupRecord | None

    @property
    def changed(self) -> bool:
        return self.before != self.after


@dataclass(frozen=True)
class GroupRequest:
    """What a task asks for, with what its inventory says."""

    name: str | None
    id: str | None
    keys: Keys | None  # as typed; None deletes
    inventory: str
    declared: Mapping[str, Keys]
    quotas: Mapping[str, Keys]
    enabled_policies: Any

    def edit(self, snapshot: Snapshot) -> Edit:
        name, before = next(iter(matching(snapshot.groups, self.name, self.id).items()), (self.name or "", None))
        if self.keys is None:
            if before:
                self._check_owner(name, before)
            return Edit(name, before, None)
        if before is None and self.id:
            named = f" and the name {values.shown(name)}" if name else ""
            raise InputError(f"{PATH}.id", f"no group has the id {values.shown(self.id)}{named}; leave the id out")
        given = schema.record(self.keys, f"{PATH}[{name}]", schema.GROUP)
        given = {key: value for key, value in given.items() if value is not None}
        return Edit(name, before, self._changed(name, given, before) if before else self._new(name, given, snapshot))

    def _new(self, name: str, given: Keys, snapshot: Snapshot) -> GroupRecord:
        keys = canonical.groups([{"name": name, **given}], PATH, self.enabled_policies)[name]
        if self.declared.get(name, keys) != keys:
            raise Refusal(f"The group {name} is declared otherwise in quorate_groups; change it there")
        self._check_quota(name, keys["project"], snapshot)
        return group_record(keys, None)

    def _changed(self, name: str, given: Keys, before: GroupRecord) -> GroupRecord:
        earlier = before["keys"]
        for key in FIXED:
            if key in given and key in earlier and given[key] != earlier[key]:
                self._check_owner(name, before)
                raise Refusal(
                    f"The group {name} exists with {key} {earlier[key]}, which cannot be changed to {given[key]}; "
                    "delete the group and create it again, or choose another name"
                )
        keys = canonical.groups([{"name": name, **earlier, **given}], PATH)[name]
        if keys != earlier:
            self._check_owner(name, before)
        return before | {"keys": keys}

    def _check_owner(self, name: str, record: GroupRecord) -> None:
        if name in self.declared:
            raise Refusal(f"The group {name} is declared in quorate_groups; change or remove it there first")
        if record["inventory"] not in (None, self.inventory):
            raise Refusal(
                f"The group {name} belongs to the inventory {record['inventory']}, not to {self.inventory}; "
                "change or delete it from there"
            )

    def _check_quota(self, name: str, project: str, snapshot: Snapshot) -> None:
        quotas = [self.quotas.get(project, {})]
        recorded = snapshot.quotas.get(project)
        if recorded and (recorded["inventory"] != self.inventory or project not in self.quotas):
            quotas.append(recorded["keys"])
        groups = {**{other: record["keys"] for other, record in snapshot.groups.items()}, **self.declared}
        used = sum(keys["project"] == project for other, keys in groups.items() if other != name)
        for limit in (quota.get("groups", -1) for quota in quotas):
            if 0 <= limit <= used:
                raise Refusal(
                    f"Quota exceeded: the project {project} may have {limit} groups, and has {used}; "
                    f"delete one, or raise quorate_quotas.{project}.groups"
                )
