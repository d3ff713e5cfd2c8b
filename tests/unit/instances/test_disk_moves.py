"""`place` with a changed `storage`."""

import json
from contextlib import suppress

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.checkout import ROOT
from support.model_hardware import GIB, disk
from support.model_provider import POOL
from support.simulation import Killed, Simulation, kill, vm

UUID = "00000000-0000-4000-8000-000000000001"


def adopted(folder, storage="local", **request):
    folder.mkdir(exist_ok=True)
    sim = Simulation(folder)
    sim.world.add("h1", "a", UUID, autostart=True, storage=storage, disk_gb=4)
    sim.play("adopt").succeeded()
    sim.vars["instances"] = [vm("a", **{"storage": "nfs" if storage == "local" else "local", **request})]
    return sim


def keys(sim):
    return sim.table("instances")["a"]["keys"]


def test_one_edit_gives_a_guest_failover(tmp_path):
    sim = adopted(tmp_path)
    for check in (True, False):
        sim.play("place", check=check).failed("from local to nfs", "quorate_confirm=a", changed=False)
    for check in (True, False):
        result = sim.play("place", check=check, confirm="a").succeeded(changed=True)
        assert result.steps[0] == ("move_disks", "a") and "move the disks of a on h1 (from local to nfs)" in result.text
        assert "a has on_drain: migrate and on_failure: restart" in result.text and "Autostart" in result.text
    assert (keys(sim), sim.guest("a")["autostart"], sim.guest("a")["starts"]) == ({}, False, 0)
    sim.play("place").succeeded(changed=False)
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()
    assert sim.where()["a"] != "h1"


def test_policies_follow_unless_the_user_set_them(tmp_path):
    sim = adopted(tmp_path / "set", on_drain="stop", on_failure="ignore")
    assert "a has on_drain: stop and on_failure: ignore" in sim.play("place", confirm="a").succeeded().text
    assert keys(sim) == {"on_drain": "stop", "on_failure": "ignore"} and sim.guest("a")["autostart"]
    sim = adopted(tmp_path / "back", "nfs")
    sim.play("place", confirm="a").succeeded()
    assert keys(sim) == {"on_drain": "stop", "sticky": True}


def test_what_still_ties_it_to_its_host_is_said(tmp_path):
    sim = adopted(tmp_path)
    sim.guest("a")["told"] = {"needs": ["path:/install.iso"], "media": ["/install.iso"]}
    assert "would not yet outlive h1" in (said := sim.play("place", confirm="a").succeeded().text) and "eject" in said


def test_it_may_leave_its_host_in_the_same_run(tmp_path):
    sim = adopted(tmp_path, hosts=["h2"])
    assert [action for action, _name in sim.play("place", confirm="a").succeeded().steps][:2] == [
        "move_disks",
        "migrate",
    ]
    assert sim.where() == {"a": "h2"}
    sim.play("place").succeeded(changed=False)


def full_pool(sim):
    sim.machines["h1"].told = {"pools": {"nfs": {**POOL, "free": 3 * GIB}}}


def second_user(sim):
    other = sim.world.add("h1", "b", UUID[:-1] + "2", storage="local")
    other["hardware"] = {"disks": [disk("vda", 1, names=["/overlay", f"/{UUID}"], storage="local")]}


@pytest.mark.parametrize(
    ("storage", "spoil", "said"),
    [
        ("local", lambda sim: sim.vars["instances"][0].update(storage="nsf"), "h1 has only local, nfs"),
        ("local", lambda sim: sim.guest("a").update(hardware={"no_disk_move": "it has snapshots"}), "it has snapshots"),
        ("local", full_pool, "they take 4.0 GiB, and pool nfs has 3.0 GiB free"),
        ("local", second_user, "b uses its disk"),
        ("nfs", lambda sim: sim.vars.update(host={"disk_gb": 3}), "h1 has 3 GiB of disk unassigned"),
        ("nfs", lambda sim: sim.power_off("h1"), "h1"),
    ],
)
def test_what_stands_in_the_way_is_refused_beforehand(tmp_path, storage, spoil, said):
    sim = adopted(tmp_path, storage)
    spoil(sim)
    for check in (True, False):
        sim.play("place", check=check, confirm="a").failed(said, changed=False)


@pytest.mark.parametrize(("op", "ends_on"), [("copy_disks", "local"), ("switch_disks", "local"), ("mark", "nfs")])
def test_a_failure_leaves_it_running_and_is_told(tmp_path, op, ends_on):
    sim = adopted(tmp_path)
    sim.machines["h1"].failing[op] = "No space left on device"
    sim.play("place", confirm="a").failed("No space left on device")
    assert (sim.table("instances")["a"]["facts"]["storage"], sim.where()) == (ends_on, {"a": "h1"})
    assert "copies_in" not in sim.guest("a") and ("sticky" in keys(sim)) == (ends_on == "local")


def test_the_step_stays_open_until_its_host_has_cleaned_up(tmp_path):
    sim = adopted(tmp_path)
    sim.machines["h1"].failing.update(switch_disks="it hangs", discard="it hangs")
    sim.play("place", confirm="a").failed("is not settled")
    sim.machines["h1"].failing.clear()
    assert "is now undone" in sim.play("start").succeeded().text


@pytest.mark.parametrize("storage", ["local", "nfs"])
@pytest.mark.parametrize("fault", ["kill", "power cut"])
def test_wherever_it_is_cut_short_one_copy_runs_on_its_newest_disk(tmp_path, storage, fault):
    """The simulation checks both after every event."""
    whole = adopted(tmp_path, storage)
    events = whole.at(None, kill)
    whole.play("place", confirm="a").succeeded()
    for event in range(1, len(events) + 1):
        sim = adopted(tmp_path / str(event), storage)
        sim.at(event, kill if fault == "kill" else lambda sim=sim: sim.power_off("h1"))
        with suppress(Killed):
            sim.play("place", confirm="a")
        sim.on_event = lambda what: None
        if fault == "power cut":
            sim.play("evacuate", target="h1", confirm="a")
            sim.play("restore", target="h1").succeeded()
            sim.play("start").succeeded()
        sim.play("place", confirm="a").succeeded()
        guest = sim.guest("a")
        assert guest["running"] and guest["definition"]["storage"] != storage and "copies_in" not in guest
        assert sim.table("steps") == {} and ("sticky" in keys(sim)) == (storage == "nfs")


def test_the_first_format_of_its_open_step_is_finished(tmp_path):
    sim = adopted(tmp_path)
    sim.world.shared[UUID], sim.guest("a")["definition"]["storage"] = sim.machines["h1"].disks.pop(UUID), "nfs"
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        ledger.swap("steps", {"a": json.loads((ROOT / "tests/formats/step-move-disks-1.json").read_text())}, {})
    assert "move_disks of a is now finished" in sim.play("start").succeeded().text
    assert (keys(sim), sim.guest("a")["autostart"]) == ({}, False)
