"""The job's measuring, its history, and the rest after a move."""

import time
import uuid

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state import load_history


@pytest.fixture
def pair(sim):
    """Two guests on h1, which has eight threads."""
    for name in "ab":
        sim.world.add("h1", name, str(uuid.UUID(name * 32)))
    sim.play("adopt").succeeded()
    return sim


def keep_busy(sim, **loads):
    for name, load in loads.items():
        sim.guest(name)["load"] = load


def pass_time(sim, seconds):
    for machine in sim.machines.values():
        machine.pass_time(seconds)


def test_busy_guests_are_parted_away_from_an_unmanaged_one(pair):
    keep_busy(pair, a=5, b=5)
    pair.world.add("h2", "other", "0" * 32)["load"] = 6
    check = pair.play("rebalance", by="Load", check=True).succeeded(changed=True)
    assert "h1 10.0 of 8, h2 6.0 of 8, h3 0.0 of 8" in check.text and "Still short" not in check.text
    assert pair.table("load") == {} and pair.where()["a"] == "h1"
    pair.play("rebalance", by="load").succeeded(changed=True)
    assert pair.where() == {"a": "h3", "b": "h1", "other": "h2"}
    pair.play("rebalance", by="load", rest=0).succeeded(changed=False)


def test_a_guest_rests_after_any_move(pair, monkeypatch):
    pair.play("migrate", target="a,b", destination="h2").succeeded()
    keep_busy(pair, a=5, b=5)
    text = pair.play("rebalance", by="load").succeeded(changed=False).text
    assert "is both allowed and worth it: h2." in text and "for quorate_rest: a, b." in text
    pair.play("rebalance", by="load", rest="0", check=True).succeeded(changed=True)
    later = time.time() + 1801
    monkeypatch.setattr(time, "time", lambda: later)
    pair.play("rebalance", by="load").succeeded(changed=True)


def test_the_history_outweighs_one_peak_and_stays_short(pair, monkeypatch):
    keep_busy(pair, a=1, b=1)
    for _ in range(13):
        pair.play("rebalance", by="load").succeeded(changed=False)
        pass_time(pair, 300)
    assert [record["samples"] for record in pair.table("load").values()] == [[1] * 11] * 2
    keep_busy(pair, a=4.5, b=4.5)
    for _ in range(2):  # a rerun adds no sample
        pair.play("rebalance", by="load").succeeded(changed=False)
    pass_time(pair, 300)
    pair.play("rebalance", by="load").succeeded(changed=True)

    pair.guest("b")["running"] = False
    later = time.time() + load_history.FORGOTTEN_AFTER
    monkeypatch.setattr(time, "time", lambda: later)
    pair.play("rebalance", by="load").succeeded(changed=False)
    assert [record["samples"] for record in pair.table("load").values()] == [[]]


def test_a_count_that_began_anew_or_a_damaged_record_gives_no_sample():
    earlier = {"at": 0, "reading": {"process": "1", "clock": 0, "seconds": 0}, "samples": [2]}
    history = load_history.LoadHistory({"same": earlier, "restarted": earlier, "damaged": {"at": "x"}}, now=300)
    reading = {"process": "1", "clock": 300, "seconds": 900}
    assert history.add("same", reading) == [2, 3]
    assert history.add("restarted", {**reading, "process": "2"}) == [2]
    assert history.add("damaged", reading) == []


def test_a_host_whose_load_is_unknown_is_not_taken_for_idle(pair):
    keep_busy(pair, a=5, b=5)
    for machine in pair.machines.values():
        machine.failing["cpu_times"] = "no statistics"
    pair.play("rebalance", by="load").failed("No host tells its load (h1: no statistics)", changed=False)
    pair.machines["h1"].failing.clear()
    pair.machines["h3"].failing.clear()
    assert "The load of h2 is not known" in pair.play("rebalance", by="load").succeeded().text
    assert pair.where() == {"a": "h3", "b": "h1"}
