"""A voter's folder for one master: the record, and the lock that every action holds."""

from __future__ import annotations

import json
import os
from contextlib import AbstractContextManager

from ..files import locked, write_json
from . import last_seen
from .protocol import Kept, LastSeen
from .record import DamagedRecord, ForeignRecord, Record

DEFAULT_NAME = "default"
DEFAULT_STATE_DIR = "/var/lib/quorate"
RECORD = "vote.json"


def folder_of(state_dir: str, name: str) -> str:
    return os.path.join(state_dir, "masters", name)


def parse(content: str | bytes, cluster: str | None) -> Record:
    try:
        record = Record.from_json(json.loads(content))
    except (ValueError, RecursionError):
        raise DamagedRecord("is damaged") from None
    if cluster not in (None, record.cluster):
        raise ForeignRecord(f'belongs to the cluster "{record.cluster}", not "{cluster}"; check quorate_cluster')
    return record


class Store:
    def __init__(self, state_dir: str, name: str, cluster: str | None) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder_of(state_dir, name)))
        self._path = os.path.join(self.folder, RECORD)
        self._cluster = cluster

    def locked(self, timeout: float) -> AbstractContextManager[int]:
        os.makedirs(os.path.dirname(self.folder), exist_ok=True)
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        return locked(os.path.join(self.folder, "lock"), timeout)

    def read(self) -> Record | None:
        """It needs no lock, because a write replaces the file whole."""
        try:
            with open(self._path, "rb") as file:
                return parse(file.read(), self._cluster)
        except FileNotFoundError:
            return None
        except OSError as error:
            fix = "check quorate_state_dir, and that the job runs with become"
            raise ForeignRecord(f"the record {self._path} cannot be read ({error.strerror}); {fix}") from None
        except DamagedRecord as error:
            raise DamagedRecord(f"the record {self._path} {error}; master_rejoin writes a new one") from None
        except ForeignRecord as error:
            raise ForeignRecord(f"the record {self._path} {error}") from None

    def write(self, record: Record) -> None:
        write_json(self._path, record.to_json())

    def read_last_seen(self) -> Kept | None:
        return last_seen.read(self.folder)

    def write_last_seen(self, seen: LastSeen) -> None:
        last_seen.write(self.folder, seen)

    def why_unwritable(self) -> str | None:
        """As far as that shows without a write."""
        disk = os.statvfs(self.folder)
        if disk.f_flag & os.ST_RDONLY:
            return f"{self.folder} is read-only"
        free = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
        is_full = (disk.f_blocks and not free) or (disk.f_files and not disk.f_ffree)
        return f"the disk of {self.folder} is full" if is_full else None

    def set_aside(self) -> None:
        os.replace(self._path, f"{self._path}.damaged")
