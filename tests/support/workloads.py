"""Seeded fleets of cloud flavors, for the planners' tests and benchmarks."""

import random
import statistics
from collections import Counter

HOSTS = ((48, 192), (64, 256), (64, 384), (96, 384), (128, 384), (128, 512))  # threads, GiB
VCPUS = (1,) * 3 + (2,) * 7 + (4,) * 8 + (8,) * 6 + (12, 12, 16, 16, 16, 24, 32)
GIB_EACH = (2, 2, 2, 4, 4, 4, 4, 8, 8)
POLICIES = ("anti-affinity",) * 6 + ("soft-anti-affinity",) * 2 + ("affinity", "soft-affinity")
KEYS = ("vcpus", "memory_mb")


def _hosts(rng, count):
    shapes = enumerate(rng.choices(HOSTS, k=count))
    return [
        {"name": f"h{n:05}", "vcpus": vcpus, "cpu_ratio": 1, "memory_mb": gib * 1024, "storage": ["ceph"]}
        for n, (vcpus, gib) in shapes
    ]


def _flavor(rng):
    vcpus = rng.choice(VCPUS)
    return {"vcpus": vcpus, "memory_mb": vcpus * rng.choice(GIB_EACH) * 1024, "storage": "ceph", "groups": []}


def _residents(rng, host, fill):
    """Flavors that use that share of both its vCPUs and its memory, give or take a point."""
    while True:
        chosen, used = [], dict.fromkeys(KEYS, 0)
        for flavor in (_flavor(rng) for _ in range(50)):
            if all(used[key] + flavor[key] <= host[key] * min(1, fill + 0.01) for key in KEYS):
                chosen.append({**flavor, "host": host["name"]})
                used = {key: used[key] + flavor[key] for key in KEYS}
        if all(used[key] >= host[key] * (fill - 0.015) for key in KEYS):
            return chosen


def _named_and_grouped(rng, instances, policies=("anti-affinity",)):
    """Puts a third of them in groups, which the hosts that they have satisfy."""
    rng.shuffle(instances)
    groups, members = [], {}
    for number, instance in enumerate(instances):
        instance["name"] = f"vm{number:06}"
        if number % 3 == 0 and instance.get("host", number) not in members:
            if not members:
                groups.append({"name": f"g{len(groups)}", "policy": rng.choice(policies)})
                size = rng.choice((2, 3) if groups[-1]["policy"] == "affinity" else (2, 3, 3, 4, 5, 7))
            instance["groups"] = [groups[-1]["name"]]
            members[instance.get("host", number)] = instance
            members = members if len(members) < size else {}
    return groups


def batch(count, seed):
    """Empty hosts, and ten requests for each, with groups of every policy."""
    rng = random.Random(seed)
    hosts, requests = _hosts(rng, count), [_flavor(rng) for _ in range(10 * count)]
    return {"hosts": hosts, "groups": _named_and_grouped(rng, requests, POLICIES)}, requests


def occupied(count, seed, fills):
    rng = random.Random(seed)
    hosts = _hosts(rng, count)
    instances = [instance for host in hosts for instance in _residents(rng, host, rng.uniform(*fills))]
    return {"hosts": hosts, "groups": _named_and_grouped(rng, instances), "instances": instances}


def tight(count, seed, fill):
    """Empty hosts, and requests that are known to fit."""
    fleet = occupied(count, seed, (fill, fill))
    return fleet, [{key: i[key] for key in i if key != "host"} for i in fleet.pop("instances")]


def crowded(count, seed, fill):
    """A fleet with one more host, `source`, whose guests fit back where they were taken from."""
    fleet = occupied(count - 1, seed, (fill, fill))
    source = {**fleet["hosts"][0], "name": "source"}
    room, groups = {key: source[key] * fill for key in KEYS}, set()
    for instance in fleet["instances"]:
        if groups.isdisjoint(instance["groups"]) and all(instance[key] <= room[key] for key in KEYS):
            room = {key: room[key] - instance[key] for key in KEYS}
            groups.update(instance["groups"])
            instance["host"] = "source"
    return {**fleet, "hosts": [*fleet["hosts"], source]}


def skewed(count, seed):
    return occupied(count, seed, (0.15, 0.95))


def small_guests(count, seed, fill):
    """Like hosts in racks of five, each with some 25 guests on shared storage, of which most are kept apart."""
    rng, gib = random.Random(seed), round(280 / fill)
    shape = {"vcpus": 64, "memory_mb": gib * 1024, "storage": ["ceph"]}
    hosts, instances = [{"name": f"h{n:05}", "rack": f"r{n // 5}", **shape} for n in range(count)], []
    for host in hosts:
        room = gib * (fill + rng.uniform(-1, 1) * min(0.2, 1 - fill))
        for size in rng.choices((2, 4, 4, 8, 8, 8, 8, 16, 16, 32) * 3 + (64,), k=70):
            if size <= room:
                room -= size
                keys = {"vcpus": max(1, size // rng.choice((2, 4))), "memory_mb": size * 1024, "storage": "ceph"}
                instances.append({**keys, "name": f"vm{len(instances):06}", "host": host["name"], "groups": []})
    groups, drawn = [], rng.sample(instances, len(instances) * 3 // 4)
    for start in range(0, len(drawn), 3):
        policy, scope = rng.choice(
            [("anti-affinity", "host")] * 3 + [("anti-affinity", "rack"), ("soft-anti-affinity", "host")]
        )
        groups.append({"name": f"g{len(groups)}", "policy": policy, "scope": scope})
        racks = {int(instance["host"][1:]) // 5: instance for instance in drawn[start : start + 3]}
        for instance in racks.values():
            instance["groups"] = [groups[-1]["name"]]
    return {"hosts": hosts, "groups": groups, "instances": instances}


def anew(fleet):
    """The fleet with no instances, and a request for each of them."""
    return {**fleet, "instances": []}, [{key: i[key] for key in i if key != "host"} for i in fleet["instances"]]


def unevenness(fleet, moved):
    """The mean of the standard deviations of the hosts' vCPU and memory use, in percentage points."""
    used = Counter()
    for instance in fleet["instances"]:
        used.update({(moved.get(instance["name"], instance["host"]), key): instance[key] for key in KEYS})
    return statistics.mean(
        statistics.pstdev(100 * used[h["name"], key] / h[key] for h in fleet["hosts"]) for key in KEYS
    )
