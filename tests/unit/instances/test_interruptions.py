"""A run ends, or a host fails, at every journal write and every provider call; then the job runs again."""

import copy
import shutil
from contextlib import suppress
from functools import cache
from itertools import count

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.host import machine
from local_host import LocalHost
from support.simulation import Killed, Simulation, kill, vm

ON_H1 = {"home": "h1"}
KINDS = [
    vm("live", **ON_H1),
    vm("cold", move="cold", **ON_H1),
    vm("local", storage="local", disk_gb=1, **ON_H1),
    vm("local-cold", storage="local", disk_gb=1, move="cold", **ON_H1),
]


class ProcessSimulation(Simulation):
    """With real commands in place of the model's guests."""

    def __init__(self, folder, **variables):
        super().__init__(folder, provider="process", **variables)
        self.hosts = {name: LocalHost(folder / "hosts" / name) for name in self.machines}
        for name, host in self.hosts.items():
            host.state_dir = folder / name
            host.folder.mkdir(parents=True)
            self.host_vars[name]["quorate_host"] = {"vcpus": 8, "memory_mb": 8192, "storage": ["nfs"]}

    def power_off(self, host):
        super().power_off(host)
        self.hosts[host].power_off()

    def check(self):
        self.where()

    def where(self):
        running = [(name, host) for host, local in self.hosts.items() for name in local.running()]
        assert len(dict(running)) == len(running), running
        return dict(running)


def at_every_event(tmp_path, make, action):
    """Yields simulations in which `action` will strike at the first event of the next run, the second, and so on."""
    for number in count(1):
        (tmp_path / str(number)).mkdir()
        sim = make(tmp_path / str(number))
        seen = sim.at(number, lambda sim=sim: action(sim))
        try:
            yield sim
        finally:
            for host in sim.machines:
                sim.power_off(host)
        if len(seen) < number:
            assert number > 10
            return


def prepared(job, kind=Simulation, instances=KINDS):
    """Hosts in memory are copied from the first simulation, which is cheaper than placing again."""
    kept = []

    def make(folder):
        sim = kind(folder, instances=instances, max_parallel=1)
        if kept:
            files, world = kept
            shutil.copytree(files, folder, dirs_exist_ok=True)
            sim.world = copy.deepcopy(world)
            sim.machines = sim.world.machines
        elif job != "place":
            sim.play("place").succeeded()
            if kind is Simulation:
                kept.extend([shutil.copytree(folder, folder.with_name("placed")), copy.deepcopy(sim.world)])
        sim.machines["h1"].cut = job == "evacuate"
        return sim

    return make


def killed_and_run_again(sim, job, names):
    options = {} if job == "place" else {"target": "h1"}
    with suppress(Killed):
        sim.play(job, **options)
    sim.on_event = lambda what: None
    sim.play(job, **options).succeeded()
    assert sim.where().keys() == names
    assert job == "place" or "h1" not in sim.where().values()
    assert {name: record["host"] for name, record in sim.table("instances").items()} == sim.where()
    assert not sim.table("steps")
    sim.play(job, **options).succeeded(changed=False)


@pytest.mark.parametrize("job", ["place", "drain", "evacuate"])
def test_a_killed_job_is_finished_by_the_next(tmp_path, job):
    instances = KINDS[:2] if job == "evacuate" else KINDS
    for sim in at_every_event(tmp_path, prepared(job, instances=instances), lambda sim: kill()):
        killed_and_run_again(sim, job, {instance["name"] for instance in instances})
        if job == "drain":
            assert not sim.machines["h1"].guests
            assert sum(len(one.disks) for one in sim.machines.values()) == 2


@pytest.mark.parametrize("job", ["place", "drain", "evacuate"])
def test_so_it_is_with_real_processes(tmp_path, monkeypatch, job):
    monkeypatch.setattr(machine, "networks", cache(machine.networks))  # or each look starts a program
    instances = [vm("one", spec={"command": ["sleep", "600"]}, **ON_H1)]
    for sim in at_every_event(tmp_path, prepared(job, ProcessSimulation, instances), lambda sim: kill()):
        killed_and_run_again(sim, job, {"one"})


@pytest.mark.parametrize("victim", ["h1", "h2"])
@pytest.mark.parametrize("fault", ["power", "network"])
def test_a_host_that_fails_during_a_drain_is_evacuated_and_restored(tmp_path, victim, fault):
    def strike(sim):
        sim.machines[victim].cut = True
        if fault == "power":
            sim.power_off(victim)

    for sim in at_every_event(tmp_path, prepared("drain"), strike):
        sim.play("drain", target="h1", avoid="h3")
        sim.on_event = lambda what: None
        strike(sim)
        sim.play("evacuate", target=victim)
        assert all(sim.where()[name] != victim for name in ("live", "cold"))
        sim.machines[victim].cut = False
        sim.play("restore", target="h1,h2").succeeded()
        assert sim.where().keys() == {instance["name"] for instance in KINDS}
        assert all(len(copies) == 1 for copies in sim.guests().values())


def test_evacuate_overtakes_a_drain_at_any_point_and_the_drain_is_refused(tmp_path):
    outcomes = []

    def make(folder):
        sim = Simulation(folder, hosts=4, instances=[KINDS[0], vm("other", home="h4")], max_parallel=1)
        sim.play("place").succeeded()
        sim.machines["h4"].cut = True
        return sim

    def overtake(sim):
        # Inside a provider's call this process holds the host's lock, for which the other run would wait.
        outcomes.append(sim.play("evacuate", target="h4", step_timeout=1, lease_wait=0))

    refused = 0
    for event in ("after ledger", *range(5, 9)):
        (tmp_path / str(event)).mkdir()
        sim = make(tmp_path / str(event))
        sim.at(event, lambda sim=sim: overtake(sim))
        drain = sim.play("drain", target="h1", alive=True)
        refused += "another run" in drain.text
        sim.play("evacuate", target="h4").succeeded()
        sim.play("drain", target="h1").succeeded()
        assert set(sim.where().values()) <= {"h2", "h3"}
    assert refused
    assert any("took the lease over from drain" in outcome.text for outcome in outcomes)
