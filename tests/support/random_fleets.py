"""Small seeded fleets in which every kind of rule turns up, some of them already broken."""

import random

from .referee import RESOURCES, Referee, demand

POLICIES = ("anti-affinity", "anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity")
NEEDS = ({"gpu": 1}, {"gpu": 1}, {"gpu": 2}, {"licence": 2}, {"gpu": 1, "licence": 1})


def some(rng, chance, **choices):
    """Each key with that chance, and then one of its values."""
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}


def host(rng, number, states):
    return {
        "name": f"h{number}",
        "vcpus": rng.choice((4, 8, 8, 16)),
        "cpu_ratio": rng.choice((1, 1.5, 4)),
        "memory_mb": rng.choice((8, 12, 16)) * 1024,
        **some(rng, 0.9, rack=("r1", "r2", "r3"), zone=("a", "b"), storage=(["nfs"],), cpu_features=(["avx"],)),
        **some(rng, 0.7, labels=({"disk": "ssd"}, {"disk": "hdd"}), networks=(["10.0.0.0/16"],), arch=("x86_64",)),
        **some(rng, 0.5, disk_gb=(60, 200), offers=(["bridge:br0"],)),
        **some(rng, 0.1, cell=("c1",), reserved_memory_mb=(1024,), unmanaged=({"memory_mb": 2048, "disk_gb": 70},)),
        **some(rng, states, state=("maintenance", "unknown", "down")),
    }


def group(rng, number):
    policy = rng.choice(POLICIES)
    return {
        "name": f"g{number}",
        "policy": policy,
        **some(rng, 0.4, scope=("rack", "rack", "zone", "disk")),
        **some(rng, 0.25 * (policy == "anti-affinity"), max_per_scope=(2,)),
        **some(rng, 0.2 * (policy != "affinity"), max_moving=(1, 2)),
        **some(rng, 0.2, max_unavailable=(0, 1, 2)),
    }


def instance(rng, name, fleet):
    hosts, groups = ([entry["name"] for entry in fleet[key]] for key in ("hosts", "groups"))
    return {
        "name": name,
        "vcpus": rng.choice((1, 1, 2, 2, 4, 6)),
        "memory_mb": rng.choice((1, 1, 2, 2, 3, 4, 6)) * 1024,
        "groups": sorted(rng.sample(groups, min(len(groups), rng.choice((0, 0, 1, 1, 1, 2))))),
        **some(rng, 0.6, storage=("nfs",), disk_gb=(10, 30)),
        **some(rng, 0.2, priority=(1, 5, -1), partition=("p", "q"), home=hosts, move=("cold", "cold", "never")),
        **some(rng, 0.1, state=("stopped",), sticky=(True,), on_drain=("stop",), on_failure=("recreate", "ignore")),
        **some(rng, 0.07, zone=("a", "b"), cpu_features=(["avx"],), hosts=(sorted(rng.sample(hosts, 2)),), near=hosts),
        **some(rng, 0.03, where=("labels.disk == 'ssd'",), network=("10.0.1.0/24",), needs=(["bridge:br0"],)),
        **(some(rng, 0.4, resources=NEEDS) if "resources" in fleet["hosts"][0] else {}),
        **some(rng, 0.03, arch=("x86_64",), cell=("c1",)),
    }


def welcome(fleet, guest):
    """The hosts on which it would break no rule."""
    referee = Referee(fleet)
    return [
        name
        for name in referee.hosts
        if referee.suits(guest, name)
        and all(demand(guest, key) <= max(0, referee.free(name, key)) for key in RESOURCES)
        and all(
            referee.excess(g, [*fleet["instances"], {**guest, "host": name}]) <= referee.found[g]
            for g in guest["groups"]
            if referee.binds(g)
        )
    ]


def random_fleet(seed, hosts=(2, 7), crowding=(1, 5), states=0.15, sloppy=0.08):
    """Returns the generator too, for what is to be asked of the fleet. Every third has further resources."""
    rng = random.Random(seed)
    count = rng.randint(*hosts)
    fleet = {
        "hosts": [host(rng, number, states) for number in range(count)],
        "groups": [group(rng, number) for number in range(rng.randint(0, count))],
        "instances": [],
        "coordinates": [
            {"Node": f"h{number}", "Coord": {"Vec": [rng.random() / 100, rng.random() / 100]}}
            for number in range(count)
        ],
    }
    if seed % 3 == 1:
        for entry in fleet["hosts"]:
            entry["resources"] = some(rng, 0.7, gpu=(1, 2, 4), licence=(0, 3, 6))
            entry.update(some(rng, 0.1, unmanaged=({"resources": {"gpu": 1}},)))
    for number in range(int(count * rng.uniform(*crowding))):
        guest = instance(rng, f"i{number}", fleet)
        choices = [entry["name"] for entry in fleet["hosts"]] if rng.random() < sloppy else welcome(fleet, guest)
        if choices:
            fleet["instances"].append({**guest, "host": rng.choice(choices), **some(rng, sloppy / 3, held=("Busy",))})
    return rng, fleet


def random_options(rng, fleet):
    hosts, groups = ([entry["name"] for entry in fleet[key]] for key in ("hosts", "groups"))
    return {
        **some(rng, 0.4, strategy=("pack",)),
        **some(
            rng, 0.15, avoid=([rng.choice(hosts)],), cross_cell=(True,), waive=(rng.sample(groups, len(groups) // 2),)
        ),
        **some(rng, 0.1, keep_spare=(True,)),
    }


def random_requests(rng, fleet):
    requests = [instance(rng, f"n{number}", fleet) for number in range(rng.randint(0, 2 * len(fleet["hosts"])))]
    for known in rng.sample(fleet["instances"], rng.randint(0, len(fleet["instances"]) // 2)):
        other = instance(rng, known["name"], fleet)
        keys = (
            "vcpus",
            "memory_mb",
            "disk_gb",
            "groups",
            "partition",
            "hosts",
            "zone",
            "priority",
            "move",
            "resources",
        )
        changed = {key: other[key] for key in keys if key in other and rng.random() < 0.3}
        requests.append({"name": known["name"], **changed, **some(rng, 0.3, state=("absent", "stopped", "running"))})
    return requests


def shuffled(rng, value):
    """The same input in another order."""
    if isinstance(value, dict):
        return {
            key: value[key] if key == "Vec" else shuffled(rng, value[key])
            for key in rng.sample(list(value), len(value))
        }
    return [shuffled(rng, entry) for entry in rng.sample(value, len(value))] if isinstance(value, list) else value
