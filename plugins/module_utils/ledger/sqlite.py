"""A ledger in one SQLite file."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from .store import WAY_BACK, Change, LedgerError, Store, View, damaged, too_new

APPLICATION_ID = 0x51524154  # "QRAT"
SCHEMA_VERSION = 1
SMALLEST_DATABASE = 512
BUSY_SECONDS = 60

SCHEMA = (
    "CREATE TABLE records (shelf TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, revision INTEGER NOT NULL,"
    " written REAL, ttl INTEGER, PRIMARY KEY (shelf, name))",
    "CREATE TABLE counter (revision INTEGER NOT NULL)",
    "INSERT INTO counter VALUES (0)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
# abs() ends a record's life also when the clock was set far back.
SELECT = "SELECT shelf, name, text, revision FROM records WHERE (ttl IS NULL OR abs(? - written) < ttl)"

# Before Python 3.11, the words are all that tells SQLite's errors apart.
PROBLEMS = {
    "is full": "cannot grow: its disk is full; free some space there and run again",
    "disk I/O error": "cannot be written or read: its disk is full or failing; see to the disk and run again",
    "locked": "stays locked by another program; end that program and run again",
    "readonly": "is read-only; let this user write the file and its folder",
    "unable to open": "cannot be opened; let this user write the file and its folder, and see that the disk has room",
}


class SqliteStore(Store):
    """Uses the rollback journal, not WAL, so that a reader leaves no file behind and the ledger is one file."""

    def __init__(self, path: str) -> None:
        self.label = path
        self._path = Path(path).expanduser().absolute()

    def read(self, tables: Sequence[str] | None, keys: Sequence[tuple[str, str]]) -> View:
        if not self._exists():
            return View(0, {})
        with self._transaction(write=False) as database:
            if not self._has_schema(database):
                return View(0, {})
            queries: list[tuple[str, Sequence[str]]] = [(" AND shelf = ? AND name = ?", key) for key in keys]
            queries += [("", ())] if tables is None else [(" AND shelf = ?", (table,)) for table in tables]
            view = View(self._revision(database), {})
            for condition, values in queries:
                for table, name, text, revision in database.execute(SELECT + condition, (time.time(), *values)):
                    view.tables.setdefault(table, {})[name] = (text, revision)
            return view

    def commit(self, expect: Sequence[tuple[str, str, int]], changes: Sequence[Change]) -> int | None:
        if not self._exists():
            self._make_folder()
        with self._transaction(write=True) as database:
            if not self._has_schema(database):
                for statement in SCHEMA:
                    database.execute(statement)
            now = time.time()
            for table, name, expected in expect:
                row = database.execute(SELECT + " AND shelf = ? AND name = ?", (now, table, name)).fetchone()
                if (row[3] if row else 0) != expected:
                    return None
            revision = self._revision(database) + 1
            database.execute("UPDATE counter SET revision = ?", (revision,))
            for table, name, text, ttl in changes:
                if text is None:
                    database.execute("DELETE FROM records WHERE shelf = ? AND name = ?", (table, name))
                else:
                    row = (table, name, text, revision, now if ttl else None, ttl or None)
                    database.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", row)
            return revision

    def verify(self) -> None:
        with self._transaction(write=False) as database:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise damaged(self.label, verdict.splitlines()[-1])

    def _exists(self) -> bool:
        try:
            size = self._path.stat().st_size
        except FileNotFoundError:
            return False
        except OSError as error:
            raise LedgerError(self.label, f"cannot be opened ({error.strerror}); check its path") from None
        if not self._path.is_file():
            raise LedgerError(self.label, f"is not a file; name one, such as {self._path / 'ledger.db'}")
        # SQLite would take some of these for an empty database, and overwrite them.
        if 0 < size < SMALLEST_DATABASE:
            raise damaged(self.label, "it is too short to be a database")
        return True

    def _make_folder(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problem = f"cannot be made ({error.strerror}); make the folder {self._path.parent}, or choose another"
            raise LedgerError(self.label, problem) from None

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        # Even a reader opens for writing where it may: it has to roll back what a killed writer left.
        address = f"{self._path.as_uri()}?mode={'rwc' if write else 'rw'}"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = EXTRA")  # a commit also outlives a power cut
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield database
                database.execute("COMMIT")
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            for words, problem in PROBLEMS.items():
                if words in str(error):
                    raise LedgerError(self.label, problem) from None
            raise damaged(self.label, str(error)[:80]) from None

    def _has_schema(self, database: sqlite3.Connection) -> bool:
        (application,) = database.execute("PRAGMA application_id").fetchone()
        if application == APPLICATION_ID:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise too_new(self.label, version, SCHEMA_VERSION)
            return True
        if application or database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise LedgerError(self.label, f"is another program's database; choose another path, or {WAY_BACK}")
        return False

    def _revision(self, database: sqlite3.Connection) -> int:
        row = database.execute("SELECT revision FROM counter").fetchone()
        if row is None:
            raise damaged(self.label, "its revision is missing")
        return row[0]
