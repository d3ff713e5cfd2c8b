"""A job refuses the faulty selectors of its inventory, and works around those that the ledger already holds."""

from unittest.mock import patch

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.selectors import where
from support.simulation import vm


def set_racks(sim, *racks):
    for variables, rack in zip(sim.host_vars.values(), racks, strict=True):
        variables["quorate_host"] = {"rack": rack}


@pytest.mark.parametrize("job", ["place", "rebalance", "status"])
def test_a_fault_in_the_inventory_refuses_the_job(sim, job):
    set_racks(sim, "r1", "R1", "r2")
    sim.play(job).failed('quorate_host[h2].rack: "R1" and "r1" of h1', changed=False)
    set_racks(sim, "r1", "r1", "r2")
    sim.play(job, instances=[vm("a", where="rack != r1")]).failed("quorate_instances[a].where", "write 'r1'")
    sim.play(job, groups={"g": {"policy": "soft-affinity", "scope": "racks"}}).failed("quorate_groups[g].scope")
    assert sim.guests() == {} and not sim.ledger_path.exists()


def test_racks_can_be_respelt_and_may_come_from_another_inventory(sim):
    set_racks(sim, "R1", "R1", "r2")
    sim.play("place").succeeded()
    set_racks(sim, "r1", "r1", "r2")
    sim.play("place", hosts=["h1", "h3"]).failed('"R1" and "r1"')
    assert '"R1" and "r1"' in sim.play("rebalance", hosts=["h1", "h3"]).succeeded().text
    sim.play("place").succeeded()
    set_racks(sim, None, None, None)
    sim.play("place", inventory="team", groups={"g": {"policy": "soft-affinity", "scope": "rack"}}).succeeded()


@pytest.fixture
def recorded(sim):
    """As an earlier release left it."""
    set_racks(sim, "r2", "r1", "r2")
    with patch.object(where, "fault_of", lambda *arguments: None):
        sim.play("place", instances=[vm("a", where="rack != r1", home="h1")]).succeeded()
    return sim


def test_a_recorded_fault_holds_its_instance_until_place_corrects_it(recorded):
    recorded.play("drain", target="h1").failed("its recorded where", "write 'r1'", changed=False)
    recorded.vars["instances"] = [vm("a", where="rack != 'r1'")]
    recorded.play("place").succeeded(changed=True)
    recorded.play("drain", target="h1").succeeded()
    assert recorded.where() == {"a": "h3"}


def test_but_holds_up_no_rescue(recorded):
    recorded.power_off("h1")
    assert "its recorded where" in recorded.play("evacuate", target="h1").succeeded().text
    assert recorded.where()["a"] != "h1"
