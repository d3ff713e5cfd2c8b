"""A run on another controller, of which only the clock and the hosts can tell whether it still works."""

import time
from contextlib import suppress
from itertools import count

import pytest

from support.simulation import Killed, Simulation, kill, vm

APART = {"pair": {"policy": "anti-affinity"}}


@pytest.fixture
def pass_time(monkeypatch):
    def shift(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return shift


def test_a_dead_runs_lease_is_taken_over_within_a_minute(sim, pass_time):
    sim.vars.update(instances=[vm("a")], lease_wait=0)
    sim.at("after create", kill)
    with suppress(Killed):
        sim.play("place", alive=True)
    sim.play("place").failed("held by place from inventory main")
    pass_time(55)
    sim.play("place").succeeded()
    assert list(sim.where()) == ["a"]


def test_a_run_that_pauses_at_any_point_places_no_member_beside_anothers(tmp_path, pass_time):
    def race(point):
        sim = Simulation(tmp_path / str(point), hosts=1, groups=APART, lease_wait=0)
        sim.play("place").succeeded()
        results = {}

        def pause():
            pass_time(3600)
            results["west"] = sim.play("place", inventory="west", instances=[vm("west", groups=["pair"])])

        sim.at(point, pause)
        results["east"] = sim.play("place", alive=True, instances=[vm("east", groups=["pair"])])
        return sim, results

    texts = []
    for point in count(1):
        sim, results = race(point)
        if "west" not in results:
            break
        assert len(sim.where()) == 1, point
        assert {name: record["host"] for name, record in sim.table("instances").items()} == sim.where()
        assert not (results["east"].ok and results["west"].ok)
        texts += [result.text for result in results.values()]
    for words in ("lost the cluster's lease to", "whose step still runs on h1", "No valid host"):
        assert any(words in text for text in texts), words


def test_a_create_hook_that_outlasts_the_lease_keeps_its_name_and_place(tmp_path, hooks, pass_time):
    sim = Simulation(tmp_path, hosts=1, groups=APART, lease_wait=0)
    a, b = (vm(name, groups=["pair"]) for name in "ab")

    def kickstart(hook, host, errand):
        pass_time(120)
        sim.play("place", instances=[a]).failed("create hook may still be making it")
        sim.play("place", instances=[b]).failed("anti-affinity group pair")
        sim.world.add(host, "a", errand["instances"][0]["uuid"])

    sim.on_hook = kickstart
    sim.play("place", alive=True, instances=[a], hooks=hooks("create")).failed("lost the cluster's lease")
    pass_time(600)
    sim.play("place", instances=[a]).succeeded(changed=True)
    assert sim.table("instances").keys() == sim.guests().keys() == {"a"}


def test_the_create_hook_of_a_run_that_has_ended_is_not_waited_for(sim, hooks):
    sim.on_hook = lambda hook, host, errand: kill()
    with suppress(Killed):
        sim.play("place", instances=[vm("a")], hooks=hooks("create"))
    sim.play("place", instances=[vm("a")]).succeeded()
