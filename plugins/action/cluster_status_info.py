# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Documented in modules/cluster_status_info.py."""

from __future__ import annotations

from typing import Any

from ..module_utils import values
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.status.pointers import compile_query
from ..plugin_utils.status.reporting.recorder import read_recorded
from ..plugin_utils.status.reporting.statuses import read_status


class ActionModule(LedgerAction):
    OPTIONS = ("name", "query")

    def act(self) -> dict[str, Any]:
        options = self.options
        query = compile_query(values.text(options["query"], "query"), "query") if "query" in options else None
        with connect(self.settings) as ledger:
            if "name" in options:
                stored = read_status(ledger, values.name(options["name"], "name"))
                found = {"exists": stored.status is not None, **stored._asdict()}
            else:
                recorded = read_recorded(ledger)
                found = {"exists": bool(recorded.shards), "status": recorded.status(), "history": recorded.history()}
                found |= {"warnings": recorded.warnings()} if recorded.damage else {}
        return {"changed": False, **found, **({"result": query(found["status"])} if query else {})}
