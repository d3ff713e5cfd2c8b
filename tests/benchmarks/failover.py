"""Times master_failover in the lab, from its start to the client's first write. It needs root.

python tests/benchmarks/failover.py [RUNS]
"""

import contextlib
import io
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lab.harness import Lab
from lab.master.database import Database


def measure():
    with contextlib.redirect_stdout(io.StringIO()), Lab(libvirt=False) as lab:
        database = Database(lab)
        lab.play("master_init").succeeded()
        database.start_writing()
        # As at night: no connection is open to the host that fails.
        lab.controller("for socket in /run/ansible-ssh/*; do ssh -O exit -S $socket any; done")
        lab.cut("h1")
        start = time.time()
        lab.play("master_failover").succeeded()
        end = time.time()
        database.await_writes()
        first_write = min(when for when in database.acknowledged().values() if when > start + 1)

        lab.power_on("h1")
        options = "".join(f"{key}={value}\n" for key, value in lab.fence("h1")["options"].items())
        fence_start = time.time()
        for action in ("off", "status"):
            lab.controller("fence_ipmilan", stdin=f"{options}action={action}\n", check=False)
        fence = time.time() - fence_start
        assert not lab.powered("h1")
        timeout = float(lab.ansible_environment["ANSIBLE_TIMEOUT"])
    return {
        "first write": first_write - start,
        "connection timeout": timeout,
        "fence": fence,
        "beyond those two": first_write - start - timeout - fence,
        "end of the job": end - start,
    }


if __name__ == "__main__":
    runs = [measure() for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)]
    for name in runs[0]:
        seconds = [run[name] for run in runs]
        print(f"{name:20} {statistics.median(seconds):5.1f} s   ({min(seconds):.1f} to {max(seconds):.1f})")
