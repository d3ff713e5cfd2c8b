"""The small versioned records that a host keeps in its state folder."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

from ..errors import QuorateError
from ..files import write_json

VERSION = 1

_Record = TypeVar("_Record", bound=Mapping[str, object])


class BadRecord(QuorateError):
    """A record is damaged, or from a newer release."""


def wrap(record: Mapping[str, object]) -> dict[str, object]:
    return {**record, "version": VERSION}


def unwrap(text: str | bytes, origin: str) -> Any:
    """The caller names the type of the record."""
    try:
        record = json.loads(text)
        newer = record.pop("version") > VERSION
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadRecord(f"{origin} is damaged; put back a copy, or remove it and run quorate.cluster.adopt") from None
    if newer:
        raise BadRecord(f"{origin} was written by a newer release of quorate.cluster; upgrade the collection")
    return record


def read(path: str) -> Any:
    """None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return unwrap(file.read(), path)
    except FileNotFoundError:
        return None


def write(path: str, record: Mapping[str, object]) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_json(path, wrap(record))


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


class GuestRecords(Generic[_Record]):
    """The records of one kind, in a folder with a file for each guest."""

    def __init__(self, state_dir: str, kind: str) -> None:
        self._folder = os.path.join(state_dir, kind)

    def path(self, uuid: str, ending: str = ".json") -> str:
        return os.path.join(self._folder, uuid + ending)

    def read(self, uuid: str) -> _Record | None:
        return read(self.path(uuid))

    def read_all(self) -> dict[str, _Record]:
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        uuids = [uuid for uuid, ending in map(os.path.splitext, names) if ending == ".json"]
        return {uuid: record for uuid in uuids if (record := self.read(uuid))}

    def write(self, uuid: str, record: _Record) -> None:
        write(self.path(uuid), record)

    def remove(self, uuid: str) -> None:
        remove(self.path(uuid))
