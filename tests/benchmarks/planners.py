"""The planners beside Nova and Ganeti, in one run. Exits 1 if a target is missed.

Nova is used if NOVA_PYTHON names an interpreter that has it, and hbal if it is on the PATH.
"""

import argparse
import csv
import itertools
import math
import resource
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import peers
from ansible.plugins.loader import filter_loader, init_plugin_loader
from peers.plot import bars

from support import oracle, workloads
from support.checkout import COLLECTIONS
from support.referee import Referee

ABSENT = "not installed"


def call(name, *args, **options):
    """Through Ansible's own loader, so that copying, reading and checking the input all count."""
    function = filter_loader.get(f"quorate.cluster.{name}").j2_function
    start = time.process_time()
    return function(*args, **options), time.process_time() - start


def quickest(name, *args):
    return min((call(name, *args) for _ in range(3)), key=lambda run: run[1])


def packing(args, plot):
    grid = itertools.product((10, 30, 100), (0.9, 0.95, 0.98, 0.99), range(args.seed, args.seed + 3))
    jobs = [workloads.tight(count, seed, fill) for count, fill, seed in grid]
    ours = sum(call("plan_placement", *job)[0]["complete"] for job in jobs)
    nova = peers.nova(jobs)
    theirs = nova and sum(not run["left_out"] for run in nova)
    plot[f"Tight fleets placed whole, of {len(jobs)} (more is better)"] = {"quorate": ours, "Nova": theirs}
    return ours == len(jobs), f"{ours} of {len(jobs)} placed whole; Nova: {theirs if nova else ABSENT}"


def evacuation(args, plot):
    grid = itertools.product((5, 20, 50), (0.85, 0.9, 0.95), range(args.seed, args.seed + 10))
    stranded, moves, least, jobs = 0, 0, 0, []
    for fleet in (workloads.crowded(count, seed, fill) for count, fill, seed in grid):
        plan, _ = call("plan_evacuation", fleet, ["source"])
        leaving = [i for i in fleet["instances"] if i["host"] == "source"]
        stranded += not plan["complete"]
        moves, least = moves + Referee(fleet).play(plan).moves(), least + len(leaving)
        staying = [i for i in fleet["instances"] if i["host"] != "source"]
        jobs.append(({**fleet, "hosts": fleet["hosts"][:-1], "instances": staying}, leaving))
    nova = peers.nova(jobs)
    theirs = nova and sum(bool(run["left_out"]) for run in nova)
    plot[f"Evacuations that strand a guest, of {len(jobs)} (less is better)"] = {"quorate": stranded, "Nova": theirs}
    figure = f"{stranded} of {len(jobs)} strand a guest, in {moves / least:.3f}x the fewest moves"
    return not stranded and moves <= 1.02 * least, f"{figure}; Nova: {theirs if nova else ABSENT}"


def balance(args, plot):
    left = Counter()
    for count, moves in ((10, 8), (20, 15), (30, 20)):
        fleet = workloads.skewed(count, args.seed)
        plan, _ = call("plan_rebalance", fleet, max_moves=moves)
        for who, moved in (("before", {}), ("quorate", plan["assignments"]), ("hbal", peers.hbal(fleet, moves))):
            if moved is not None:
                left[who] += workloads.unevenness(fleet, moved) / 3
    plot["Unevenness after the same moves, in points (less is better)"] = {w: left.get(w) for w in ("quorate", "hbal")}
    figure = f"{left['before']:.1f} points of unevenness fall to {left['quorate']:.2f}"
    if "hbal" not in left:
        return None, f"{figure}; hbal: {ABSENT}"
    ratio = left["quorate"] / left["hbal"]
    return ratio <= 0.8, f"{figure}, which is {ratio:.2f}x hbal's {left['hbal']:.2f}"


def speed(args, plot):
    fleet, requests = workloads.batch(1000, args.seed)
    plan, seconds = quickest("plan_placement", fleet, requests)
    nova = peers.nova([(fleet, requests[:200])])
    ours, theirs = len(requests) / seconds, nova and 200 / nova[0]["seconds"]
    plot["Requests a second on 1,000 hosts (more is better)"] = {"quorate": round(ours), "Nova": nova and round(theirs)}
    figure = f"{len(requests)} requests in {seconds:.2f} s, {len(plan['unplaced'])} left out"
    if not nova:
        return None, f"{figure}; Nova: {ABSENT}"
    return plan["complete"] and ours >= 500 * theirs, f"{figure}: {ours / theirs:.0f}x Nova's {theirs:.0f} a second"


def growth(args, plot):
    _, small = quickest("plan_placement", *workloads.batch(1000, args.seed))
    plan, large = call("plan_placement", *workloads.batch(10_000, args.seed))
    mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    figure = (
        f"10,000 hosts take {large:.1f} s, {large / small:.0f}x as long as 1,000; the process peaked at {mib:.0f} MiB"
    )
    return plan["complete"] and large <= 20 * small and mib <= 1024, figure


def audit(args, plot):
    fleet, requests = workloads.batch(1000, args.seed)
    plan, placing = quickest("plan_placement", fleet, requests)
    placed = [{**r, "host": plan["assignments"][r["name"]]} for r in requests if r["name"] in plan["assignments"]]
    result, seconds = call("audit_fleet", {**fleet, "instances": placed})
    figure = f"{seconds:.1f} s, {seconds / placing:.0f}x one placement, with {len(result['findings'])} findings"
    return seconds <= 30 * placing, figure


def rolling(args, plot):
    extra = []
    for count in (10, 30, 100):
        fleet = workloads.skewed(count, args.seed)
        result, _ = call("plan_rolling", fleet)
        free = min(
            1 - sum(i[k] for i in fleet["instances"]) / sum(h[k] for h in fleet["hosts"]) for k in workloads.KEYS
        )
        widest = max(Counter(group for i in fleet["instances"] for group in i["groups"]).values())
        least = math.ceil(max(1 / free, count / (count - widest)))
        extra.append(len(result["batches"]) - least if result["complete"] else math.inf)
    return max(extra) <= 1, f"{extra} batches more than capacity and anti-affinity demand"


def questions(args, plot):
    small = {"vcpus": 2, "memory_mb": 4096, "storage": "ceph"}
    asked = (
        ("spare_capacity", 30, (small,), {"keep_spare": True}),
        ("select_hosts", 30, (small,), {"keep_spare": True}),
        ("plan_rebalance", 30, (), {"max_moves": 10}),
        ("plan_rolling", 300, (), {}),
    )
    slowest = {}
    for (name, count, given, options), fill in itertools.product(asked, (0.7, 0.93)):
        fleet = workloads.small_guests(count, args.seed, fill)
        _, placing = quickest("plan_placement", *workloads.anew(fleet))
        _, seconds = call(name, fleet, *given, **options)
        slowest[name] = max(slowest.get(name, (0, 0)), (seconds / placing, seconds))
    figures = (f"{name} {seconds:.2f} s, {ratio:.0f}x" for name, (ratio, seconds) in slowest.items())
    return max(slowest.values())[0] <= 60, "; ".join(figures) + " one placement"


def misses(args, plot):
    counts = {family.__name__: Counter() for family in oracle.FAMILIES}
    for family, seed in itertools.product(oracle.FAMILIES, range(args.seed, args.seed + args.cases)):
        fleet, requests = family(seed)
        plan, _ = call("plan_placement", fleet, requests)
        counts[family.__name__]["placed" if plan["complete"] else oracle.can_be_placed(fleet, requests)] += 1
    figures = (
        f"{name}: {c[True]} missed, {c['placed']} placed, {c[False]} impossible, {c[None]} beyond HiGHS too"
        for name, c in counts.items()
    )
    total = sum(counts.values(), Counter())
    return total[True] < 0.01 * (total[True] + total["placed"]), "; ".join(figures)


def cloud(args, plot):
    if not args.huawei:
        return None, "give --huawei"
    hosts = [
        {
            "name": row["name"],
            "rack": row["rack"],
            "vcpus": row["vcpus"],
            "cpu_ratio": 1,
            "memory": row["memory_gib"] + "G",
        }
        for row in csv.DictReader((args.huawei / "hosts.csv").read_text().splitlines())
    ]
    rules = {
        "affinity": {"policy": "affinity", "scope": "rack"},
        "anti-affinity": {"policy": "anti-affinity"},
        "fault_domain": {"policy": "anti-affinity", "scope": "rack"},
    }
    left = []
    for path in sorted(args.huawei.glob("requests_*.csv")):
        groups, requests = {}, {}
        for number, row in enumerate(csv.DictReader(path.read_text().splitlines())):
            group = row["strategy"] and f"{row['strategy']}-{row['group']}"
            groups |= {group: rules[row["strategy"]]} if group else {}
            size = {"vcpus": row["vcpus"], "memory": row["memory_gib"] + "G"}
            partition = row["domain"] if row["strategy"] == "fault_domain" else None
            requests[f"vm{number}"] = {**size, "groups": group, "partition": partition}
        left.append(len(call("plan_placement", {"hosts": hosts[:1200], "groups": groups}, requests)[0]["unplaced"]))
    return left and not any(left), f"{left} requests left out on 1,200 hosts"


BENCHMARKS = {
    f.__name__: f for f in (speed, growth, audit, packing, evacuation, balance, rolling, questions, cloud, misses)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=200, help="of each family, for misses")
    parser.add_argument("--huawei", type=Path, help="a folder with hosts.csv and requests_*.csv")
    parser.add_argument("--plot", type=Path, help="where to write an SVG")
    args, plot, missed = parser.parse_args(), {}, False
    init_plugin_loader([str(COLLECTIONS)])
    for name in args.names or BENCHMARKS:
        met, figure = BENCHMARKS[name](args, plot)
        missed |= met is not None and not met
        print(f"{'-' if met is None else 'met' if met else 'MISSED':6} {name}: {figure}", flush=True)
    if args.plot:
        args.plot.write_text(bars(plot))
    return missed


if __name__ == "__main__":
    sys.exit(main())
