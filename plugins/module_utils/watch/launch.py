"""How the watcher runs ansible-playbook: from the folder, and with the arguments and environment, of a person's run."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict

from ..errors import QuorateError

VERSION = 1
INTERVAL = 60
TIMEOUT = 1800
RESULT_FILE = "QUORATE_WATCHER_RESULT"  # in a run's environment: where its playbook leaves what came of it

HEAL = "quorate.cluster.heal"
TARGETS = "quorate.cluster._watch_targets"
TRIAL = "quorate.cluster._watch_trial"

_STOP_SECONDS = 15
_TAIL_LINES = 12


class Settings(TypedDict):
    version: int
    folder: str
    command: list[str]  # ansible-playbook and its options
    inventory: list[str]
    extra_vars: list[Any]  # "@file", or a mapping, which may hold secrets
    environment: dict[str, str]
    check: bool
    interval: float
    timeout: float


def load(path: str) -> Settings:
    try:
        with open(path, encoding="utf-8") as file:
            settings = json.load(file)
        version = settings["version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise QuorateError(f"{path} cannot be read ({error}); run quorate.cluster.watch again") from None
    if version != VERSION:
        raise QuorateError(f"{path} has the format {version}, and this release reads {VERSION}; upgrade the collection")
    return settings


def leave_result(result: Mapping[str, object]) -> None:
    """Called in the playbook. What it prints depends on the user's callback, so the watcher does not parse that."""
    if path := os.environ.get(RESULT_FILE):
        with suppress(OSError), open(path, "w", encoding="utf-8") as file:  # the watcher may have gone
            json.dump(result, file)


class Run:
    """One ansible-playbook in the background. `account` holds Popen's user and groups, for root to act as another."""

    def __init__(
        self, settings: Settings, arguments: Sequence[str], timeout: float, account: Mapping[str, Any] | None = None
    ) -> None:
        self.started = time.monotonic()
        self.was_ended = False
        self._deadline = self.started + timeout
        self._scratch = ""
        try:
            self._scratch = tempfile.mkdtemp(prefix="quorate-watch-", dir=os.environ.get("RUNTIME_DIRECTORY"))
            command = [*settings["command"], *self._options(settings), *arguments]
            if account:
                for name in ("", *os.listdir(self._scratch)):
                    os.chown(self._path(name), account["user"], account["group"])
            with open(self._path("output"), "wb") as output:
                self._process = subprocess.Popen(
                    command,
                    cwd=settings["folder"],
                    env={**settings["environment"], "PWD": settings["folder"], RESULT_FILE: self._path("result")},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    **(account or {}),
                )
        except OSError as error:
            self.close()
            raise QuorateError(f"ansible-playbook cannot be started: {error}") from None

    def poll(self) -> int | None:
        """Its exit status, once it has one. A run that is overdue is ended, and then killed."""
        if self._process.poll() is None and time.monotonic() >= self._deadline:
            if self.was_ended:
                self._signal(signal.SIGKILL)
            self.end()
        return self._process.returncode

    def wait(self) -> int:
        while (code := self.poll()) is None:
            time.sleep(0.05)
        return code

    def end(self) -> None:
        if not self.was_ended and self._process.poll() is None:
            self.was_ended, self._deadline = True, time.monotonic() + _STOP_SECONDS
            self._signal(signal.SIGTERM)

    def result(self) -> Any:
        try:
            with open(self._path("result"), encoding="utf-8") as file:
                return json.load(file)
        except (OSError, ValueError):
            return None

    def last_lines(self) -> list[str]:
        try:
            with open(self._path("output"), encoding="utf-8", errors="replace") as file:
                return [line.rstrip().rstrip("*")[:500] for line in file if line.strip()][-_TAIL_LINES:]
        except OSError:
            return []

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _options(self, settings: Settings) -> list[str]:
        """Variables go through files, since anybody can read a process's arguments."""
        options = [f"--inventory={source}" for source in settings["inventory"]]
        for number, entry in enumerate(settings["extra_vars"]):
            if not isinstance(entry, str):
                with open(path := self._path(f"variables-{number}.json"), "w", encoding="utf-8") as file:
                    json.dump(entry, file)
                entry = f"@{path}"
            options.append(f"--extra-vars={entry}")
        return options

    def _path(self, name: str) -> str:
        return os.path.join(self._scratch, name)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)


def start_heal(settings: Settings) -> Run:
    return Run(settings, [HEAL, *(["--check"] if settings["check"] else [])], settings["timeout"])
