"""See modules/ledger_info.py."""

from __future__ import annotations

from typing import Any

from ..module_utils import values
from ..module_utils.ledger.records import FORMAT
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect, locate

TABLES = (
    "hosts",
    "instances",
    "groups",
    "quotas",
    "steps",
    "definitions",
    "runs",
    "status",
    "statuses",
    "history",
    "coordinates",
    "load",
)
COUNTED = TABLES[:5]


class ActionModule(LedgerAction):
    OPTIONS = ("tables",)

    def act(self) -> dict[str, Any]:
        path = "ledger_info.tables"
        asked = [values.choice(name, path, TABLES) for name in values.entries(self.options.get("tables"), path)]
        location = locate(self.settings)
        with connect(self.settings) as ledger:
            identity, lease = ledger.identity(), ledger.lease()
            snapshot = ledger.read(*dict.fromkeys([*COUNTED, *asked]))
        return {
            "changed": False,
            "exists": identity is not None,
            "location": str(location),
            "store": location.kind,
            "cluster": location.cluster,
            "id": identity and identity.id,
            "format": identity and FORMAT,
            "token": identity and identity.counter,
            "revision": snapshot.revision,
            "lease": lease and {"token": lease.token["number"], "holder": lease.holder, "expired": lease.expired},
            "counts": {table: len(snapshot.tables[table]) for table in COUNTED},
            "open_steps": sorted(snapshot.tables["steps"]),
            "tables": {table: snapshot.tables[table] for table in asked},
        }
