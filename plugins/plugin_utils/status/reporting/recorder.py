"""Keeps the cluster's own status and its history in the ledger."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from ...clock import now
from .. import history, own, shards
from ..formats import check_versions
from ..shapes import FleetKeys, HistoryEntry, JobReport, OwnStatus, Shard, StoredEntry

if TYPE_CHECKING:
    from ....module_utils.ledger.ledger import Ledger
    from ....module_utils.tokens import Token


@dataclass(frozen=True)
class Recorded:
    """The two tables, as one read found them."""

    revision: int
    shards: dict[str, Shard]
    entries: dict[str, StoredEntry]

    def status(self, fleet: FleetKeys | None = None) -> OwnStatus:
        """As the last job left it, or brought up to date with a fleet."""
        roster = shards.join(self.shards)
        if fleet is not None:
            roster = own.updated(roster, fleet, own.Outcome())
        return own.as_status(roster, shards.generation_of(self.shards))

    def history(self) -> list[HistoryEntry]:
        return history.newest_first(self.entries)


def read_recorded(ledger: Ledger) -> Recorded:
    snapshot = ledger.read("status", "history")
    for table, records in snapshot.tables.items():
        check_versions(table, records)
    return Recorded(
        snapshot.revision,
        cast("dict[str, Shard]", snapshot.tables["status"]),
        cast("dict[str, StoredEntry]", snapshot.tables["history"]),
    )


def record_job(ledger: Ledger, token: Token, report: JobReport) -> None:
    """Write only what the job changed."""
    recorded = read_recorded(ledger)
    outcome = own.Outcome(
        job=report["job"],
        inventory=str(report["holder"].get("inventory") or ""),
        touched=frozenset(step["instance"] for step in report["done"]),
        reasons={entry["instance"]: entry["reason"] for entry in report["unplaced"]},
        pending=report["pending"],
    )
    roster = own.updated(shards.join(recorded.shards), report["fleet"], outcome)
    tables: dict[str, Mapping[str, Mapping[str, object] | None]] = {
        "history": history.changes(recorded.entries, history.entry_of(report, now())),
        "status": shards.changes(recorded.shards, roster, token["nonce"]),
    }
    changes = [
        (table, name, None if record is None else dict(record))
        for table, records in tables.items()
        for name, record in records.items()
    ]
    if changes:
        ledger.write(token, changes)
