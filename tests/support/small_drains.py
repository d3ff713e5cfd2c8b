"""Small, crowded fleets, and a plain search of every way to empty their host h0. Only the referee judges its moves."""

import copy
import itertools
import random

from .random_fleets import some
from .referee import RESOURCES, Referee, capacity, demand

GROUPS = ("anti-affinity", "anti-affinity", "affinity")


def crowded_fleet(seed):
    """Three or four hosts, and five to eight guests that the hosts besides h0 have just room for, in sum.

    Every other fleet has groups, cards and other rules too.
    """
    rng = random.Random(seed)
    ruled = seed % 2
    hosts = [{"name": f"h{n}", "cpu_ratio": 1, "rack": rng.choice("ab")} for n in range(rng.choice((3, 3, 4)))]
    groups = [{"name": f"g{n}", "policy": rng.choice(GROUPS), **some(rng, 0.3, scope=("rack",))} for n in range(ruled)]
    guests = [
        {
            "name": f"v{number}",
            "vcpus": rng.randint(1, 6),
            "memory_mb": rng.randint(2, 9),
            **some(rng, 0.3 * ruled, groups=(["g0"],), resources=({"gpu": 1},)),
            **some(rng, 0.07 * ruled, sticky=(True,), move=("cold",), priority=(1,)),
        }
        for number in range(rng.randint(5, 8))
    ]
    fleet = {"hosts": hosts, "groups": groups, "instances": guests}
    # Each host can hold what it has in two random arrangements, of which the second leaves h0 empty.
    now = [hosts[0], *(rng.choice(hosts) for _ in guests[1:])]
    later = [rng.choice(hosts[1:]) for _ in guests]
    for host in hosts:
        vcpus, memory, _, cards, _ = (
            max(sum(demand(g, key) for g, at in zip(guests, way, strict=True) if at is host) for way in (now, later))
            for key in RESOURCES
        )
        host.update(vcpus=max(1, vcpus + rng.randint(0, 2)), memory_mb=max(1, memory + rng.randint(0, 2)))
        host["resources"] = {"gpu": cards}
    for guest, host in zip(guests, now, strict=True):
        guest["host"] = host["name"]
    return fleet


def can_be_drained(fleet):
    start = Referee(fleet, avoid=["h0"])
    movable = [name for name, i in start.instances.items() if i["host"] == "h0" or not i.get("sticky")]
    pending, seen = [start], {tuple(i["host"] for i in start.instances.values())}
    while pending:
        state = pending.pop()
        if all(instance["host"] != "h0" for instance in state.instances.values()):
            return True
        for targets in _waves(state, movable):
            places = tuple(targets.get(name, instance["host"]) for name, instance in state.instances.items())
            wave = [state.step_to(name, host) for name, host in targets.items()]
            if places not in seen and not state.objection(wave):
                seen.add(places)
                pending.append(copy.copy(state))
                pending[-1].take(wave)
    return False


def _waves(state, movable):
    """Single moves, and any members of an affinity group at once. Targets without room are passed over, for speed."""
    free = {name: capacity(host) for name, host in state.hosts.items() if name != "h0"}
    for instance, key in itertools.product(state.instances.values(), RESOURCES):
        if instance["host"] in free:
            free[instance["host"]][key] -= demand(instance, key)
    roomy = {
        name: [
            host
            for host, room in free.items()
            if host != instance["host"] and all(demand(instance, key) <= max(0, room[key]) for key in RESOURCES)
        ]
        for name, instance in state.instances.items()
        if name in movable
    }
    yield from ({name: host} for name, hosts in roomy.items() for host in hosts)
    for group in (name for name, group in state.groups.items() if group["policy"] == "affinity"):
        members = [name for name in roomy if group in state.instances[name].get("groups", ())]
        for hosts in itertools.product(*([None, *roomy[name]] for name in members)):
            if len(targets := {name: host for name, host in zip(members, hosts, strict=True) if host}) > 1:
                yield targets
