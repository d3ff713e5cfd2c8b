"""HiGHS as an oracle: does a complete placement exist? And small, hard batches to put to it."""

import random
from collections import Counter, defaultdict

import highspy

from .random_fleets import instance, random_fleet, some, welcome
from .referee import RESOURCES, Referee, demand, domain


def can_be_placed(fleet, requests, seconds=20):
    """True, False, or None if the solver ran out of time. The fleet's groups must be unbroken."""
    referee, model = Referee(fleet), highspy.Highs()
    model.silent()
    model.setOptionValue("time_limit", float(seconds))
    model.setOptionValue("threads", 1)
    up = [host for host in referee.hosts if referee.state(host) == "up"]
    on = [(request, host, model.addBinary()) for request in requests for host in up if referee.suits(request, host)]
    for request in requests:
        choices = [chosen for other, _, chosen in on if other is request]
        if not choices:
            return False
        model.addConstr(model.qsum(choices) == 1)
    for host, key in ((host, key) for host in up for key in RESOURCES):
        terms = [demand(request, key) * chosen for request, there, chosen in on if there == host]
        if terms and referee.free(host, key) != float("inf"):
            model.addConstr(model.qsum(terms) <= max(0, referee.free(host, key)))
    for name in filter(referee.binds, referee.groups):
        _add_group(model, referee, name, on)
    model.run()
    return {highspy.HighsModelStatus.kOptimal: True, highspy.HighsModelStatus.kInfeasible: False}.get(
        model.getModelStatus()
    )


def _add_group(model, referee, name, on):
    group, used = referee.groups[name], defaultdict(lambda: defaultdict(model.addBinary))
    apart = group["policy"] == "anti-affinity"
    standing = [
        (i, i["host"], 1) for i in referee.instances.values() if not apart or referee.state(i["host"]) != "down"
    ]
    for member, host, chosen in standing + on:
        if name in member.get("groups", ()):
            place = domain(referee.hosts[host], group)
            flag = used[place][member.get("partition", (member["name"],))] if apart else used[None][place]
            model.addConstr(flag >= chosen)
    for flags in used.values():
        model.addConstr(model.qsum(flags.values()) <= group.get("max_per_scope", 1))


def every_rule(seed):
    """Requests that fill a fleet with every kind of rule, and often one more, which may or may not fit."""
    rng, fleet = random_fleet(seed, hosts=(3, 10), crowding=(0, 1), sloppy=0)
    filled, requests = {**fleet, "instances": list(fleet["instances"])}, []
    for number in range(6 * len(fleet["hosts"])):
        request = instance(rng, f"n{number}", fleet)
        if hosts := [host for host in welcome(filled, request) if Referee(fleet).state(host) == "up"]:
            filled["instances"].append({**request, "host": rng.choice(hosts)})
            requests.append(request)
    return fleet, requests + [instance(rng, "extra", fleet)] * (seed % 2)


def _cut(rng, whole, parts):
    shares = [rng.uniform(1, 2.5) for _ in range(parts)]
    return sorted(max(1, int(whole * share / sum(shares))) for share in shares)


def _cut_hosts(seed, pair):
    rng = random.Random(seed)
    count, fill = rng.randint(4, 16), rng.choice((0.9, 0.95, 0.98, 1))
    hosts = [{"name": f"h{number}", "vcpus": 128, "cpu_ratio": 1, "memory_mb": 512_000} for number in range(count)]
    sizes = []
    for _ in hosts:
        parts = rng.randint(2, 4)
        sizes += pair(rng, _cut(rng, 128 * fill, parts), _cut(rng, 512_000 * fill, parts))
    rng.shuffle(sizes)
    return {"hosts": hosts}, [{"name": f"n{n}", "vcpus": v, "memory_mb": m} for n, (v, m) in enumerate(sizes)]


def large_items(seed):
    """Each host is cut into two to four requests, whose vCPUs say nothing of their memory."""
    return _cut_hosts(seed, lambda rng, vcpus, memory: zip(vcpus, rng.sample(memory, len(memory)), strict=True))


def opposed_sizes(seed):
    """As above, but whoever has the most vCPUs has the least memory."""
    return _cut_hosts(seed, lambda rng, vcpus, memory: zip(vcpus, memory[::-1], strict=True))


def scarce_cards(seed):
    """Each host is cut into three to six requests, and on some hosts these share out all the cards and licences."""
    rng = random.Random(seed)
    hosts, requests = [], []
    for number in range(rng.randint(4, 14)):
        parts = rng.randint(3, 6)
        cuts = zip(_cut(rng, 60, parts), rng.sample(_cut(rng, 240_000, parts), parts), strict=True)
        own = [{"vcpus": vcpus, "memory_mb": memory, "resources": Counter()} for vcpus, memory in cuts]
        has = some(rng, 0.5, gpu=(2, 4, 8), licence=(3, 10))
        for name in Counter(has).elements():
            rng.choice(own[:3])["resources"][name] += 1
        hosts.append({"name": f"h{number}", "vcpus": 64, "cpu_ratio": 1, "memory_mb": 256_000, "resources": has})
        requests += own
    rng.shuffle(requests)
    return {"hosts": hosts}, [{"name": f"n{n}", **r, "resources": dict(r["resources"])} for n, r in enumerate(requests)]


FAMILIES = (every_rule, large_items, opposed_sizes, scarce_cards)
