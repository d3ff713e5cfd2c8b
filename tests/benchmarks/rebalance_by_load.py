"""A rebalance by load beside the usual threshold rule, on invented days; and its time on a large fleet."""

import argparse
import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ansible.plugins.loader import filter_loader, init_plugin_loader

from support.busy_days import Day, by_planner, by_threshold, totals
from support.checkout import COLLECTIONS


def large_fleet(rng, hosts):
    """On average 70 % busy, and some hosts far more."""
    size = {"vcpus": 4, "memory_mb": 8192, "storage": "nfs"}
    instances = []
    for number in range(10 * hosts):
        level = rng.uniform(0, 3.6) if number % 2 else rng.uniform(0, 0.9)
        load = [level * rng.uniform(0.9, 1.1) for __ in range(12)]
        instances.append({"name": f"g{number}", **size, "load": load, "host": f"h{rng.randrange(hosts)}"})
    host = {"vcpus": 16, "cpu_ratio": 8, "memory_mb": 2**18, "storage": ["nfs"]}
    return {"hosts": [{"name": f"h{number}", **host} for number in range(hosts)], "instances": instances}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    init_plugin_loader([str(COLLECTIONS)])
    plan_rebalance = filter_loader.get("quorate.cluster.plan_rebalance").j2_function
    days = [Day.invented(seed + offset) for offset in range(5)]
    rules = {"no rebalance": lambda fleet: {}, "threshold rule": by_threshold, "by load": by_planner(plan_rebalance)}
    for name, rule in rules.items():
        unmet, moves = totals(days, rule)
        print(f"{name}: {unmet / 12:.0f} CPU hours unmet, in {moves} moves")
    print(f"beyond all hosts together: {sum(day.unavoidable() for day in days) / 12:.0f} CPU hours")
    fleet = large_fleet(random.Random(seed), 1000)
    start = time.process_time()
    plan = plan_rebalance(fleet, by="load")
    print(f"1,000 hosts: {len(plan['assignments'])} moves in {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
