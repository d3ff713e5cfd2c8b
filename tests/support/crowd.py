"""Eight runs at once, from two inventories, each asking for one member of a group that five hosts can hold."""

from .cluster import instance

GROUPS = {"web": {"policy": "anti-affinity"}}


def start_eight(cluster):
    """By the name of the instance that each asks for."""
    runs = {}
    for side in ("east", "west"):
        names = [f"{side}-{number}" for number in range(4)]
        members = [instance(name, groups="web") for name in names]
        inventory = cluster.inventory(side, quorate_groups=GROUPS, quorate_instances=members)
        runs |= {name: cluster.start("place", inventory=inventory, target=name) for name in names}
    return runs


def assert_five_are_placed_apart(cluster, runs):
    outcomes = {name: run.wait() for name, run in runs.items()}
    where = cluster.where()
    assert sorted(where.values()) == sorted(cluster.hosts), [outcome.output for outcome in outcomes.values()]
    for name, outcome in outcomes.items():
        if name in where:
            assert outcome.succeeded().artifact["plan"]["assignments"] == {name: where[name]}
        else:
            assert outcome.failed("No valid host").artifact["plan"]["unplaced"][0]["rejected"] == {"group:web": 5}
