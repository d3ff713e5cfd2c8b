"""What SBD's daemon watches on this host. It is read from /proc, since a test message could overwrite an `off`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from .protocol import Outcome, SbdDaemon, Trial

PROCESSES = Path("/proc")

_DISK_WATCHER = re.compile(r"sbd: watcher: (\S+) - slot: (\d+)(?: - uuid: (\S+))?")


def daemon(trial: Trial) -> Outcome:
    found: SbdDaemon = {"slots": {}, "has_watchdog": False, "follows_pacemaker": False}
    for process in PROCESSES.glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            title = (process / "cmdline").read_bytes().partition(b"\0")[0].decode("utf-8", "replace").strip()
            if watcher := _DISK_WATCHER.match(title):
                found["slots"][watcher[3] or watcher[1]] = int(watcher[2])
            elif title == "sbd: inquisitor":
                found["has_watchdog"] |= any("/watchdog" in os.readlink(fd) for fd in (process / "fd").iterdir())
            elif title == "sbd: watcher: Pacemaker":
                found["follows_pacemaker"] = True
    return {"sbd": found}
