"""See modules/fleet_info.py."""

from __future__ import annotations

from typing import Any

from ..module_utils.ledger.store import missing
from ..plugin_utils.config import table
from ..plugin_utils.coordinates.measuring.table import stored_coordinates
from ..plugin_utils.fleet.records import flavors
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.state.records import FLEET_TABLES
from ..plugin_utils.state.snapshot import Snapshot


class ActionModule(LedgerAction):
    def act(self) -> dict[str, Any]:
        sizes = flavors(table.FLAVORS.read(self.settings), table.FLAVORS.name)
        with connect(self.settings) as ledger:
            if ledger.identity() is None:
                raise missing(ledger.label)
            snapshot = Snapshot(ledger, FLEET_TABLES).sound()
            fleet = {**snapshot.fleet(), "flavors": sizes, "coordinates": stored_coordinates(ledger)}
        return {"changed": False, "fleet": fleet, "revision": snapshot.revision}
