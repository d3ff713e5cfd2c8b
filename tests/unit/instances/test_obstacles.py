"""What jobs do with the obstacles that hosts report: locks, outdated disks, pools, and guests that cannot move."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.providers.base import Locked
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.execute import executor
from support.model_hardware import disk
from support.simulation import vm

GIB = 2**30


@pytest.fixture
def placed(sim, monkeypatch):
    monkeypatch.setattr(executor, "LOOK_PAUSE_SECONDS", 0.05)
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    return sim


def test_a_lock_is_waited_out_on_the_same_target(placed):
    placed.power_off("h1")
    failing, tries = placed.machines["h2"].failing, []
    failing["restart"] = Locked("its disk is still locked")

    def free_at_the_third(event):
        tries.extend([event] * (event == "before restart"))
        if len(tries) == 3:
            failing.clear()

    placed.on_event = free_at_the_third
    assert placed.play("evacuate", target="h1").succeeded().text.count("free the locks of h1 on the disks of a") == 2
    assert placed.where() == {"a": "h2"}


@pytest.mark.parametrize("error", [Locked("its disk is still locked"), Refusal("its disk may be outdated")])
def test_a_fault_of_the_disk_blames_no_target_and_tries_no_other(placed, error):
    placed.power_off("h1")
    placed.machines["h2"].failing["restart"] = error
    (left,) = placed.play("evacuate", target="h1", step_timeout=1).failed().artifact["plan"]["unplaced"]
    assert (left["reason"], placed.where()) == (str(error), {})


def test_a_guest_with_its_hosts_hardware_is_restarted_only_on_the_users_word(placed):
    placed.guest("a")["told"] = dict.fromkeys(("immovable", "host_hardware"), "a GPU is passed through to it")
    refused = placed.play("drain", target="h1").failed("cannot be moved: a GPU is passed through")
    assert "move: never" not in refused.text
    placed.power_off("h1")
    placed.play("evacuate", target="h1").failed("a GPU is passed through", "quorate_confirm=a")
    placed.play("evacuate", target="h1", confirm="a").succeeded()


def test_a_reason_to_stay_ends_with_its_cause(placed):
    placed.guest("a")["told"] = {"immovable": "it has a saved memory image"}
    placed.play("drain", target="h1").failed("saved memory image")
    placed.guest("a")["told"] = {}
    placed.play("drain", target="h1").succeeded()
    assert "immovable" not in placed.table("instances")["a"]


@pytest.mark.parametrize(
    ("told", "keys", "words"),
    [
        ({"not_live": "libvirt cannot use tunnelled"}, {}, "cannot use tunnelled"),
        ({"not_live": "libvirt cannot use tunnelled"}, {"move": "cold"}, None),
        ({"paused": True}, {}, None),
        ({"paused": True}, {"move": "cold"}, "it is paused"),
        ({"paused": True}, {"on_drain": "stop"}, "it is paused"),
        ({"live_needs": ["migration_flags:without parallel"]}, {}, "migration_flags without parallel"),
        ({"space": {"live": {"/images": 9 * GIB}, "cold": {"/images": GIB}}}, {}, "lack 9.0 GiB free in /images"),
        ({"space": {"live": {"/images": 9 * GIB}, "cold": {"/images": GIB}}}, {"move": "cold"}, None),
    ],
)
def test_a_move_that_would_be_refused_is_refused_in_the_plan(sim, told, keys, words):
    sim.play("place", instances=[vm("a", home="h1", **keys)]).succeeded()
    sim.guest("a")["told"] = told
    for machine in sim.machines.values():
        machine.told = {"free": {"/images": 2 * GIB}}
    assert sim.play("status").artifact["findings"] == []
    for check in (True, False):
        result = sim.play("drain", target="h1", check=check)
        assert result.failed(words, changed=False) if words else result.succeeded()


def test_the_plan_chooses_the_host_with_room(placed):
    placed.guest("a")["told"] = {"space": {"live": {"/images": 9 * GIB}}}
    placed.machines["h2"].told, placed.machines["h3"].told = ({"free": {"/images": size * GIB}} for size in (2, 20))
    placed.play("drain", target="h1").succeeded()
    assert placed.where() == {"a": "h3"}


@pytest.mark.parametrize("change", [{"disk_gb": 9}, {"image": "new"}])
def test_what_its_storage_cannot_do_is_refused_in_the_plan(sim, change):
    asked, reason = vm("a", disk_gb=1, image="old"), "the volume group is shared"
    sim.play("place", instances=[asked]).succeeded()
    sim.guest("a")["told"] = {"no_rebuild": reason}
    sim.guest("a")["hardware"] = {"disks": [disk("vda", 1, no_growth=reason)]}
    sim.play("place", instances=[asked | change], confirm="a", check=True).failed(reason)


def test_status_reports_a_changed_definition_until_a_job_keeps_it(placed):
    def findings():
        return [(one["kind"], one["subject"]) for one in placed.play("status").artifact["findings"]]

    placed.guest("a")["definition"]["disk"] = "an overlay"
    assert findings() == findings() == [("definition_changed", "a")]
    placed.play("adopt").succeeded()
    assert findings() == []


def test_restore_says_what_goes_with_a_stale_definition(placed):
    placed.guest("a")["told"] = {"snapshots": ["snapshot kept", "checkpoint late"], "saved_memory": True}
    placed.power_off("h1")
    placed.play("evacuate", target="h1").succeeded()
    placed.guests()["a"]["h2"]["told"] = {"snapshots": ["snapshot kept"]}
    placed.world.power_on("h1")
    for check in (True, False):
        assert "its checkpoint late, saved memory image." in placed.play("restore", target="h1", check=check).text
