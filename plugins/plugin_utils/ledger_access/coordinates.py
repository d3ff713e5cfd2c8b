"""The ledger's table of network coordinates."""

from __future__ import annotations

from typing import Any

from ...module_utils.ledger.ledger import Ledger
from ..coordinates.records import listed, read_record

TABLE = "coordinates"


def stored_coordinates(ledger: Ledger | None) -> list[dict[str, Any]]:
    """In Consul's shape, by name. Empty if there is no ledger, or none are stored."""
    records = ledger.read(TABLE).tables[TABLE] if ledger else {}
    return listed(read_record(node, record) for node, record in records.items())
