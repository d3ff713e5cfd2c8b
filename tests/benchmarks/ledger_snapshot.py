"""A snapshot of 100,000 instances must take at most 5 s and 1 GiB, on SQLite and on a three-member etcd."""

import multiprocessing
import resource
import sys
import tempfile
import time
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.checkout import COLLECTIONS
from support.etcd import EtcdCluster

sys.path.insert(0, str(COLLECTIONS))
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.records import facts_of, new_instance
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.snapshot import Snapshot

INSTANCES = 100_000
MAX_SECONDS = 5
MAX_MIB = 1024
GUEST = {
    "vcpus": 4,
    "memory_mb": 8192,
    "disk_gb": 40,
    "storage": "nfs",
    "arch": "x86_64",
    "cpu_features": [f"flag-{number:02}" for number in range(80)],  # as many as a host-model guest uses
    "needs": ["bridge:br0", "machine:pc-q35-7.2", "path:/usr/bin/qemu-system-x86_64"],
    "immovable": None,
    "cold_only": None,
}


def record(index):
    """As a job records a libvirt guest."""
    return new_instance(str(uuid.UUID(int=index)), f"kvm{index % 10_000}", "production/east.yml") | {
        "token": index,
        "digest": f"{index:032x}",
        "addresses": [f"10.{index >> 16}.{index >> 8 & 255}.{index & 255}"],
        "keys": {"groups": [f"group-{index // 5}"], "image": "/srv/images/debian-12.qcow2"},
        "facts": facts_of(GUEST),
    }


def fill(address):
    with connect({"quorate_ledger": address}) as ledger:
        ledger.create()
        token = ledger.acquire({"job": "benchmark"})
        ledger.write(token, (("instances", f"vm-{index}", record(index)) for index in range(INSTANCES)))


def snapshot(address):
    start, used = time.perf_counter(), time.process_time()
    with connect({"quorate_ledger": address}) as ledger:
        instances = Snapshot(ledger).instances
    seconds, cpu = time.perf_counter() - start, time.process_time() - used
    assert len(instances) == INSTANCES and instances["vm-77777"] == record(77777)
    return seconds, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(store, address):
    """Each part runs in a new process, so that the peak of memory is the snapshot's own."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(fill, [address])
        runs = sorted(pool.apply(snapshot, [address]) for _ in range(3))
    (seconds, cpu, _), mib = runs[1], max(run[2] for run in runs)
    met = seconds <= MAX_SECONDS and mib <= MAX_MIB
    figures = f"{seconds:.2f} s ({cpu:.2f} s of its own CPU; median of 3), {mib:.0f} MiB"
    print(f"{store}: {INSTANCES} instances in {figures}: {'met' if met else 'MISSED'}")
    return met


def main():
    with tempfile.TemporaryDirectory() as folder:
        results = [measure("SQLite", f"{folder}/ledger.db")]
        with EtcdCluster(Path(folder)) as etcd:
            results.append(measure("etcd", etcd.address))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
