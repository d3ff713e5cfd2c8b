"""Invented days of CPU use, replayed with a rebalance every half hour. The score is the demand that found no CPU."""

import math
import random
import statistics
from collections import Counter
from dataclasses import dataclass

SAMPLES_A_DAY, SAMPLES_SEEN, SAMPLES_BETWEEN_RUNS = 288, 12, 6


def _trace(rng, vcpus):
    """Most guests idle. Others follow office hours, or run batch jobs of minutes to hours."""
    kind, start = rng.choices(("idle", "office", "batch"), (5, 2, 3))[0], rng.gauss(96, 30)
    level, peak, busy, samples = rng.uniform(0.01, 0.1), rng.uniform(0.5, 1), False, []
    mean_length = rng.choice((2, 12, 48))
    for now in range(SAMPLES_A_DAY):
        busy ^= rng.random() < (1 if busy else 0.4) / mean_length
        office = max(0.0, math.sin(math.pi * (now - start) / 144))
        share = level + peak * {"idle": 0, "office": office / 2, "batch": busy}[kind]
        samples.append(vcpus * min(1.0, share * rng.lognormvariate(0, 0.15)))
    return samples


@dataclass
class Day:
    """Twenty guests on each host, spread evenly by size. On average the hosts are 70 % busy."""

    fleet: dict
    traces: dict

    @classmethod
    def invented(cls, seed, hosts=10):
        rng = random.Random(seed)
        sizes = sorted(rng.choices((1, 2, 4, 8), (4, 3, 2, 1), k=20 * hosts))
        guests = [
            {
                "name": f"g{number}",
                "vcpus": size,
                "memory_mb": size * 2048,
                "storage": "nfs",
                "host": f"h{number % hosts}",
            }
            for number, size in enumerate(sizes)
        ]
        traces = {guest["name"]: _trace(rng, guest["vcpus"]) for guest in guests}
        threads = max(8, math.ceil(sum(map(statistics.fmean, traces.values())) / 0.7 / hosts))
        size = {"vcpus": threads, "cpu_ratio": 16, "memory_mb": 2**20, "storage": ["nfs"]}
        return cls({"hosts": [{"name": f"h{number}", **size} for number in range(hosts)], "instances": guests}, traces)

    def replay(self, rebalance):
        """The unmet demand, in CPUs summed over samples, and the moves. `rebalance` maps a fleet to new hosts."""
        where = {guest["name"]: guest["host"] for guest in self.fleet["instances"]}
        threads, unmet, moves = self.fleet["hosts"][0]["vcpus"], 0.0, 0
        for now in range(SAMPLES_SEEN, SAMPLES_A_DAY):
            if now % SAMPLES_BETWEEN_RUNS == 0:
                moved = rebalance(self._seen_at(now, where))
                where |= moved
                moves += len(moved)
            asked = Counter()
            for name, host in where.items():
                asked[host] += self.traces[name][now]
            unmet += sum(cpus - threads for cpus in asked.values() if cpus > threads)
        return unmet, moves

    def unavoidable(self):
        """The demand beyond all hosts' threads together."""
        threads = sum(host["vcpus"] for host in self.fleet["hosts"])
        return sum(max(0, sum(now) - threads) for now in list(zip(*self.traces.values(), strict=True))[SAMPLES_SEEN:])

    def _seen_at(self, now, where):
        guests = [
            {**guest, "host": where[guest["name"]], "load": self.traces[guest["name"]][now - SAMPLES_SEEN : now]}
            for guest in self.fleet["instances"]
        ]
        return {**self.fleet, "instances": guests}


def by_planner(plan_rebalance):
    return lambda fleet: plan_rebalance(fleet, by="load")["assignments"]


def by_threshold(fleet):
    """While the hosts' latest loads deviate by over 30 % of their mean, move a guest from the busiest to the idlest.

    It is the guest that leaves the two closest, and its move must take a tenth off the deviation.
    """
    loads, moved = Counter(dict.fromkeys((host["name"] for host in fleet["hosts"]), 0.0)), {}
    for guest in fleet["instances"]:
        loads[guest["host"]] += guest["load"][-1]
    while (deviation := statistics.pstdev(loads.values())) > 0.3 * statistics.fmean(loads.values()):
        (busiest, most), *__, (idlest, least) = loads.most_common()
        there = {
            g["name"]: g["load"][-1] for g in fleet["instances"] if g["host"] == busiest and g["name"] not in moved
        }
        name = min(there, key=lambda one: abs(most - least - 2 * there[one]))
        loads.update({busiest: -there[name], idlest: there[name]})
        if statistics.pstdev(loads.values()) > 0.9 * deviation:
            break
        moved[name] = idlest
    return moved


def totals(days, rebalance):
    return [sum(column) for column in zip(*(day.replay(rebalance) for day in days), strict=True)]
