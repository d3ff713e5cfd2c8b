"""Fleets in a few words, for tests that tell one story. Sizes are GiB of memory."""

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api

from .referee import Referee


def host(name, gib=8, **keys):
    return {"name": name, "vcpus": 64, "memory_mb": gib * 1024, "storage": ["nfs"], **keys}


def hosts(count, **keys):
    return [host(f"h{number}", **keys) for number in range(1, count + 1)]


def new(name, gib=1, *groups, **keys):
    return {"name": name, "vcpus": 1, "memory_mb": gib * 1024, "storage": "nfs", "groups": list(groups), **keys}


def on(where, name, gib=1, *groups, **keys):
    return new(name, gib, *groups, host=where, **keys)


def group(name, policy, **keys):
    return {"name": name, "policy": policy, **keys}


def fleet(hosts, *others, **keys):
    """`others` are groups and instances, in any order."""
    groups = [entry for entry in others if "policy" in entry]
    return {"hosts": hosts, "groups": groups, "instances": [entry for entry in others if "host" in entry], **keys}


def planned(planner, fleet, *args, **options):
    """The plan, once the referee has passed it."""
    plan = planner(fleet, *args, **options)
    Referee(fleet, **options).play(plan, args[0] if planner is api.plan_placement else ())
    return plan


def told(plan):
    """Each wave as text."""
    return [", ".join(f"{s['action']} {s['instance']} {s['target'] or ''}".strip() for s in w) for w in plan["waves"]]


def reasons(plan):
    return {entry["instance"]: entry["reason"] for entry in plan["unplaced"]}
