"""Invented fleets for the status page."""

import random
from collections import Counter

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


def _instances(stem, hosts, vcpus, gib, **keys):
    size = {"vcpus": vcpus, "memory_mb": gib * 1024, "disk_gb": gib * 10, "storage": "ceph"}
    names = [f"{stem}{number}" for number in range(1, len(hosts) + 1)] if hosts[1:] else [stem]
    return [{"name": name, "host": f"kvm{host}", **size, **keys} for name, host in zip(names, hosts, strict=True)]


def small_company():
    """Nine hosts in three racks on a bad day: one is in maintenance, and two databases share a rack."""
    size = {"vcpus": 32, "memory_mb": 262144, "disk_gb": 2000, "storage": ["ceph"]}
    hosts = [{"name": f"kvm{number}", "rack": "ABC"[(number - 1) // 3], **size} for number in range(1, 10)]
    hosts[1]["unmanaged"] = {"vcpus": 4, "memory_mb": 24576}
    hosts[5]["state"] = "maintenance"
    hosts[6]["memory_mb"] = 524288
    return {
        "hosts": hosts,
        "groups": [
            {"name": "db", "policy": "anti-affinity", "scope": "rack"},
            {"name": "etcd", "policy": "anti-affinity", "scope": "rack"},
            {"name": "web", "policy": "anti-affinity"},
            {"name": "ci", "policy": "soft-anti-affinity"},
        ],
        "instances": [
            *_instances("db", [1, 3, 8], 16, 64, groups=["db"]),
            *_instances("etcd", [2, 4, 9], 2, 8, groups=["etcd"]),
            *_instances("web", [1, 2, 4, 5, 8, 9], 8, 24, groups=["web"]),
            *_instances("ci", [3, 4, 5, 9], 16, 48, groups=["ci"]),
            *_instances("cache", [1, 5, 8], 4, 32),
            *_instances("queue", [2, 4], 4, 16),
            *_instances("search", [2, 9], 8, 56),
            *_instances("dns", [3, 7], 1, 4),
            *_instances("warehouse", [7], 32, 320),
            *_instances("wiki", [1], 2, 12),
            *_instances("git", [3], 4, 24),
            *_instances("mail", [5], 4, 20, storage="local"),
            *_instances("logs", [7], 8, 48),
            *_instances("backup", [6], 4, 40, storage="local", state="stopped"),
            *_instances("staging", [4], 8, 40, state="stopped"),
        ],
    }


def bad_night():
    """What `write_page` takes: the small company with GPUs, a degraded host, and a guest frozen by a full disk."""
    # Scripts import this file before they have told Ansible where the collection is.
    from ansible_collections.quorate.cluster.plugins.plugin_utils.status.details import Observed

    fleet = small_company()
    named = {one["name"]: one for one in fleet["hosts"] + fleet["instances"]}
    named["kvm7"]["resources"], named["warehouse"]["resources"] = {"gpu": 4}, {"gpu": 2}
    named["kvm9"]["state"] = "unknown"
    fleet["groups"].append({"name": "shop", "policy": "soft-affinity", "scope": "rack"})
    for name in ("web1", "web2", "cache1", "search1"):
        named[name]["groups"] = [*named[name].get("groups", ()), "shop"]
    observed = {
        "mail": Observed(["192.0.2.25"], "paused", "ioerror", "paused: ioerror"),
        "web2": Observed(["192.0.2.82"], "running", None, "running", outlives_host=True),
    }
    hang = "Host kvm9 is degraded (libvirt did not answer in 30 s), so nothing is known of its 4 instances"
    findings = [
        finding("host_degraded", "kvm9", hang),
        finding("io_error", "mail", "mail on kvm5 is paused by an I/O error (vda: no space)"),
        finding("group_broken", "db", "Group db (anti-affinity) allows 1 for each rack, but has db1, db2 on rack A"),
    ]
    master = {"db": {"outcome": "agreed", "master": "kvm1", "silent": []}}
    return {"cluster": "production", "fleet": fleet, "findings": findings, "observed": observed, "master": master}


def finding(kind, subject, message=None):
    return {"kind": kind, "subject": subject, "message": message or f"Something is wrong with {subject}"}


def step(action, instance, source, target):
    return {"action": action, "instance": instance, "source": source, "target": target}


def past_job(job, target, outcome, finished="2030-01-02T03:04:05Z", steps=(), reasons=(), **keys):
    """An entry of the history."""
    return {
        "job": job,
        "target": target,
        "target_count": len(target or ()),
        "destination": [],
        "outcome": outcome,
        "complete": outcome == "done",
        "changed": bool(steps),
        "finished": finished,
        "times": 1,
        "user": "ops",
        "controller": "bastion",
        "inventory": "production",
        "steps": steps,
        "counts": Counter(one["action"] for one in steps),
        "unplaced": len(reasons),
        "reasons": reasons,
        "reason_count": len(reasons),
        **keys,
    }
