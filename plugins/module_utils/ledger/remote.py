"""The far end of a ledger over SSH: one call to the SQLite store on this host."""

from __future__ import annotations

import json
from typing import Any

from .sqlite import SqliteStore
from .store import LedgerError

# A login script may print too.
MARKER = "QUORATE-LEDGER "


def serve(path: str, method: str, arguments: list[Any]) -> None:
    try:
        reply = {"result": getattr(SqliteStore(path), method)(*arguments)}
    except LedgerError as error:
        reply = {"problem": error.problem}
    print(f"\n{MARKER}{json.dumps(reply)}")
