"""Invented fleets for the status page."""

import random

SERVICES = ["api", "web", "cache", "queue", "search", "ci", "mail", "logs", "proxy", "wiki", "build", "auth"]


def seeded_fleet(hosts, per_rack=20, per_host=10):
    """Hosts about two thirds full, with every fourth service in an anti-affinity group."""
    chance = random.Random(hosts)
    fleet = {"hosts": [], "groups": [], "instances": []}
    for number in range(hosts):
        rack = number // per_rack
        host = {"name": f"kvm{number + 1}", "vcpus": 32, "memory_mb": 262144, "disk_gb": 2000, "storage": ["ceph"]}
        fleet["hosts"].append({**host, "rack": f"r{rack + 1}", "zone": f"z{rack // 20 + 1}"})
    for number in range(hosts * per_host // 4):
        service = f"{SERVICES[number % len(SERVICES)]}{number // len(SERVICES) + 1}"
        groups = [service] if number % 4 == 0 else []
        fleet["groups"] += [{"name": name, "policy": "anti-affinity"} for name in groups]
        vcpus = chance.choice([1, 2, 2, 4, 4, 8])
        size = {"vcpus": vcpus, "memory_mb": vcpus * 4096, "disk_gb": vcpus * 40}
        keys = {**size, "groups": groups, "storage": chance.choice(["ceph", "ceph", "local"])}
        for copy, host in enumerate(chance.sample(fleet["hosts"], min(4, hosts)), start=1):
            fleet["instances"].append({"name": f"{service}-{copy}", "host": host["name"], **keys})
    return fleet
