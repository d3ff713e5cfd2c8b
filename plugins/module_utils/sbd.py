"""Reads SBD's disks, to tell when a host that was sent `off` must have stopped.

`fence_sbd` cannot tell: its status is off as soon as the message is written, and it then answers another `off` at once.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypedDict

from .errors import InputError, QuorateError, Unavailable

AGENT = "fence_sbd"
PROGRAM = "/usr/sbin/sbd"  # as in fence_sbd
CANNOT_SWITCH_ON = "SBD cannot switch a host on"

_FATAL = ("off", "reset")
_READ_SECONDS = 10
_POLL_SECONDS = 0.5
_SPARE_SECONDS = 10  # to start the agent, and to read the disks
# The daemon feeds the watchdog until its last good read is as old as its I/O timeout, 3 s, and one loop. Its clock
# counts whole seconds.
_FED_AFTER_LOOP = 3 + 1


class Facts(TypedDict):
    wait: int  # seconds from the message to the confirmation
    slots: dict[str, int]  # the host's, by the UUID of each disk that could be read


class _Slot(NamedTuple):
    number: int
    message: str


def lack_of_time(facts: Facts, timeout: float) -> str | None:
    least = facts["wait"] + _SPARE_SECONDS
    if timeout >= least:
        return None
    return f"SBD takes {facts['wait']} s to confirm, and the fence's timeout is {timeout:g} s; write {least} or more"


class Disks:
    """Those that the options of `fence_sbd` name, as far as they concern one host."""

    def __init__(self, options: Mapping[str, str], deadline: float) -> None:
        given = {name.replace("-", "_"): value for name, value in options.items()}
        self._program = given.get("sbd_path", PROGRAM)
        self._devices = list(dict.fromkeys(filter(None, map(str.strip, given.get("devices", "").split(",")))))
        self._name = given.get("plug", given.get("port", ""))
        self._deadline = deadline
        if not self._devices:
            raise InputError("options.devices", "is missing; name SBD's disks, with commas between them")
        if not self._name:
            raise InputError("options.plug", "is missing; name the host's slot, which is its `uname -n`")
        self._readable: list[str] = []
        self.facts = self._survey()

    def _survey(self) -> Facts:
        facts: Facts = {"wait": 0, "slots": {}}
        without_slot = []
        for device in self._devices:
            header = dict(re.findall(r"(?m)^(UUID|Timeout \(\w+\))\s*: (\S+)$", self._run(device, "dump") or ""))
            slots = self._slots(device) if "Timeout (msgwait)" in header else None
            if slots is None:
                continue
            if self._name not in slots:
                without_slot.append(f"{device} has slots for {', '.join(sorted(slots)) or 'nobody'}")
                continue
            watchdog, loop, msgwait = (int(header[f"Timeout ({name})"]) for name in ("watchdog", "loop", "msgwait"))
            facts["wait"] = max(facts["wait"], msgwait, 2 * watchdog, watchdog + loop + _FED_AFTER_LOOP)
            facts["slots"][header.get("UUID", device)] = slots[self._name].number
            self._readable.append(device)
        if self._is_majority(len(self._readable)):
            return facts
        if without_slot:
            raise QuorateError(
                f'SBD has no slot for "{self._name}" ({"; ".join(without_slot)});'
                " start sbd on that host, and give its `uname -n` as the option plug"
            )
        lost = ", ".join(device for device in self._devices if device not in self._readable)
        raise Unavailable(
            f"sbd cannot read {lost} here; run the agent as root on a host that has the disk, as `via: peer` does,"
            " and see that `sbd create` was run on it"
        )

    def is_told_to_stop(self) -> bool:
        """A daemon lives on fewer disks than it has, so the message must be on most of them."""
        slots = [(self._slots(device) or {}).get(self._name) for device in self._readable]
        return self._is_majority(sum(1 for slot in slots if slot and slot.message in _FATAL))

    def await_stop(self, is_being_sent: Callable[[], bool]) -> bool:
        """Whether the message was seen, and then stayed for the whole wait. Its age when first seen is unknown."""
        since = None
        while time.monotonic() < self._deadline:
            may_yet_come, began = is_being_sent(), time.monotonic()
            if not self.is_told_to_stop():
                if not may_yet_come:
                    return False
                since = None
            elif since is None:
                since = time.monotonic()
            elif began >= since + self.facts["wait"]:
                return True
            time.sleep(_POLL_SECONDS)
        return False

    def _is_majority(self, count: int) -> bool:
        return 2 * count > len(self._devices)

    def _slots(self, device: str) -> dict[str, _Slot] | None:
        if (printed := self._run(device, "list")) is None:
            return None
        rows = re.findall(r"(?m)^(\d+)\t(\S+)\t(\S+)", printed)
        return {name: _Slot(int(number), message) for number, name, message in rows}

    def _run(self, device: str, command: str) -> str | None:
        """None if it fails. One that hangs on its disk may not die, so it is not waited for."""
        with tempfile.TemporaryFile() as sink:
            try:
                process = subprocess.Popen(
                    [self._program, "-d", device, command],
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=subprocess.DEVNULL,
                )
            except OSError as error:
                raise Unavailable(f"{self._program} cannot be run: {error.strerror}; install the package sbd") from None
            try:
                code = process.wait(max(0.0, min(_READ_SECONDS, self._deadline - time.monotonic())))
            except subprocess.TimeoutExpired:
                process.kill()
                return None
            sink.seek(0)
            return None if code else sink.read().decode("utf-8", "replace")
