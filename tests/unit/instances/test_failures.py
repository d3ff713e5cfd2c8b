"""Dead hosts, second copies, lost ledgers and rival runs."""

import copy
import shutil

import pytest

from support.simulation import vm

UUID = "00000000-0000-0000-0000-00000000000{}".format
APART = [{"name": "pair", "policy": "anti-affinity"}]


@pytest.fixture
def placed(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    return sim


def test_nothing_restarts_without_a_confirmed_fence(placed):
    placed.play("evacuate").failed("quorate_target: is not set")
    placed.play("evacuate", target="h1").failed("h1 answers", "drain", changed=False)
    placed.play("evacuate", target="h1", confirm_fenced="h1").failed("it answers and runs a", changed=False)
    placed.machines["h1"].cut = True
    placed.play("migrate", target="a").failed("a: ", changed=False)
    assert "assumes that the fence would succeed" in placed.play("evacuate", target="h1", check=True).succeeded().text
    placed.fence_works = False
    placed.play("evacuate", target="h1", allow_partial=True).failed(
        "The fence of h1 failed", "timed out", changed=False
    )
    placed.host_vars["h1"]["quorate_fence"] = {"agent": "Manual"}
    placed.play("evacuate", target="h1").failed("quorate_confirm_fenced=h1", changed=False)
    del placed.host_vars["h1"]["quorate_fence"]
    placed.play("evacuate", target="h1").failed("quorate_fence[h1]: is not set")
    assert placed.where() == {"a": "h1"}
    placed.power_off("h1")
    placed.play("evacuate", target="h1", confirm_fenced="h1").succeeded()
    assert placed.where() == {"a": "h2"}


def test_a_host_with_nothing_to_restart_is_not_fenced(sim):
    sim.play("place", instances=[vm("a", home="h1", storage="local")]).succeeded()
    sim.machines["h1"].cut = True
    sim.play("evacuate", target="h1").failed("a: ", "h1 is not fenced, since nothing", changed=False)
    assert not sim.fenced


def test_evacuate_saves_by_priority_across_inventories(sim):
    sim.play("place", instances=[vm("low", memory_mb=4000, home="h1")]).succeeded()
    sim.play("place", instances=[vm("high", memory_mb=4000, home="h1", priority=1)], inventory="other").succeeded()
    sim.world.add("h2", "stranger", UUID(1), memory_mb=4000)
    sim.machines["h1"].cut = True
    sim.play("evacuate", target="h1", avoid="h3").failed("low: No valid host", changed=True)
    assert sim.where() == {"high": "h2", "stranger": "h2"}
    sim.play("evacuate", target="h1").succeeded()
    assert sim.fenced == ["h1", "h1"]  # the second run may not go by the first one's fence


def test_recreate_builds_anew_from_the_image(sim):
    sim.play("place", instances=[vm("a", home="h1", storage="local", on_failure="recreate", image="base")]).succeeded()
    sim.power_off("h1")
    assert sim.play("evacuate", target="h1").succeeded().steps == [("restart", "a")]
    assert sim.guests()["a"]["h2"]["built"]["image"] == "base"
    assert sim.machines["h1"].disks


def test_a_returned_host_takes_nothing_until_it_is_restored(placed):
    placed.power_off("h1")
    placed.play("evacuate", target="h1").succeeded()
    placed.world.power_on("h1")
    placed.play("place", instances=[vm("b", hosts=["h1"])]).failed("h1 has stale definitions")
    placed.play("evacuate", target="h1").succeeded(changed=False)
    placed.power_off("h1")
    placed.power_off("h2")
    placed.play("evacuate", target="h2").failed("the silent host h1 has a definition of it too")
    placed.play("evacuate", target="h1,h2").succeeded()
    placed.play("restore", target="h1,h2").succeeded()
    assert placed.guests()["a"].keys() == {"h1"}


def test_a_guest_that_runs_twice_counts_twice_is_not_touched_and_fails_the_job(sim):
    sim.vars["groups"] = APART
    sim.play("place", instances=[vm("a", home="h1", groups=["pair"])]).succeeded()
    sim.machines["h2"].guests = copy.deepcopy(sim.machines["h1"].guests)
    sim.check = lambda: None
    sim.play("drain", target="h1").failed("a: it runs twice, on h1, h2", changed=False)
    sim.play("place", instances=[vm("b", groups=["pair"])], allow_partial=True).failed("runs twice")
    assert sim.where()["b"] == "h3"


def test_the_ledger_follows_a_move_by_hand_and_reports_a_missing_guest(placed):
    placed.machines["h3"].guests, placed.machines["h1"].guests = placed.machines["h1"].guests, {}
    assert "a was found on h3" in placed.play("start").succeeded().text
    placed.machines["h3"].guests = {}
    placed.play("place", instances=[vm("a", home="h1")]).failed("no longer defined on h3", "forget")
    placed.play("place", instances=[vm("a", state="absent")], confirm="a").succeeded(changed=True)


def test_autostart_that_someone_switched_on_goes_off_again(placed):
    placed.guest("a")["autostart"] = True
    placed.play("start").succeeded(changed=True)
    assert not placed.guest("a")["autostart"]


def test_adopt_restarts_nothing_and_place_then_changes_nothing(sim):
    sim.world.add("h1", "shared", UUID(1), autostart=True)
    sim.world.add("h1", "local", UUID(2), autostart=True, storage="local")
    sim.world.add("h2", "unlisted", UUID(3), running=False)
    sim.vars.update(
        groups=APART, instances=[{"name": name, "groups": ["pair"], "image": "x"} for name in ("shared", "local")]
    )
    sim.play("adopt", check=True).succeeded(changed=True)
    assert not sim.ledger_path.exists()
    sim.play("adopt").succeeded(changed=True)
    assert [sim.guest(name)["autostart"] for name in ("shared", "local")] == [False, True]
    assert not any(sim.guest(name)["starts"] for name in sim.guests())
    assert sim.table("instances")["local"]["keys"].items() >= {"on_drain": "stop", "sticky": True}.items()
    for job in ("adopt", "place", "start"):
        sim.play(job).succeeded(changed=False)


def test_adopt_refuses_two_guests_of_one_name(sim):
    sim.world.add("h1", "twin", UUID(1))
    sim.world.add("h2", "twin", UUID(2))
    sim.play("adopt").failed("twin: different guests have this name")


@pytest.mark.parametrize("returned", [True, False])
def test_a_lost_ledger_is_rebuilt_from_the_hosts(sim, returned):
    sim.play("place", groups=APART, instances=[vm("a", count=2, groups=["pair"], priority=3)]).succeeded()
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()
    before = {table: sim.table(table) for table in ("instances", "groups")}
    before["instances"]["a-1"].pop("moved_at")  # only for the rest after a move, so no mark keeps it
    sim.ledger_path.unlink()
    for check in (True, False):
        sim.play("place", check=check).failed("is missing or empty", "adopt")
    assert not sim.ledger_path.exists()
    sim.play("adopt").failed("No answer from h1", "quorate_confirm_fenced=h1")
    if returned:
        sim.world.power_on("h1")
    sim.play("adopt", confirm_fenced="h1").succeeded(changed=True)
    assert {table: sim.table(table) for table in before} == before
    sim.play("restore", target="h1").succeeded()
    assert sim.guests()["a-1"].keys() == {"h1"}


def test_an_old_backup_is_refused_however_often_it_is_tried(placed):
    shutil.copy(placed.ledger_path, placed.folder / "backup")
    placed.play("place", instances=[vm("b")]).succeeded()
    placed.play("migrate", target="a", destination="h3").succeeded()
    shutil.copy(placed.folder / "backup", placed.ledger_path)
    for check in (True, False, False, False, False):
        placed.play("place", check=check, instances=[vm("b")]).failed("adopt", changed=False)
    placed.play("adopt").succeeded()
    assert {name: record["host"] for name, record in placed.table("instances").items()} == placed.where()


def test_a_second_run_waits_and_names_the_holder(placed):
    waited = []
    placed.at("before send", lambda: waited.append(placed.play("start", lease_wait=0.1)))
    placed.play("drain", target="h1", alive=True).succeeded()
    waited[0].failed("Waiting for the cluster's lease", "held by drain from inventory main", "quorate_lease_wait")


def test_a_step_is_refused_after_a_reboot(placed):
    def reboot():
        placed.power_off("h2")
        placed.world.power_on("h2")

    placed.at("before send", reboot)
    placed.play("migrate", target="a", destination="h2").failed("h2 has rebooted")
    assert "settles it first" in placed.play("start", check=True).succeeded().text
    assert "is now finished" in placed.play("start").succeeded().text


def test_two_names_for_one_host_are_refused(placed):
    placed.host_vars["again"] = placed.host_vars["h1"]
    placed.play("start").failed("again and h1 hold the same stamp")


def test_evacuate_starts_what_a_reboot_stopped_and_not_what_its_owner_did(sim):
    sim.play("place", instances=[vm("crashed", home="h1"), vm("shut-down", home="h1")]).succeeded()
    sim.guest("shut-down")["running"] = False
    sim.play("place").succeeded()
    sim.power_off("h1")
    sim.world.power_on("h1")
    sim.play("place").succeeded()
    sim.power_off("h1")
    assert len(sim.play("evacuate", target="h1").succeeded().steps) == 2
    assert sim.where().keys() == {"crashed"}
