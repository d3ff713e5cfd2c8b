"""Fits 10,000 nodes within 30 s and 1 GiB, and compares the fit's error with that of Serf's client.

    python tests/benchmarks/coordinates.py [MATRIX]

MATRIX holds real round trips in milliseconds, a row for each node, as text or gzipped. Serf's client needs Debian's
golang-go and golang-github-hashicorp-serf-dev.
"""

import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from ansible.plugins.loader import filter_loader, init_plugin_loader

from support.checkout import COLLECTIONS
from support.networks import Sites

PROBES = 16
PAIRS = 5000
SERF_PASSES = (10, 100, 1000)  # more is not always better
GOPATH = Path("/usr/share/gocode")


class Matrix:
    """A measured network, with what this script asks of Sites. A zero is a missing measurement."""

    def __init__(self, path, seed):
        self._rows = np.loadtxt(path).tolist()
        self._chance = random.Random(seed)
        self.hosts = [str(number) for number in range(len(self._rows))]

    def rtt(self, a, b):
        return self._rows[int(a)][int(b)]

    def samples(self, peers):
        pairs = ((a, b) for a in self.hosts for b in self._chance.sample(self.hosts, peers))
        return [{"source": a, "target": b, "rtt_ms": self.rtt(a, b)} for a, b in pairs if a != b and self.rtt(a, b)]

    def pairs(self, count):
        return [self._chance.sample(self.hosts, 2) for _ in range(count)]


def call(name, *arguments):
    return filter_loader.get(f"quorate.cluster.{name}").j2_function(*arguments)


def serf(samples, passes):
    command = ["go", "run", Path(__file__).with_name("serf_client.go"), str(passes)]
    env = {**os.environ, "GO111MODULE": "off", "GOPATH": str(GOPATH)}
    return json.loads(subprocess.check_output(command, input=json.dumps(samples).encode(), env=env))


def unprobed(network, samples):
    probed = {frozenset((sample["source"], sample["target"])) for sample in samples}
    return [pair for pair in network.pairs(2 * PAIRS) if frozenset(pair) not in probed and network.rtt(*pair)][:PAIRS]


def error(network, coordinates, pairs):
    by_node = {entry["Node"]: entry for entry in coordinates}
    errors = [abs(call("rtt", [by_node[a], by_node[b]], a, b) / network.rtt(a, b) - 1) for a, b in pairs]
    return f"{statistics.median(errors):.3f} at the median, {statistics.quantiles(errors, n=10)[-1]:.2f} at p90"


def compare(title, network):
    samples = network.samples(PROBES)
    pairs = unprobed(network, samples)
    print(f"{title}\n  fit_coordinates: {error(network, call('fit_coordinates', samples), pairs)}")
    if shutil.which("go") and (GOPATH / "src/github.com/hashicorp/serf").exists():
        for passes in SERF_PASSES:
            print(f"  Serf's client, {passes} passes: {error(network, serf(samples, passes), pairs)}")
    else:
        print("  Serf's client: not run; install golang-go and golang-github-hashicorp-serf-dev")


def scale(nodes):
    network = Sites(nodes, 40, seed=1)
    samples = network.samples(PROBES)
    start = time.process_time()
    coordinates = call("fit_coordinates", samples)
    seconds, mib = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{nodes:,} nodes: {seconds:.1f} s of CPU, {mib:.0f} MiB at the process's peak")
    print(f"  {error(network, coordinates, unprobed(network, samples))}")
    return seconds, mib


def main():
    init_plugin_loader([str(COLLECTIONS)])
    scale(1000)
    seconds, mib = scale(10_000)
    compare("300 invented hosts at 6 sites", Sites(300, 6, seed=1))
    for path in sys.argv[1:]:
        compare(Path(path).name, Matrix(path, seed=1))
    if seconds > 30 or mib > 1024:
        sys.exit("MISSED: 10,000 nodes within 30 s and 1 GiB")


if __name__ == "__main__":
    main()
