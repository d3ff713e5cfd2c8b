"""See modules/server_group.py."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils import values
from ..module_utils.errors import InputError
from ..plugin_utils.config import table
from ..plugin_utils.config.identity import inventory_names
from ..plugin_utils.fleet import canonical, schema
from ..plugin_utils.instances.server_groups import PATH, TABLES, Edit, GroupRequest, described
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import LEDGER_OPTIONS, connect
from ..plugin_utils.state.owners import own_name
from ..plugin_utils.state.records import InstanceRecord
from ..plugin_utils.state.snapshot import Snapshot
from ..plugin_utils.state.waiting import brief_lease, holder_of


class ActionModule(LedgerAction):
    OPTIONS = (*schema.GROUP, "id", "state")
    VARIABLE_OPTIONS = (*LEDGER_OPTIONS, "quotas", "enabled_policies", "lease_wait")

    def act(self) -> dict[str, Any]:
        names = inventory_names(self.settings)
        request, wait = self._request(names.name), table.LEASE_WAIT.read(self.settings)
        with connect(self.settings) as ledger:
            # A task that is refused, or has nothing to do, neither makes a ledger nor waits for a job.
            snapshot = Snapshot(ledger, TABLES).sound()
            request = replace(request, inventory=own_name(names, snapshot.tables))
            edit = request.edit(snapshot)
            if edit.changed and not self.check_mode:
                ledger.create()
                holder = holder_of(self.settings, PATH, request.inventory, os.getppid())
                with brief_lease(ledger, holder, wait, self.say) as token:
                    snapshot = Snapshot(ledger, TABLES).sound()
                    edit = request.edit(snapshot)
                    if edit.changed:
                        ledger.write(token, [("groups", edit.name, edit.after)])
        return self._result(edit, snapshot.instances)

    def _request(self, inventory: str) -> GroupRequest:
        options, settings = self.options, self.settings
        if "name" not in options and "id" not in options:
            raise InputError(PATH, "name is missing; add it")
        state = values.choice(options.get("state", "present"), f"{PATH}.state", ("present", "absent"))
        keys = {key: options[key] for key in schema.GROUP if key in options and key != "name"}
        return GroupRequest(
            name=values.name(options["name"], f"{PATH}.name") if "name" in options else None,
            id=values.text(options["id"], f"{PATH}.id") if "id" in options else None,
            keys=keys if state == "present" else None,
            inventory=inventory,
            declared=canonical.groups(table.GROUPS.read(settings), table.GROUPS.name),
            quotas=canonical.quotas(table.QUOTAS.read(settings), table.QUOTAS.name),
            enabled_policies=table.ENABLED_POLICIES.read(settings),
        )

    def _result(self, edit: Edit, instances: Mapping[str, InstanceRecord]) -> dict[str, Any]:
        group = described({edit.name: edit.after}, instances)[0] if edit.after else None
        if group and self.check_mode and not edit.before:
            group["id"] = None
        result: dict[str, Any] = {"changed": edit.changed, "server_group": group}
        if self.diff_mode:
            sides = {"before": edit.before, "after": edit.after}
            result["diff"] = {side: {edit.name: record["keys"]} if record else {} for side, record in sides.items()}
        if edit.before and not edit.after and (members := described({edit.name: edit.before}, instances)[0]["members"]):
            self.say(f"The group {edit.name} no longer binds its {len(members)} members; take it out of their groups.")
        return result
