"""The far end of a ledger over SSH: one call to the SQLite store on this host."""

from __future__ import annotations

import json
import sys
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
    sys.stdout.write(f"\n{MARKER}{json.dumps(reply)}\n")
