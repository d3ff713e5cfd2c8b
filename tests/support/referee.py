"""Replays plans against the rules as the manual states them. It shares no code with the planners.

It reads the plain spelling only: lists of records, with `memory_mb` and `policy`.
"""

import ipaddress
import itertools
from collections import Counter, defaultdict

FURTHER = ("gpu", "licence")
RESOURCES = ("vcpus", "memory_mb", "disk_gb", *FURTHER)
MOVES = ("migrate", "restart")


def capacity(host):
    whole = {
        "vcpus": int(host["vcpus"] * host.get("cpu_ratio", 4)),
        "memory_mb": int((host["memory_mb"] - host.get("reserved_memory_mb", 0)) * host.get("memory_ratio", 1)),
        "disk_gb": host.get("disk_gb", float("inf")),
        **{key: amount_in(host, key) for key in FURTHER},
    }
    return {key: amount - amount_in(host.get("unmanaged", {}), key) for key, amount in whole.items()}


def amount_in(record, key):
    return (record.get("resources", {}) if key in FURTHER else record).get(key, 0)


def demand(instance, key):
    return 0 if key == "disk_gb" and instance.get("storage", "local") != "local" else amount_in(instance, key)


def domain(host, group):
    scope = group.get("scope", "host")
    return host["name"] if scope == "host" else host.get(scope, host.get("labels", {}).get(scope))


def running(instance):
    return instance.get("state", "running") == "running"


def restartable(instance):
    shared = instance.get("storage", "local") != "local"
    policy = instance.get("on_failure", "restart" if shared else "ignore")
    return policy == "recreate" or (policy == "restart" and shared)


class Referee:
    def __init__(self, fleet, waive=(), avoid=(), cross_cell=False, **_others):
        self.given = fleet
        self.hosts = {host["name"]: host for host in fleet["hosts"]}
        self.groups = {group["name"]: group for group in fleet.get("groups", [])}
        self.instances = {instance["name"]: instance for instance in fleet.get("instances", [])}
        self.waive, self.closed, self.cross_cell = set(waive), set(avoid), cross_cell
        self.start = dict(self.instances)
        self.found = {name: self.excess(name, self.instances.values()) for name in self.groups}
        self.steps, self.draining = [], True

    def fleet(self):
        return {**self.given, "instances": list(self.instances.values())}

    def moves(self):
        return sum(step["action"] in MOVES for step in self.steps)

    def state(self, host):
        return self.hosts[host].get("state", "up")

    def binds(self, name):
        return name in self.groups and name not in self.waive and not self.groups[name]["policy"].startswith("soft")

    def excess(self, name, instances):
        group, places = self.groups[name], defaultdict(set)
        apart = "anti" in group["policy"]
        for instance in instances:
            if name in instance.get("groups", ()) and not (apart and self.state(instance["host"]) == "down"):
                key = ("partition", instance["partition"]) if "partition" in instance else instance["name"]
                places[domain(self.hosts[instance["host"]], group)].add(key)
        if apart:
            return sum(max(0, len(keys) - group.get("max_per_scope", 1)) for keys in places.values())
        return max(0, len(places) - 1)

    def free(self, host, key):
        used = sum(demand(instance, key) for instance in self.instances.values() if instance["host"] == host)
        return capacity(self.hosts[host])[key] - used

    def suits(self, instance, name):
        """The rules between one instance and one host."""
        host, storage = self.hosts[name], instance.get("storage", "local")
        networks = map(ipaddress.ip_network, host.get("networks", ()))
        return all(
            (
                name in instance.get("hosts", [name]),
                all(instance[key] == host.get(key) for key in ("zone", "cell", "arch") if key in instance),
                "where" not in instance
                or f"labels.disk == '{host.get('labels', {}).get('disk')}'" == instance["where"],
                storage == "local" or storage in host.get("storage", ()),
                "network" not in instance or any(map(ipaddress.ip_network(instance["network"]).subnet_of, networks)),
                set(instance.get("needs", ())) <= set(host.get("offers", ())),
                instance["vcpus"] <= host["vcpus"],
                all(domain(host, self.groups[g]) is not None for g in instance.get("groups", ()) if self.binds(g)),
            )
        )

    def faults(self):
        """What an audit should find, bar spare capacity."""
        everyone = self.instances.values()
        return (
            {("overcommitted", host) for host in self.hosts if any(self.free(host, key) < 0 for key in RESOURCES)}
            | {("group_broken", name) for name in self.groups if self.binds(name) and self.excess(name, everyone)}
            | {("group_unknown", name) for i in everyone for name in i.get("groups", ()) if name not in self.groups}
            | {("misplaced", i["name"]) for i in everyone if not self.suits(i, i["host"])}
        )

    def play(self, plan, requests=()):
        requests = {request["name"]: request for request in requests}
        self.draining = not requests
        for wave in plan["waves"]:
            assert wave
            assert self.objection(wave, requests) is None, f"{self.objection(wave, requests)}: {wave}"
            self.take(wave, requests)
        moved = {n: i["host"] for n, i in self.instances.items() if self.start.get(n, {}).get("host") != i["host"]}
        assert plan["assignments"] == moved
        assert plan["complete"] == (not plan["unplaced"])
        worse = [n for n in sorted(self.groups) if self.excess(n, self.instances.values()) > self.found[n]]
        assert plan["waived"] == [name for name in worse if not self.groups[name]["policy"].startswith("soft")]
        for entry in plan["unplaced"]:
            assert entry["reason"]
            assert sum(entry["rejected"].values()) in (0, len(self.hosts))
        return self

    def take(self, wave, requests=None):
        after = {step["instance"]: self._after(step, requests or {}) for step in wave}
        self.instances = {name: i for name, i in {**self.instances, **after}.items() if i["host"]}
        self.steps = self.steps + wave

    def step_to(self, name, target):
        source = self.instances[name]["host"] if name in self.instances else None
        action = "create" if source is None else "restart" if self.state(source) == "down" else "migrate"
        return {"action": action, "instance": name, "source": source, "target": target}

    def objection(self, wave, requests=None):
        """Why the wave is not safe in every order, or None."""
        if len({step["instance"] for step in wave}) < len(wave):
            return "two steps for one instance"
        changes = [(step, self.instances.get(step["instance"]), self._after(step, requests or {})) for step in wave]
        objections = itertools.chain(
            (why for change in changes for why in self._about_step(*change, requests or {})),
            self._about_room(changes),
            (f"{name}: {why}" for name in self.groups for why in self._about_group(name, changes)),
        )
        return next(objections, None)

    def _after(self, step, requests):
        old, action = self.instances.get(step["instance"], {}), step["action"]
        new = {**old, "host": step["target"]}
        if action in ("create", "resize", "rebuild", "update"):
            new |= requests[step["instance"]]
            new |= {} if action == "create" else {"state": old.get("state", "running")}
        return new | {"start": {"state": "running"}, "stop": {"state": "stopped"}}.get(action, {})

    def _about_step(self, step, old, new, requests):
        action, source, target = step["action"], step["source"], step["target"]
        tests = {
            "wrong source": source == (old and old["host"]),
            "held": not new.get("held"),
            "wrong shape": (action == "delete") == (target is None)
            and (action in MOVES) == (None not in (source, target) and source != target),
            "not asked for": action in MOVES or new["name"] in requests or new.get("on_drain") == action,
            "source out of reach": not source
            or self.state(source) in (("down",) if action == "restart" else ("up", "maintenance")),
        }
        if action == "create" or action in MOVES:
            tests["target closed"] = self.state(target) == "up" and target not in self.closed
            tests["target does not suit"] = self.suits(new, target)
        if action in MOVES:
            here, there = self.hosts[source], self.hosts[target]
            live = action == "migrate" and running(new) and new.get("move", "live") == "live"
            tests["leaves its cell"] = self.cross_cell or here.get("cell") == there.get("cell")
            tests["may not move"] = restartable(new) if action == "restart" else new.get("move") != "never"
            tests["features"] = not live or set(new.get("cpu_features", ())) <= set(there.get("cpu_features", ()))
        if action == "resize":
            tests["disk shrinks"] = new.get("disk_gb", 0) >= old.get("disk_gb", 0)
            tests["too wide"] = new["vcpus"] == old["vcpus"] or new["vcpus"] <= self.hosts[target]["vcpus"]
        return (why for why, holds in tests.items() if not holds)

    def _about_room(self, changes):
        taken = Counter()
        for (step, old, new), key in itertools.product(changes, RESOURCES):
            if step["target"]:
                kept = demand(old, key) if step["source"] == step["target"] else 0
                taken[step["target"], key] += max(0, demand(new, key) - kept)
        return (
            f"{host} overflows {key}" for (host, key), more in taken.items() if more and more > self.free(host, key)
        )

    def _about_group(self, name, changes):
        group = self.groups[name]
        own = [change for change in changes if any(name in i.get("groups", ()) for i in change[1:] if i)]
        if not own:
            return
        migrating = [new for step, _, new in own if step["action"] == "migrate"]
        if len(migrating) > group.get("max_moving", len(migrating)):
            yield "too many migrate"
        arrivals = [new for _, _, new in own if new["host"]]
        after = [i for i in {**self.instances, **{new["name"]: new for _, _, new in own}}.values() if i["host"]]
        if self.binds(name):
            if self.excess(name, after) > self.found[name]:
                yield "more broken"
            stay = {new["name"] for step, _, new in own if step["source"] == step["target"] and name in new["groups"]}
            in_flight = self.excess(name, [*(i for i in self.instances.values() if i["name"] not in stay), *arrivals])
            if group["policy"] == "anti-affinity" and in_flight and not self.found[name]:
                yield "broken in flight"
        cold = {new["name"] for new in migrating if new.get("move") == "cold" and running(new)}
        limit = group.get("max_unavailable", 1 if group["policy"] == "anti-affinity" else None)
        drained = any(step["action"] == "stop" and self.draining for step, _, _ in own)
        if limit is not None and name not in self.waive and (cold or drained):
            members = [i for i in (*self.instances.values(), *after) if name in i.get("groups", ())]
            away = cold | {i["name"] for i in members if not running(i) or self.state(i["host"]) == "down"}
            if len(away) > limit:
                yield "too many unavailable"
