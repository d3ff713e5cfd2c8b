"""Keeps the cluster's own status and its history in the ledger.

Neither decides anything, so a damaged record is left out with a word, and the next job that writes replaces it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from ...clock import now
from ...state.shapes import check_of
from ...state.snapshot import Damage
from .. import history, own, shards
from ..formats import check_versions
from ..shapes import FleetKeys, HeadShard, HistoryEntry, JobReport, ListShard, OwnStatus, Shard, StoredEntry

if TYPE_CHECKING:
    from ....module_utils.ledger.ledger import Ledger
    from ....module_utils.ledger.records import Record
    from ....module_utils.tokens import Token

_NUMBER = re.compile(r"[0-9]{12}")


@dataclass(frozen=True)
class Recorded:
    """The two tables, as one read found them."""

    revision: int
    shards: dict[str, Shard]
    entries: dict[str, StoredEntry]
    damage: list[Damage]

    def status(self, fleet: FleetKeys | None = None) -> OwnStatus:
        """As the last job left it, or brought up to date with a fleet."""
        roster = shards.join(self.shards)
        if fleet is not None:
            roster = own.updated(roster, fleet, own.Outcome())
        return own.as_status(roster, shards.generation_of(self.shards))

    def history(self) -> list[HistoryEntry]:
        return history.newest_first(self.entries)

    def warnings(self) -> list[str]:
        fix = "The next job that acts, such as quorate.cluster.adopt, removes it."
        return [f"A damaged record is left out: {damage}. {fix}" for damage in self.damage]


def read_recorded(ledger: Ledger) -> Recorded:
    read = ledger.read("status", "history", tolerant=True)
    damage: list[Damage] = []
    for table, why_damaged in (("status", _fault_of_shard), ("history", _fault_of_entry)):
        records = read.tables[table]
        check_versions(table, records)
        for name in list(records):
            if fault := why_damaged(name, records[name]):
                damage.append(Damage(table, name, fault))
                del records[name]
    return Recorded(
        read.revision,
        cast("dict[str, Shard]", read.tables["status"]),
        cast("dict[str, StoredEntry]", read.tables["history"]),
        damage,
    )


def record_job(ledger: Ledger, token: Token, report: JobReport) -> list[Damage]:
    """Write only what the job changed. Returns the damaged records, which are gone now."""
    recorded = read_recorded(ledger)
    outcome = own.Outcome(
        job=report["job"],
        inventory=report["holder"].get("inventory") or "",
        time=now(),
        touched=frozenset(step["instance"] for step in report["done"]),
        reasons={entry["instance"]: entry["reason"] for entry in report["unplaced"]},
        pending=report["pending"],
    )
    roster = own.updated(shards.join(recorded.shards), report["fleet"], outcome)
    tables: dict[str, Mapping[str, Mapping[str, object] | None]] = {
        "history": history.changes(recorded.entries, history.entry_of(report, outcome.time)),
        "status": shards.changes(recorded.shards, roster, token["nonce"]),
    }
    changes = [(table, name, record) for table, records in tables.items() for name, record in records.items()]
    changes += [(table, name, None) for table, name, __ in recorded.damage if name not in tables[table]]
    if changes:
        ledger.write(token, changes)
    return recorded.damage


def _fault_of_shard(name: str, record: Record) -> str | None:
    if name != shards.HEAD:
        return check_of(ListShard)(record)
    return check_of(HeadShard)(record) or (None if _NUMBER.fullmatch(record["last"]) else "has a bad key last")


def _fault_of_entry(name: str, record: Record) -> str | None:
    return check_of(StoredEntry)(record) if _NUMBER.fullmatch(name) else "has a name that is no number"
