"""The real watcher, in the foreground on the lab's controller."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from support import playbook
from support.checkout import COLLECTIONS

from .waiting import wait_until

PROGRAM = COLLECTIONS / "ansible_collections/quorate/cluster/extensions/watcher.py"


class Watcher:
    """A context manager, entered once its first heal has ended. It sees an edit after `lab.write_inventory()`."""

    HAS_HEALED = "heal exited"

    def __init__(self, lab, *arguments, env=None):
        self._lab = lab
        self._arguments = ["-i", lab.write_inventory(), *arguments]
        self._environment = {**playbook.environment(lab.folder), **lab.ansible_environment, **(env or {})}

    def command(self):
        return [sys.executable, PROGRAM]

    def __enter__(self):
        command = ["env", "-C", self._lab.folder, *self.command(), *self._arguments]
        environment = {name: value for name, value in self._environment.items() if value is not None}
        with tempfile.NamedTemporaryFile("w", prefix="watcher-", dir=self._lab.folder, delete=False) as log:
            self._log = Path(log.name)
            self._process = self._lab.spawn(command, env=environment, stdout=log, stderr=log)
        try:
            (self.pid,) = wait_until(lambda: _children(self._process.pid), "the watcher")  # nsenter has forked
            self.await_log(self.HAS_HEALED)
        except BaseException:
            print(self.log)
            raise
        return self

    def __exit__(self, *error):
        if self._process.poll() is None:
            os.kill(self.pid, signal.SIGTERM)
        print("--- watcher", self.log, sep="\n")
        self._process.wait(120)

    @property
    def log(self):
        return self._log.read_text()

    def runs(self):
        """The ids of its playbooks."""
        return _children(self.pid)

    def await_log(self, *phrases, since=0):
        """Each of them, in this order."""
        for phrase in phrases:
            wait_until(lambda: phrase in self.log[since:] or self._process.poll() is not None, phrase, 180)  # noqa: B023
            since = self.log.index(phrase, since)

    def after(self, fault, *phrases):
        """Cause a fault, and wait until the log has the phrases and every run has ended."""
        since = len(self.log)
        fault()
        self.await_log(*phrases, since=since)
        wait_until(lambda: not self.runs(), "the watcher's runs to end", 180)

    def kill(self):
        """With its runs, and with no time to tidy up."""
        os.kill(self.pid, signal.SIGSTOP)
        for pid in (*self.runs(), self.pid):
            with suppress(ProcessLookupError):
                (os.kill if pid == self.pid else os.killpg)(pid, signal.SIGKILL)
        self._process.send_signal(signal.SIGCONT)  # nsenter stops when its child does
        self._process.wait(60)


def _children(pid):
    return list(map(int, subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()))
