"""See modules/server_group_info.py."""

from __future__ import annotations

from typing import Any

from ..module_utils import values
from ..module_utils.errors import InputError
from ..plugin_utils.instances.server_groups import described, matching
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.state.snapshot import Snapshot

PATH = "server_group_info"


class ActionModule(LedgerAction):
    OPTIONS = ("name", "id", "project", "all_projects")

    def act(self) -> dict[str, Any]:
        name, group_id, project = (
            values.name(self.options[key], f"{PATH}.{key}") if key in self.options else None
            for key in ("name", "id", "project")
        )
        all_projects = values.flag(self.options.get("all_projects", False), f"{PATH}.all_projects")
        if all_projects and project:
            raise InputError(PATH, "project and all_projects contradict each other; keep one")
        if not (all_projects or name or group_id or project):
            project = "default"
        with connect(self.settings) as ledger:
            snapshot = Snapshot(ledger, ("groups", "instances")).sound()
        groups = described(matching(snapshot.groups, name, group_id), snapshot.instances)
        return {"changed": False, "server_groups": [group for group in groups if project in (None, group["project"])]}
