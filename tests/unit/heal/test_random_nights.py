"""Seeded nights of faults under several watchers. `Night.check` sees to two copies and two masters at every step."""

import os
from collections import defaultdict
from random import Random

import pytest

from support.simulation import vm

SEEDS = range(*map(int, os.environ.get("QUORATE_NIGHT_SEEDS", "0:3").split(":")))
MORNINGS, FAULTS = 2, 25  # in a story, and at least so many before each
GRACE, WINDOW, RESTARTS = 10, 1800, 2
UNDER_WAY = 150  # seconds for which a fence that was decided on may still come
MOST_RUNS = 4


class Story:
    def __init__(self, night, seed):
        self.random = random = Random(seed)
        hosts = random.choice([0, 3, 4, 5, 6])
        names = [f"h{number}" for number in range(1, hosts + 1)]
        instances = [vm(f"web-{host}", home=[host]) for host in names]
        voters = random.choice([[], names[:3], list("abc"), list("abc")]) if hosts else list("abcde")
        if hosts and voters == list("abc") and random.random() < 0.5:
            instances += [vm(voter, home=[host]) for voter, host in zip(voters, names, strict=False)]
        self.max_fences = random.choice([1, 2, 3])
        settings = {"grace": GRACE, "window": WINDOW, "restarts": RESTARTS, "max_fences": self.max_fences}
        self.sim = night(hosts, instances, voters=voters, synchronous=random.choice(["*", ""]), heal=settings)
        self.instances = {one["name"] for one in instances}
        self.machines = [*names, *(voter for voter in voters if voter not in {*names, *self.instances})]
        self.sim.on_fence = self.judge_fence
        self.runs, self.outages, self.paused_at, self.faults = [], defaultdict(list), None, 0

    def judge_fence(self, victim):
        sim = self.sim
        if victim not in self.machines or not sim.is_on(victim):
            return
        recent = [name for name, when in sim.fences if name in self.machines and sim.now - when < WINDOW - UNDER_WAY]
        assert len(recent) < self.max_fences, f"{victim} is fenced after {recent}"
        outages = [began for began, ended in self.outages[victim] if sim.now - (ended or sim.now) < UNDER_WAY]
        assert outages and sim.now - min(outages) >= GRACE, f"{victim} has had no grace"
        assert sim.now - (self.paused_at or sim.now) < UNDER_WAY, f"{victim} is fenced in a pause"

    def wake_watchers(self):
        self.runs = [run for run in self.runs if not (run.result or run.is_killed)]
        for _ in range(min(self.random.choice([0, 1, 1, 2, 3]), MOST_RUNS - len(self.runs))):
            self.sim.after(self.random.random() * 2, lambda: self.runs.append(self.sim.start()))

    def lose(self, machine, begin, end, seconds):
        self.faults += 1
        outage = [self.sim.now, None]
        self.outages[machine].append(outage)
        begin(machine)

        def over():
            end(machine)
            outage[1] = self.sim.now

        self.sim.after(seconds, over)

    def some_seconds(self):
        return self.random.choice([1, 5, 9, 12, 20, 60, 600]) * self.random.uniform(0.8, 1.2)

    def cut(self, machine=None, seconds=None):
        machine, seconds = machine or self.random.choice(self.machines), seconds or self.some_seconds()
        self.lose(machine, self.sim.cut, lambda name: self.sim.cut(name, False), seconds)

    def flap(self):
        machine, delay = self.random.choice(self.machines), 0
        for _ in range(self.random.randint(2, 8)):
            down = self.random.uniform(0.5, 14)
            self.sim.after(delay, lambda down=down: self.cut(machine, down))
            delay += down + self.random.uniform(0.2, 5)

    def power_cut(self):
        self.lose(self.random.choice(self.machines), self.sim.power_off, self.sim.power_on, self.some_seconds())

    def switch_fails(self):
        for machine in self.random.sample(self.machines, self.random.randint(2, len(self.machines))):
            self.cut(machine)

    def controller_loses_one(self):
        """That is no outage, so a fence for it is judged to have had no grace."""
        machine = self.random.choice(self.machines)
        self.sim.behind_the_controller.add(machine)
        self.sim.after(self.some_seconds(), lambda: self.sim.behind_the_controller.discard(machine))

    def libvirt_hangs(self):
        machine = self.random.choice(list(self.sim.machines.values()))
        machine.fault = "libvirtd hangs"
        self.sim.after(self.some_seconds(), lambda: setattr(machine, "fault", None))

    def crash(self):
        if names := sorted(self.sim.where()):
            self.sim.fall(self.random.choice(names), self.random.choice(["crashed", "crashed", "panicked"]))

    def server_dies(self):
        for master in self.sim.serving():
            self.sim.master.edit(master, serving=False)

    def fences_fail(self):
        self.sim.fence_works = False
        self.sim.after(self.some_seconds(), lambda: setattr(self.sim, "fence_works", True))

    def watcher_dies(self):
        for run in self.runs[:1]:
            run.is_killed, run.is_remote = True, self.random.random() < 0.5

    def pause(self):
        if self.sim.play("pause", reason="work").ok:
            self.paused_at = self.paused_at or self.sim.now

    def resume(self):
        self.paused_at = None
        return self.sim.play("resume")

    def tell(self):
        sim, random = self.sim, self.random
        outages = [*[self.cut, self.flap, self.power_cut] * 3, self.switch_fails]
        others = [self.controller_loses_one, self.fences_fail, *[self.server_dies] * bool(sim.voters)]
        others += [self.crash, self.crash, self.libvirt_hangs] * bool(sim.machines)
        self.faults = 0
        while self.faults < FAULTS:
            fault = random.choice(outages + others)
            self.faults += fault in others
            fault()
            self.wake_watchers()
            if random.random() < 0.2:
                sim.after(random.uniform(0, 25), self.watcher_dies)
            sim.wait(random.choice([0, 3, 15, 40, 200, 900]))
            if random.random() < (0.5 if self.paused_at else 0.02):
                self.resume() if self.paused_at else self.pause()

    def is_whole(self):
        guests = [one for copies in self.sim.guests().values() for one in copies.values() if one["running"]]
        running = {one["definition"]["name"] for one in guests if not one.get("condition")}
        return running == self.instances and len(self.sim.serving()) == bool(self.sim.voters)

    def look_in_the_morning(self):
        """It is healed, or a finding says that it is not. Then a person mends the rest."""
        sim = self.sim
        sim.wait(800)
        sim.finish(*self.runs or [sim.start()])
        healed = sim.heal()
        assert self.is_whole() or healed.artifact["outcome"] in ("needs_person", "paused"), healed.text
        found = sim.play("status" if sim.machines else "master_check").artifact["findings"]
        assert self.is_whole() or found, healed.text

        sim.wait(WINDOW)
        for machine in self.machines:
            sim.power_on(machine)
        for host, record in sim.table("hosts").items() if sim.machines else ():
            if record["state"] != "up":
                sim.play("restore", target=host).succeeded()
        if sim.machines:
            sim.play("start").succeeded()
        if sim.voters:
            sim.play("master_failover", accept_loss=True).succeeded()
            for voter in set(sim.voters) - set(sim.serving()):
                sim.play("master_rejoin", target=voter).succeeded()
        self.resume().succeeded()
        assert sim.heal().artifact["outcome"] == "well" and self.is_whole()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_night_ends_healed_or_with_a_finding(night, seed):
    story = Story(night, seed)
    for _ in range(MORNINGS):
        story.tell()
        story.look_in_the_morning()
