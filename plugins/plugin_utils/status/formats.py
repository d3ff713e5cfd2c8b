"""The version that each record of the tables `status`, `history` and `statuses` carries."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils.errors import Refusal

VERSION = 1


def check_versions(table: str, records: Mapping[str, Mapping[str, object]]) -> None:
    """Refuses a newer format. A record that names none is damaged, which is for its reader to say."""
    for name, record in records.items():
        if isinstance(version := record.get("version"), int) and version > VERSION:
            raise Refusal(
                f"The record {name} in the ledger's table {table} has format {version}, "
                f"and this release reads only {VERSION}; upgrade the collection quorate.cluster."
            )
