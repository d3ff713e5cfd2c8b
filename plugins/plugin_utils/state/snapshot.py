"""A run's copy of the ledger's tables, with the changes that are still to be written."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils.ledger.ledger import Ledger
from ...module_utils.ledger.records import Token
from .records import FLEET_TABLES, Record

TABLES = (*FLEET_TABLES, "steps", "runs")


class Books:
    """Records are replaced through `put`, never edited in place."""

    def __init__(self, ledger: Ledger | None = None) -> None:
        self.tables: dict[str, dict[str, Record]] = ledger.read(*TABLES).tables if ledger else {t: {} for t in TABLES}
        self.hosts, self.instances = self.tables["hosts"], self.tables["instances"]
        self.groups, self.quotas = self.tables["groups"], self.tables["quotas"]
        self.steps, self.runs = self.tables["steps"], self.tables["runs"]
        self._unwritten: dict[tuple[str, str], Record | None] = {}

    def put(self, table: str, name: str, record: Record | None) -> bool:
        """None deletes. Returns whether that is a change."""
        records = self.tables[table]
        if records.get(name) == record:
            return False
        if record is None:
            del records[name]
        else:
            records[name] = record
        self._note(table, name, record)
        return True

    def amend(self, table: str, name: str, **changes: object) -> bool:
        return self.put(table, name, {**self.tables[table][name], **changes})

    def keep_definition(self, uuid: str, text: str | None) -> None:
        """Definitions are large, so they are written, and read only when a step needs one."""
        self._note("definitions", uuid, None if text is None else {"text": text})

    def definitions(self, ledger: Ledger, uuids: Iterable[str]) -> dict[str, str]:
        wanted = sorted(set(uuids))
        found: dict[str, Record | None] = dict(ledger.get("definitions", wanted)) if wanted else {}
        found.update({uuid: self._unwritten.get(("definitions", uuid), found.get(uuid)) for uuid in wanted})
        return {uuid: record["text"] for uuid, record in found.items() if record}

    def drop_instance(self, name: str) -> None:
        uuid = self.instances[name]["uuid"]
        self.put("instances", name, None)
        self.keep_definition(uuid, None)

    def write(self, ledger: Ledger, token: Token) -> None:
        """Renews the lease too. A large write may be cut short, so a step closes only after what it changed."""
        changes = [(table, name, record) for (table, name), record in self._unwritten.items()]
        ledger.write(token, sorted(changes, key=lambda change: change[0] == "steps" and change[2] is None))
        self._unwritten.clear()

    def _note(self, table: str, name: str, record: Record | None) -> None:
        self._unwritten.pop((table, name), None)
        self._unwritten[table, name] = record
