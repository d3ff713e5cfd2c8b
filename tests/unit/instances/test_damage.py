"""A damaged record holds up only its own instance, is a finding, and is written anew by adopt."""

import sqlite3

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.execute import waves
from support.simulation import vm

APART = {"pair": {"policy": "anti-affinity"}}
CUT = "substr(text, 1, 20)"


@pytest.fixture
def placed(sim):
    sim.vars.update(groups=APART, instances=[vm("a", home="h1", groups=["pair"]), vm("b", home="h1")])
    sim.play("place").succeeded()
    return sim


def damage(sim, table, name, new_text):
    name = sim.table("instances")[name]["uuid"] if table == "definitions" else name
    with sqlite3.connect(sim.ledger_path) as ledger:
        edit = f"update records set text = {new_text} where shelf = ? and name like ?"
        assert ledger.execute(edit, (table, f"%{name}%")).rowcount == 1


def findings(sim):
    return [(one["kind"], one["subject"]) for one in sim.play("status").succeeded().artifact["findings"]]


OF_AN_INSTANCE = [
    ("instances", CUT),
    ("instances", "'[]'"),
    ("instances", "json_remove(text, '$.facts')"),
    ("instances", "json_set(text, '$.facts.vcpus', 'two')"),
    ("instances", "json_set(text, '$.keys.move', 'sideways')"),
    ("instances", "json_set(text, '$.returns_to', json('[1]'))"),
    ("definitions", CUT),
    ("definitions", "json_set(text, '$.text', substr(json_extract(text, '$.text'), 1, 9))"),
]


@pytest.mark.parametrize(("table", "new_text"), OF_AN_INSTANCE)
def test_a_drain_moves_the_others_and_adopt_writes_it_anew(placed, table, new_text):
    before = placed.table("instances")["a"]
    damage(placed, table, "a", new_text)
    assert findings(placed) == [("record_damaged", "a")]
    assert "quorate.cluster.adopt" in placed.play("drain", target="h1", allow_partial=True).succeeded().text
    assert placed.where()["a"] == "h1" != placed.where()["b"] and findings(placed) == [("record_damaged", "a")]
    placed.play("adopt").succeeded(changed=True)
    assert placed.table("instances")["a"] == before and findings(placed) == []
    placed.play("drain", target="h1").succeeded()


@pytest.mark.parametrize(("table", "new_text"), OF_AN_INSTANCE)
def test_an_evacuation_saves_the_others_and_nothing_makes_a_second_copy(placed, table, new_text):
    damage(placed, table, "a", new_text)
    placed.power_off("h1")
    (left,) = placed.play("evacuate", target="h1").failed("the record of a").artifact["plan"]["unplaced"]
    placed.play("place", allow_partial=True)
    assert (left["instance"], list(placed.where()), list(placed.guests()["a"])) == ("a", ["b"], ["h1"])


def test_no_host_is_fenced_for_an_instance_that_cannot_be_saved(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    damage(sim, "definitions", "a", CUT)
    sim.machines["h1"].cut = True
    sim.play("evacuate", target="h1").failed("the record of a", changed=False)
    assert sim.fenced == []


def test_it_keeps_its_place_in_its_group(placed):
    damage(placed, "instances", "a", CUT)
    placed.play("place", instances=[vm("c", groups=["pair"], hosts=["h1"])]).failed("anti-affinity group pair")


@pytest.mark.parametrize(("table", "name"), [("hosts", "h2"), ("groups", "pair")])
def test_other_records_hold_up_no_instance(placed, table, name):
    damage(placed, table, name, CUT)
    assert findings(placed) == [("record_damaged", name)]
    placed.play("migrate", target="a,b", destination="h3").succeeded()
    placed.play("adopt").succeeded(changed=True)
    placed.play("migrate", target="a", destination="h2").succeeded()
    assert findings(placed) == [] and placed.table("groups").keys() == {"pair"}


def test_a_fault_in_mid_run_still_tells_what_was_done(placed, monkeypatch):
    def take_then_slip(*arguments, take=waves._take):
        yield from take(*arguments)
        raise KeyError("slip")

    monkeypatch.setattr(waves, "_take", take_then_slip)
    result = placed.play("drain", target="h1", may_slip=True).failed("drain: not finished", "slip", changed=True)
    assert result.steps == [("migrate", "a"), ("migrate", "b")] and placed.play("status").succeeded()


def test_adopt_keeps_the_record_of_a_guest_that_a_dead_host_may_have(placed):
    uuid = placed.table("instances")["a"]["uuid"]
    damage(placed, "instances", "a", CUT)
    placed.power_off("h1")
    placed.play("evacuate", target="h1").failed("once h1 is back or forgotten")
    assert "once h1 is back or forgotten" in placed.play("adopt").text
    placed.play("place").failed("the record of a")
    placed.play("restore", target="h1").failed("run quorate.cluster.adopt")
    placed.play("adopt").succeeded(changed=True)
    placed.play("restore", target="h1").succeeded()
    placed.play("start").succeeded()
    assert placed.where()["a"] == "h1" and placed.table("instances")["a"]["uuid"] == uuid
