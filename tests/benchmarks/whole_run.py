"""Times `place --check` and `drain` on 100 hosts and 1,000 instances, in units of one ping of the hosts.

The hosts are local, so a ping costs no SSH and the job's own work weighs as much as it can.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "demo"))
from support.cluster import Cluster, instance
from support.playbook import BIN, environment

HOSTS, INSTANCES, GROUP_SIZE, REPEATS = 100, 1000, 5, 3
LIMITS = {"place --check": 1.2, "drain": 1.4}


def timed(act):
    start = time.perf_counter()
    act()
    return time.perf_counter() - start


def measure(cluster):
    groups = [f"group{number}" for number in range(INSTANCES // GROUP_SIZE)]
    members = [instance(f"{group}-{n}", memory_mb=256, groups=[group]) for group in groups for n in range(GROUP_SIZE)]
    cluster.vars["quorate_groups"] = {group: {"policy": "anti-affinity"} for group in groups}
    inventory = cluster.inventory(quorate_instances=members)
    cluster.start("place", inventory=inventory).wait(timeout=3600).succeeded()
    assert len(cluster.where()) == INSTANCES
    inventory = cluster.inventory(quorate_instances=[*members, instance("new", count=10, memory_mb=256)])

    def ping():
        command = [BIN / "ansible", "-i", inventory, "quorate_hosts", "-m", "ping"]
        subprocess.run(
            command, env=environment(cluster.folder), stdin=subprocess.DEVNULL, capture_output=True, check=True
        )

    def moves(job, *arguments, **variables):
        outcome = cluster.play(job, *arguments, inventory=inventory, **variables).succeeded()
        assert len(outcome.artifact["plan"]["assignments"]) >= INSTANCES // HOSTS

    for repeat in range(1, REPEATS + 1):
        yield {
            "ping": timed(ping),
            "place --check": timed(lambda: moves("place", "--check")),
            "drain": timed(lambda host=f"h{repeat}": moves("drain", target=host)),
        }


def main():
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder), hosts=HOSTS) as cluster:
        rounds = list(measure(cluster))
    medians = {job: statistics.median(times[job] for times in rounds) for job in rounds[0]}
    ping = medians["ping"]
    print(f"ping: {ping:.1f} s (each figure is the median of {REPEATS})")
    missed = False
    for job, limit in LIMITS.items():
        seconds = medians[job]
        met = seconds <= limit * ping
        missed |= not met
        print(f"{job}: {seconds:.1f} s, {seconds / ping:.2f} pings, limit {limit}: {'met' if met else 'MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
