# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Documented in modules/cluster_status.py."""

from __future__ import annotations

import copy
from typing import Any

from ..module_utils import values
from ..module_utils.errors import InputError
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.status.compaction import compact_in_place
from ..plugin_utils.status.layout import KUBEDIRECTOR, Layout
from ..plugin_utils.status.reporting.statuses import Status, write_status
from ..plugin_utils.status.rollup import roll_up


class ActionModule(LedgerAction):
    OPTIONS = ("name", "status", "state", "revision", "force", "done_roles", "done_members", "rollup", *KUBEDIRECTOR)

    def act(self) -> dict[str, Any]:
        if "name" not in self.options:
            raise InputError("cluster_status", "name is missing; add the name to keep this status under")
        name = values.name(self.options["name"], "name")
        absent = values.choice(self.options.get("state", "present"), "state", ("present", "absent")) == "absent"
        edit = (lambda stored: None) if absent else self._compacted
        with connect(self.settings) as ledger:
            replaces = absent or "status" in self.options
            before, after = write_status(ledger, name, edit, self._read_at(absent), self.check_mode, replaces)
        result = {"changed": after is not before, **after._asdict()}
        if self.diff_mode:
            result["diff"] = {"before": before.status or {}, "after": after.status or {}}
        return result

    def _read_at(self, absent: bool) -> int | None:
        """A whole status that names no revision may only be the first."""
        if values.flag(self.options.get("force", False), "force"):
            return None
        if "revision" in self.options:
            return values.whole(self.options["revision"], "revision")
        return 0 if "status" in self.options and not absent else None

    def _compacted(self, stored: Status | None) -> Status:
        options = self.options
        document = copy.deepcopy(options.get("status", stored))
        if document is None:
            raise InputError("status", f"is missing, and none is stored as {values.shown(options['name'])}; give one")
        layout = Layout(**{key: options.get(key) for key in KUBEDIRECTOR})
        roles, members = (
            {values.text(entry, key) for entry in values.entries(options.get(key), key)}
            for key in ("done_roles", "done_members")
        )
        compact_in_place(document, layout, roles, members)
        if values.flag(options.get("rollup", False), "rollup"):
            layout.status_in(document)["memberStateRollup"] = roll_up(document, layout)
        return document
