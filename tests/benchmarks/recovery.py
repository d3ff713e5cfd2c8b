"""Times a guest's return after a power cut, on Ceph, with the real watcher and all defaults. It needs root.

python tests/benchmarks/recovery.py [RUNS]
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from _unattended import GRACE, cut_power, default_watcher, phases, quiet_lab, report, time_fence
from lab.harness import wait_until, write_counter_image
from lab.harness.ceph import Ceph

MARGIN = 15


def measure(phase):
    with quiet_lab() as lab:
        Ceph(lab).admin(f"rbd import {write_counter_image(lab.folder / 'base.img')} vms/base")
        web = lab.guest("web")
        lab.groups = {"quorate_hosts": lab.hosts}
        for host in lab.hosts:
            del lab.host_vars[host]["quorate_libvirt"]
        spec = {"virt_install_args": ["--serial", f"file,path={web.count_file}"]}
        size = {"vcpus": 1, "memory": "64MiB", "disk": "1GiB", "storage": "ceph"}
        lab.vars["quorate_instances"] = {"web": {**size, "home": "h1", "image": "base", "spec": spec}}
        lab.play("place").succeeded()
        web.wait_counting("h1")
        with default_watcher(lab) as watcher:
            time.sleep(phase * 60)
            cut = cut_power(lab, "h1")
            watcher.await_log("h1 port 22 is silent")
            noticed = time.time() - cut
            wait_until(lambda: web.counts("h2") or web.counts("h3"), "the guest to count", 300)
            counts = time.time() - cut
        fence = time_fence(lab, "h1")
    return {"first count": counts, "noticed": noticed, "fence": fence, "beyond grace and fence": counts - GRACE - fence}


if __name__ == "__main__":
    beyond = report([measure(phase) for phase in phases()])["beyond grace and fence"]
    sys.exit(f"missed the target of {MARGIN} s beyond the grace and the fence" if beyond > MARGIN else 0)
