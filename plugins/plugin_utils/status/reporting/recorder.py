"""Keeps the cluster's own status and its history in the ledger."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from .. import history, own, shards
from ..formats import check_versions

if TYPE_CHECKING:
    from ....module_utils.ledger.ledger import Ledger

Record = dict[str, Any]


@dataclass(frozen=True)
class Recorded:
    """The two tables, as one read found them."""

    revision: int
    shards: dict[str, Record]
    entries: dict[str, Record]

    def status(self, fleet: Record | None = None) -> Record:
        """As the last job left it, or brought up to date with a fleet."""
        roster = shards.join(self.shards)
        if fleet is not None:
            roster = own.updated(roster, fleet, own.Outcome())
        return own.as_status(roster, shards.generation_of(self.shards))

    def history(self) -> list[Record]:
        return history.newest_first(self.entries)


def read_recorded(ledger: Ledger) -> Recorded:
    snapshot = ledger.read("status", "history")
    for table, records in snapshot.tables.items():
        check_versions(table, records)
    return Recorded(snapshot.revision, snapshot.tables["status"], snapshot.tables["history"])


def record_job(ledger: Ledger, token: Record, report: Record) -> None:
    """Write only what the job changed. The report has the keys that are read here and in `history.entry_of`."""
    recorded = read_recorded(ledger)
    outcome = own.Outcome(
        job=report["job"],
        inventory=report["holder"].get("inventory") or "",
        touched=frozenset(step["instance"] for step in report["done"]),
        reasons={entry["instance"]: entry["reason"] for entry in report["unplaced"]},
        pending=report["pending"],
    )
    roster = own.updated(shards.join(recorded.shards), report["fleet"], outcome)
    tables = {
        "history": history.changes(recorded.entries, history.entry_of(report, now())),
        "status": shards.changes(recorded.shards, roster, token["nonce"]),
    }
    changes = [(table, name, record) for table, records in tables.items() for name, record in records.items()]
    if changes:
        ledger.write(token, changes)


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
