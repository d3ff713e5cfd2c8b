"""A host on this machine, for the demo and for tests.

The host is a folder. Ansible reaches it through a Python that fails while the host is cut off. Run as a program, this
file is its fence agent or, given a method's name and a folder, calls that method.
"""

import json
import os
import shlex
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

PYTHON = os.environ.get("HOST_PYTHON") or sys.executable


class LocalHost:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state_dir = folder / "state"

    def create(self) -> dict[str, object]:
        """Returns the host's inventory variables."""
        self.folder.mkdir(parents=True)
        python, here, flag = (
            shlex.quote(PYTHON),
            shlex.quote(os.path.abspath(__file__)),
            shlex.quote(str(self.folder / "cut")),
        )
        self._script("python", f'[ -e {flag} ] && echo "No route to host" >&2 && exit 1\nexec {python} "$@"')
        self._script("fence", f"exec {python} -S {here}")
        return {
            "ansible_connection": "local",
            "ansible_python_interpreter": str(self.folder / "python"),
            "quorate_state_dir": str(self.state_dir),
            "quorate_fence": {"agent": str(self.folder / "fence"), "options": {"plug": str(self.folder)}},
        }

    def cut(self) -> None:
        """It stops answering, and its instances run on."""
        (self.folder / "cut").touch()

    def crash(self) -> None:
        """It stops answering and its instances end, but its power is still on."""
        self.cut()
        for pid in self.running().values():
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        while self.running():
            time.sleep(0.01)

    def power_off(self) -> None:
        self.crash()
        (self.folder / "off").touch()

    def power_on(self) -> None:
        (self.folder / "off").unlink(missing_ok=True)
        (self.folder / "cut").unlink(missing_ok=True)

    @property
    def is_off(self) -> bool:
        return (self.folder / "off").exists()

    def running(self) -> dict[str, int]:
        """The pid of each instance whose process the kernel shows."""
        found = {}
        for path in self.state_dir.glob("guests/*.json"):
            with suppress(OSError):
                guest = json.loads(path.read_text())
                if group := guest["group"]:
                    stat = Path(f"/proc/{group['pid']}/stat").read_text().rpartition(")")[2].split()
                    if stat[0] not in "ZX" and int(stat[19]) == group["started"]:
                        found[guest["definition"]["name"]] = group["pid"]
        return found

    def _script(self, name: str, body: str) -> None:
        (self.folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.folder / name).chmod(0o755)


def fence_agent() -> int:
    """The ClusterLabs protocol: options on stdin, and 2 as the status of a host that is off."""
    options = dict(line.rstrip("\n").split("=", 1) for line in sys.stdin if "=" in line)
    host = LocalHost(Path(options["plug"]))
    if options["action"] == "status":
        return 2 if host.is_off else 0
    if options["action"] == "off" and host.is_off:
        print("Success: Already OFF")
    {"off": host.power_off, "on": host.power_on}[options["action"]]()
    return 0


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(fence_agent())
    print(json.dumps(getattr(LocalHost(Path(sys.argv[2])), sys.argv[1])()))
