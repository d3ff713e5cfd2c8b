"""Seeded stories of jobs, edits, kills, pauses and faults.

The model checks after every event that no guest runs twice or from an outdated disk. At the end the cluster is healed,
and must come to what the inventory asks.
"""

import os
import random
from contextlib import suppress

import pytest

from support.simulation import Killed, Simulation, kill, vm

SEEDS = range(*map(int, os.environ.get("QUORATE_STORY_SEEDS", "0:24").split(":")))
TURNS = 14
OPERATIONS = ("create", "restart", "start", "stop", "mark", "resize", "receive", "send", "arrive", "release", "discard")
EVENTS = [f"{when} {what}" for when in ("before", "after") for what in ("receive", "send", "arrive", "release")]
FAULTS = ("off", "cut", "reboot", "failing", "degraded")
SICKNESSES = [
    {"state": "stopped", "reason": "crashed"},
    {"state": "stopped", "reason": "shutdown"},
    {"state": "panicked", "reason": "panicked"},
    {"state": "paused", "reason": "ioerror"},
    {"state": "paused", "reason": "user"},
]


class Story:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.sim = Simulation(folder, hosts=4, max_parallel=1, groups={"pair": {"policy": "anti-affinity"}})
        self.hosts = sorted(self.sim.machines)
        self.asked = {}
        self.may_fence = []  # degraded hosts
        self.sim.vars["instances"] = self.asked
        for _ in range(4):
            self.add()
        self.play("place").succeeded()
        for name in self.asked:
            self.sim.guest(name)["autostart"] = self.random.random() < 0.7
        self.play("start").succeeded()

    def play(self, job, **options):
        print(f"--- {job} {options}")
        result = self.sim.play(job, confirm=[*sorted(self.asked), *self.may_fence], **options)
        print(result.text)
        return result

    def add(self):
        pick, name = self.random.choice, f"i{len(self.asked)}"
        kinds = [{}, {}, {"on_failure": "ignore"}, {"storage": "local", "disk_gb": 1}]
        ways = [{}, {"move": "cold"}, {"move": "cold"}, {"on_drain": "stop"}]
        groups = ["pair"] if len(self.asked) < 2 else []
        self.asked[name] = vm(name, memory_mb=512, state="running", groups=groups, **pick(kinds), **pick(ways))
        print("add", self.asked[name])

    def edit(self):
        edits = [{"vcpus": 2}, {"state": "stopped"}, {"state": "running"}, {"state": "absent"}, {"priority": 1}]
        name, edit = self.random.choice(sorted(self.asked)), self.random.choice(edits)
        if self.asked[name]["state"] != "absent":
            print("edit", name, edit)
            self.asked[name].update(edit)

    def fault(self):
        at_work = [step[end] for step in self.sim.table("steps").values() for end in ("source", "target") if step[end]]
        host, kind = self.random.choice(at_work or self.hosts), self.random.choice(FAULTS)
        print("fault", host, kind)
        machine = self.sim.machines[host]
        machine.cut |= kind == "cut"
        if kind in ("off", "reboot"):
            self.sim.power_off(host)
        if kind == "reboot":
            self.sim.world.power_on(host)
        if kind == "failing":
            machine.failing.update(dict.fromkeys(self.random.sample(OPERATIONS, 3), "it is out of order"))
        if kind == "degraded":
            machine.fault = "libvirt hangs"

    def sicken(self):
        if running := sorted(self.sim.where().items()):
            (name, host), condition = self.random.choice(running), self.random.choice(SICKNESSES)
            print("sicken", name, condition)
            self.sim.guests()[name][host].update(condition=condition, running=condition["state"] != "stopped")

    def fix(self, host=None):
        host = host or self.random.choice(self.silent() or self.hosts)
        print("fix", host)
        self.sim.world.power_on(host)
        self.sim.machines[host].cut = False
        self.sim.machines[host].failing.clear()
        self.sim.machines[host].fault = None

    def silent(self):
        return [name for name, machine in self.sim.machines.items() if machine.cut or machine.fault or not machine.on]

    def any_job(self):
        pick = self.random.choice
        jobs = [
            *[("drain", {"target": pick(sorted(self.sim.where().values()) or self.hosts)})] * 4,
            *[("restore", {"target": pick(self.hosts)})] * 2,
            *[("evacuate", {"target": self.random.sample(self.silent(), k + 1)}) for k in range(len(self.silent()))]
            * 4,
            ("migrate", {"target": pick(sorted(self.asked)), "destination": pick(self.hosts)}),
            *((job, {"target": self.random.sample(sorted(self.asked), 2)}) for job in ("stop", "reboot", "reboot")),
            ("rolling", {"target": self.hosts[:2]}),
            *((job, {}) for job in ("place", "place", "start", "rebalance", "adopt", "status")),
        ]
        job, options = pick(jobs)
        return job, {**options, "allow_partial": self.random.random() < 0.3}

    def job(self):
        job, options = self.any_job()
        self.play(job, **options)

    def checked_job(self, job=None, **options):
        job, options = (job, options) if job else self.any_job()
        before = repr(self.sim.machines)
        foreseen = self.play(job, check=True, **options)
        assert repr(self.sim.machines) == before
        calm = self.is_calm()
        degraded = {name for name, one in self.sim.machines.items() if one.fault and one.on and not one.cut}
        self.sim.fenced.clear()
        result = self.play(job, **options)
        assert all(f"{host} would be fenced" in foreseen.text for host in self.sim.fenced)
        assert degraded.intersection(self.sim.fenced) <= set(self.may_fence)
        if calm:
            assert (foreseen.ok, foreseen.artifact["changed"]) == (result.ok, result.artifact["changed"])

    def rescue(self):
        self.fault()
        if silent := self.silent():
            self.may_fence = self.random.sample(silent, self.random.randrange(2))
            self.checked_job("evacuate", target=silent)
            self.may_fence = []

    def check_status(self):
        """With no finding, all that should run does, bar what waits on a drained host by its own policy."""
        if self.play("status").succeeded().artifact["findings"]:
            return
        hosts, guests = self.sim.table("hosts"), self.sim.guests()
        for name, record in self.sim.table("instances").items():
            waits = record["keys"].get("on_drain") == "stop" and hosts[record["host"]]["state"] == "maintenance"
            runs = any(one["running"] and not one.get("condition") for one in guests.get(name, {}).values())
            assert runs or waits or record["state"] == "stopped" or name in self.sim.table("steps"), name

    def troubled_job(self):
        job, options = self.any_job()
        actions = self.random.choice([[kill], [self.fault], [self.fault], [self.fault, kill]])
        event = self.random.choice([self.random.randrange(3, 24), self.random.choice(EVENTS)])
        print("at", event)
        self.sim.at(event, lambda: [action() for action in actions])
        with suppress(Killed):
            self.play(job, **options)
        self.sim.on_event = lambda what: None
        if self.silent() and self.random.random() < 0.5:
            self.play("evacuate", target=self.silent())

    def paused_job(self):
        """Another run takes it for dead, and it wakes when that one has ended."""
        events = iter(range(self.random.randrange(1, 14), -1, -1))

        def on_event(what):
            if what.endswith("ledger") and not next(events):
                self.sim.on_event = lambda what: None
                self.random.choice([self.job, self.job, self.troubled_job])()

        self.sim.on_event = on_event
        self.job()
        self.sim.on_event = lambda what: None

    def lose_ledger(self):
        if self.is_calm():
            self.sim.ledger_path.unlink()
            self.play("adopt").succeeded()

    def is_calm(self):
        return not (self.silent() or self.sim.table("steps") or any(one.failing for one in self.sim.machines.values()))

    def tell(self):
        turns = [self.add, self.edit, self.edit, self.fault, self.fix, self.fix, self.job, self.checked_job]
        turns += [self.sicken, self.sicken, self.rescue, self.rescue]
        for _ in range(TURNS):
            self.random.choice([*turns, self.lose_ledger, *[self.paused_job] * 2, *[self.troubled_job] * 7])()
            self.sim.check()
            self.check_status()

    def heal(self):
        for host in self.hosts:
            self.fix(host)
        self.sim.check()
        self.play("restore", target=self.hosts, allow_partial=True)
        self.play("place").succeeded()
        self.play("start").succeeded()
        self.play("place").succeeded(changed=False)
        assert not any(self.sim.guest(name).get("condition") for name in self.sim.where())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_healed_cluster_comes_to_what_is_asked(tmp_path, seed):
    story = Story(tmp_path, seed)
    story.tell()
    story.heal()
    sim, asked = story.sim, story.asked
    assert sim.where().keys() == {name for name in asked if asked[name]["state"] == "running"}
    assert {name: list(copies) for name, copies in sim.guests().items()} == {
        name: [record["host"]] for name, record in sim.table("instances").items()
    }
    assert sim.guests().keys() == {name for name in asked if asked[name]["state"] != "absent"}
    assert all(sim.guest(name)["definition"]["vcpus"] == asked[name]["vcpus"] for name in sim.guests())
    assert not sim.table("steps")
    assert {record["state"] for record in sim.table("hosts").values()} == {"up"}
