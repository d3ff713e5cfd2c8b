"""The CPU that the watcher uses between two runs, on 100 hosts. It needs root.

python tests/benchmarks/idle_watcher.py
"""

import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from _unattended import quiet_lab
from lab.harness.watcher import Watcher

HOSTS = 100
SECONDS = 45
TARGET = 2


def cpu_seconds(pid):
    """In user and kernel mode, which includes the hosts' answers: they are made in the same call."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def measure():
    with quiet_lab(hosts=1, libvirt=False) as lab:
        lab.host_vars = {f"host{number}": {"ansible_host": f"192.0.2.{100 + number}"} for number in range(HOSTS)}
        lab.groups = {"quorate_hosts": list(lab.host_vars)}
        addresses = "".join(f"address add {one['ansible_host']}/24 dev br0\n" for one in lab.host_vars.values())
        lab.on("h1", "ip -batch -", stdin=addresses)
        with Watcher(lab) as watcher:  # with no ledger, each heal ends at once
            assert f"Probing {HOSTS} ports\n" in watcher.log
            sshd_log = (lab.folder / "h1.log").read_text()
            began, used = time.monotonic(), cpu_seconds(watcher.pid)
            while time.monotonic() < began + SECONDS and not watcher.runs():
                time.sleep(1)
            seconds, used = time.monotonic() - began, cpu_seconds(watcher.pid) - used
            memory = Path(f"/proc/{watcher.pid}/status").read_text().partition("VmRSS:")[2].split()[0]
            lines = len((lab.folder / "h1.log").read_text().removeprefix(sshd_log).splitlines())
            lab.cut("h1")
            watcher.await_log("port 22 is silent")  # so it was probing
    return 100 * used / seconds, seconds, int(memory) / 1024, lines


if __name__ == "__main__":
    percent, seconds, memory, lines = measure()
    print(f"{percent:.2f} % of a core over {seconds:.0f} s, in {memory:.0f} MiB; sshd logged {lines} lines")
    print(f"load average {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")
    sys.exit(f"missed the target of {TARGET} %" if percent >= TARGET else 0)
