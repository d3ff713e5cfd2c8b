"""A run's state between tasks. Each task runs in a process of its own, and variables are too slow to carry it."""

from __future__ import annotations

import hashlib
import pickle
import shutil
from pathlib import Path
from typing import Any

from ansible import constants


class Workspace:
    """Files in the private folder that ansible-playbook makes for this run, and removes at its end."""

    def __init__(self, name: str) -> None:
        self._folder = Path(constants.DEFAULT_LOCAL_TMP) / f"quorate-{name}"

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def put(self, key: str, value: Any) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._path(key).write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def get(self, key: str) -> Any:
        """None if nothing was put there."""
        path = self._path(key)
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def take(self, key: str) -> Any:
        value = self.get(key)
        self._path(key).unlink(missing_ok=True)
        return value

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()
