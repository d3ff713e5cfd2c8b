"""The master as a job last saw it. Each voter keeps this, for a failover that cannot ask the master."""

from __future__ import annotations

import json
import os
import time

from ..files import locked, write_json
from ..services.protocol import Position
from .protocol import Kept, LastSeen
from .record import ForeignRecord

FORMAT = 1
FILE = "last-seen.json"

_LOCK_SECONDS = 5


def read(folder: str) -> Kept | None:
    """A damaged file counts as none, since the next job replaces it. One of a newer format is refused."""
    try:
        with open(os.path.join(folder, FILE), "rb") as file:
            stored = json.load(file)
        if stored["format"] <= FORMAT:
            return {"seen": _checked(stored), "age": max(0.0, time.time() - stored["time"])}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    raise ForeignRecord(f"{os.path.join(folder, FILE)} is newer than this release reads; upgrade the collection")


def write(folder: str, seen: LastSeen) -> None:
    """It has a lock of its own, so that a check need not wait for a long rejoin."""
    with locked(os.path.join(folder, "last-seen.lock"), _LOCK_SECONDS):
        read(folder)  # never over a newer format
        write_json(os.path.join(folder, FILE), {**seen, "time": time.time(), "format": FORMAT})


def _checked(stored: LastSeen) -> LastSeen:
    return {
        "master": str(stored["master"]),
        "epoch": int(stored["epoch"]),
        "position": _position(stored["position"]),
        "rule_since": _position(stored["rule_since"]),
        "servers": {
            host: {"name": its["name"], "rule": its["rule"], "started": its["started"]}
            for host, its in stored["servers"].items()
        },
        "others": list(stored["others"]),
        "slots": [{"name": str(its["name"]), "logical": bool(its["logical"])} for its in stored["slots"]],
    }


def _position(stored: Position) -> Position:
    timeline, offset = stored
    return int(timeline), offset if isinstance(offset, int) else float(offset)
