"""The master as a job last saw it. Each voter keeps this, for a failover that cannot ask the master."""

from __future__ import annotations

import json
import os
import time
from typing import TypedDict

from ..files import locked, write_json
from ..services.protocol import CommitRule, HeldSlot, Position
from .record import ForeignRecord

FORMAT = 1
FILE = "last-seen.json"

_LOCK_SECONDS = 5


class SeenServer(TypedDict):
    """`Replication` describes the keys."""

    name: str
    rule: CommitRule | None
    started: str | None  # only if it was seen to stream since


class LastSeen(TypedDict):
    master: str
    epoch: int
    position: Position
    rule_since: Position  # where the master was first seen with the rule that it has
    servers: dict[str, SeenServer]  # the voters, with the master
    others: list[str]  # the names of the standbys that are no voters
    slots: list[HeldSlot]  # the master's, bar those of voters


class Kept(TypedDict):
    seen: LastSeen
    age: float  # in seconds, by the voter's own clock, so that no two clocks need agree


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
