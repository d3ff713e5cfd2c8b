"""The small versioned records that a host keeps in its state folder."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from ..errors import QuorateError
from ..files import write_json

VERSION = 1


class BadRecord(QuorateError):
    """A record is damaged, or from a newer release."""


def wrap(record: dict[str, Any]) -> dict[str, Any]:
    return {**record, "version": VERSION}


def unwrap(text: str | bytes, origin: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
        newer = record.pop("version") > VERSION
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadRecord(f"{origin} is damaged; put back a copy, or remove it and run quorate.cluster.adopt") from None
    if newer:
        raise BadRecord(f"{origin} was written by a newer release of quorate.cluster; upgrade the collection")
    return record


def read(path: str) -> dict[str, Any] | None:
    try:
        with open(path, "rb") as file:
            return unwrap(file.read(), path)
    except FileNotFoundError:
        return None


def write(path: str, record: dict[str, Any]) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_json(path, wrap(record))


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
