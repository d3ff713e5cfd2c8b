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
