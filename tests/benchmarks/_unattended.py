"""What the benchmarks of the watcher share."""

import contextlib
import io
import os
import statistics
import sys
import time

from lab.harness import Lab
from lab.harness.watcher import Watcher

GRACE = 10


@contextlib.contextmanager
def quiet_lab(**options):
    """Its logs are shown only after a failure."""
    logs = io.StringIO()
    try:
        with contextlib.redirect_stdout(logs), Lab(**options) as lab:
            yield lab
    except BaseException:
        print(logs.getvalue())
        raise


def default_watcher(lab):
    """Without the settings by which the tests are quicker, but for pipelining."""
    return Watcher(lab, env=dict.fromkeys(("ANSIBLE_TIMEOUT", "ANSIBLE_INTERNAL_POLL_INTERVAL")))


def phases():
    """For each run, the part of a period after which the fault comes."""
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    return [(run + 0.5) / runs for run in range(runs)]


def cut_power(lab, host):
    began = time.time()
    lab.power_off(host)
    return began


def time_fence(lab, host):
    """Of a host that is off, as after a power cut."""
    options = "".join(f"{key}={value}\n" for key, value in lab.fence(host)["options"].items())
    began = time.time()
    for action in ("off", "status"):
        lab.controller("fence_ipmilan", stdin=f"{options}action={action}\n", check=False)
    return time.time() - began


def report(runs):
    """Prints the medians, and returns them."""
    medians = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    for name, median in medians.items():
        print(f"{name:24} {median:5.1f} s   ({', '.join(f'{run[name]:.1f}' for run in runs)})")
    print(f"load average {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores")
    return medians
