"""A ledger in a file on the controller."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ...module_utils.ledger.sqlite import SqliteStore
from ...module_utils.ledger.store import Store
from ..config.variables import Variables
from .location import Location


def default_path(cluster: str) -> str:
    return os.path.join(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "quorate", f"{cluster}.db")


@dataclass(frozen=True)
class FileLocation(Location):
    kind = "sqlite"
    path: str

    @classmethod
    def parse(cls, address: str, cluster: str, path: str) -> Location | None:
        if ":" in address.partition("/")[0]:
            return None
        return cls(cluster, os.path.abspath(os.path.expanduser(address)))

    def open(self, variables: Variables) -> Store:
        return SqliteStore(self.path)

    def __str__(self) -> str:
        return self.path

    def on_controller(self, variables: Variables) -> bool:
        return True
