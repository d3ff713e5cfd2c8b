"""On 100 hosts and 1,000 instances, `place --check` may take twice the time of one ping of the hosts; `drain`, 4 times.

The hosts are local, so a ping costs no SSH and the job's own work weighs as much as it can.
"""

import resource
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
LIMITS = {"place --check": 2, "drain": 4}


def timed(act):
    """Seconds on the clock, and of CPU."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), cpu()
    act()
    return time.perf_counter() - start, cpu() - used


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
    medians = {job: [statistics.median(times[job][kind] for times in rounds) for kind in (0, 1)] for job in rounds[0]}
    ping, ping_cpu = medians["ping"]
    print(f"ping: {ping:.1f} s, {ping_cpu:.1f} s of CPU (each figure is the median of {REPEATS})")
    missed = False
    for job, limit in LIMITS.items():
        seconds, cpu = medians[job]
        met = seconds <= limit * ping
        missed |= not met
        ratios = f"{seconds / ping:.2f} pings ({cpu / ping_cpu:.2f} in CPU)"
        print(f"{job}: {seconds:.1f} s, {ratios}, limit {limit}: {'met' if met else 'MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
