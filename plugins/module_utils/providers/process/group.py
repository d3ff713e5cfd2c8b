"""A command in a process group of its own, which outlives whoever started it."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

from ...errors import QuorateError, present
from ...files import boot_id

# The shell becomes the command only after a line arrives, so no command runs before its pid is on disk.
_GATE = 'read -r go && exec "$@" </dev/null'
_POLL = 0.02
_RESTS_TO_SETTLE = 5
_SETTLE_LIMIT = 1.0
_KILL_WAIT = 30


class _Stat(NamedTuple):
    pid: int
    state: str
    group: int
    started: int
    ticks: int  # of CPU time, with those of its children that have ended


def _stat(pid: int) -> _Stat | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    if not fields:
        return None
    return _Stat(pid, fields[0].decode(), int(fields[2]), int(fields[19]), sum(map(int, fields[11:15])))


def _seconds_waited(pid: int) -> float:
    """By its threads, for a CPU."""
    waited = 0
    with suppress(OSError, IndexError):  # it has ended
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/schedstat", "rb") as file:
                waited += int(file.read().split()[1])
    return waited / 1e9


class StoredGroup(TypedDict):
    pid: int
    started: int
    boot: str
    uuid: str


class Group(NamedTuple):
    """A pid alone may name another process later; with its boot and start time it names one process for ever."""

    pid: int
    started: int
    boot: str
    uuid: str

    def as_record(self) -> StoredGroup:
        return {"pid": self.pid, "started": self.started, "boot": self.boot, "uuid": self.uuid}

    def is_running(self) -> bool:
        if self.boot != boot_id():
            return False
        leader = _stat(self.pid)
        if leader and leader.started != self.started:
            return False
        if leader and leader.state not in "ZX":
            return True
        # The kernel gives out no pid that still names a group. Only another's orphans remain to be told from ours.
        return any(leader or self._is_ours(member.pid) for member in self._members())

    def cpu_seconds(self) -> float:
        """That its members have had, or have waited for."""
        return sum(one.ticks / os.sysconf("SC_CLK_TCK") + _seconds_waited(one.pid) for one in self._members())

    def _members(self) -> list[_Stat]:
        try:
            os.killpg(self.pid, 0)
        except OSError:
            return []
        stats = (_stat(int(entry)) for entry in os.listdir("/proc") if entry.isdigit())
        return [stat for stat in stats if stat and stat.group == self.pid and stat.state not in "ZX"]

    def _is_ours(self, pid: int) -> bool:
        try:
            with open(f"/proc/{pid}/environ", "rb") as file:
                return f"QUORATE_UUID={self.uuid}".encode() in file.read().split(b"\0")
        except OSError:
            return False

    def survives_its_start(self) -> bool:
        """Watch until the group has come to rest, which takes longer on a busy machine."""
        deadline, rests = time.monotonic() + _SETTLE_LIMIT, 0
        while rests < _RESTS_TO_SETTLE and time.monotonic() < deadline:
            time.sleep(_POLL)
            members = self._members()
            if not members:
                break
            rests = rests + 1 if all(member.state == "S" for member in members) else 0
        return self.is_running()

    def end(self, timeout: float) -> bool:
        """Whether it had to be killed."""
        if not self.is_running():
            return False
        for number, seconds in ((signal.SIGTERM, timeout), (signal.SIGKILL, _KILL_WAIT)):
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)
            deadline = time.monotonic() + seconds
            while self._members() and time.monotonic() < deadline:
                time.sleep(_POLL)
            if not self._members():
                return number == signal.SIGKILL
        raise QuorateError(f"process group {self.pid} outlives SIGKILL; look for a hung file system")


def launch(
    command: Sequence[str], variables: Mapping[str, str], uuid: str, log: str, record: Callable[[Group], None]
) -> Group:
    """Start the command once `record` has stored who it is."""
    with open(log, "wb") as output:
        child = subprocess.Popen(
            ["/bin/sh", "-c", _GATE, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd="/",
            env={**os.environ, **variables, "QUORATE_UUID": uuid},
            start_new_session=True,
        )
    stat = present(_stat(child.pid))
    group = Group(child.pid, stat.started, boot_id(), uuid)
    threading.Thread(target=child.wait, daemon=True).start()
    with present(child.stdin) as gate:
        record(group)
        gate.write(b"\n")
    return group
