"""What an earlier fault, edit or deed by hand leaves behind must neither endanger a later job nor block it for good."""

import copy
from contextlib import suppress

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.host import agent
from ansible_collections.quorate.cluster.plugins.module_utils.ledger import ledger
from support.simulation import Killed, kill, vm

UUID = "00000000-0000-0000-0000-00000000000{}".format


def killed(sim, event, job, **options):
    sim.at(event, kill)
    with suppress(Killed):
        sim.play(job, **options)


def test_a_guest_that_may_autostart_on_a_dead_target_is_not_started_on_its_source(sim):
    sim.play("place", instances=[vm("a", home="h1", move="cold", on_failure="ignore")]).succeeded()
    sim.guest("a")["autostart"] = True
    killed(sim, "after arrive", "migrate", target="a", destination="h2")
    sim.power_off("h2")
    sim.play("evacuate", target="h2")
    sim.world.power_on("h2")
    sim.check()
    sim.play("restore", target="h2").succeeded()
    assert sim.guests()["a"].keys() == {"h2"}


def test_a_guest_whose_autostart_could_not_be_switched_off_is_restarted_only_by_name(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.guest("a")["autostart"] = True
    sim.machines["h1"].failing["mark"] = "read-only file system"
    sim.play("start").failed("must not autostart")
    sim.power_off("h1")
    sim.play("evacuate", target="h1").failed("would start a second copy", "quorate_confirm=a")
    sim.play("evacuate", target="h1", confirm="a").succeeded()


def test_the_definition_that_a_move_by_hand_leaves_does_not_autostart(sim):
    sim.play("place", instances=[vm("a", home="h1", on_failure="ignore")]).succeeded()
    sim.machines["h2"].guests = copy.deepcopy(sim.machines["h1"].guests)
    sim.guests()["a"]["h1"].update(running=False, autostart=True)
    sim.play("start").succeeded(changed=True)
    sim.power_off("h1")
    sim.world.power_on("h1")
    sim.check()


def test_a_guest_that_was_disarmed_is_restarted(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.guest("a")["autostart"] = True
    sim.play("start", check=True).succeeded(changed=True)
    sim.play("start").succeeded(changed=True)
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()


def test_a_silent_host_that_a_guest_was_found_away_from_may_still_hold_it(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.machines["h2"].guests = copy.deepcopy(sim.machines["h1"].guests)
    sim.machines["h1"].cut, sim.check = True, lambda: None
    sim.play("start")
    sim.power_off("h2")
    sim.play("evacuate", target="h2").failed("the silent host h1 has a definition of it too")


def test_a_move_that_its_source_wins_leaves_no_disk_in_the_way_of_the_next(sim):
    sim.play("place", instances=[vm("a", home="h1", storage="local", disk_gb=1)]).succeeded()
    killed(sim, "after receive", "migrate", target="a", destination="h2")
    sim.machines["h2"].guests = {uuid: {**one, "running": False} for uuid, one in sim.machines["h1"].guests.items()}
    sim.play("migrate", target="a", destination="h2").succeeded()


def test_a_guest_that_vanishes_between_waves_fails_its_own_step(sim):
    slow = {"slow": {"policy": "soft-affinity", "max_moving": 1}}
    sim.play("place", groups=slow, instances=[vm("a", count=2, groups=["slow"], home="h1")]).succeeded()
    sim.at("after send", sim.machines["h1"].guests.clear)
    sim.play("drain", target="h1").failed("no longer defined on h1")
    assert len(sim.guests()) == 1


def test_evacuate_frees_what_a_host_that_did_not_come_back_holds_up(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()
    sim.at("after fence", lambda: sim.power_off("h1"))
    sim.play("restore", target="h1").failed("Still no answer")
    sim.play("migrate", target="a").failed("or evacuate it")
    sim.play("evacuate", target="h1").succeeded(changed=True)
    sim.play("evacuate", target="h1").succeeded(changed=False)
    sim.play("migrate", target="a").succeeded()


def test_a_clone_with_a_copied_mark_does_not_take_its_originals_place(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    original = sim.table("instances")["a"]["uuid"]
    sim.world.add("h2", "clone", UUID(0))["mark"] = sim.guest("a")["mark"]
    sim.ledger_path.unlink()
    sim.play("adopt").succeeded()
    assert {name: one["uuid"] for name, one in sim.table("instances").items()} == {"a": original, "clone": UUID(0)}


def test_a_rerun_of_restore_runs_the_hook_that_failed(sim, hooks):
    calls = []
    sim.on_hook = lambda hook, host, errand: calls.append(host) or ("no" if len(calls) == 1 else None)
    sim.play("drain", target="h1").succeeded()
    sim.vars.update(hooks=hooks("after_restore"), target="h1")
    sim.play("restore").failed("after_restore hook failed")
    sim.play("restore").succeeded(changed=True)
    sim.play("restore").succeeded(changed=False)
    assert calls == ["h1", "h1"]


def test_restore_starts_what_the_drain_stopped_though_it_was_started_by_hand(sim):
    sim.world.add("h1", "a", UUID(1), running=False, storage="local")
    sim.play("adopt").succeeded()
    sim.guest("a")["running"] = True
    sim.play("drain", target="h1").succeeded()
    sim.play("restore", target="h1").succeeded()
    assert sim.where() == {"a": "h1"}


@pytest.mark.parametrize("rule", [{"hosts": ["h2", "h3"]}, {"where": "name != 'h1'"}])
def test_restore_leaves_away_what_its_own_rules_now_keep_away(sim, rule):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.play("drain", target="h1").succeeded()
    sim.play("place", instances=[vm("a", **rule)]).succeeded()
    assert "a stays away" in sim.play("restore", target="h1").succeeded().text


@pytest.mark.parametrize("fate", ["renamed", "retired"])
def test_rolling_goes_on_when_the_host_at_which_it_stopped_has_left_the_inventory(sim, hooks, fate):
    maintained = []
    sim.vars.update(hooks=hooks("maintain"), max_batch=1)
    sim.on_hook = lambda hook, host, errand: maintained.append(host) or ("no" if len(maintained) == 1 else None)
    sim.play("rolling").failed()
    left = sim.host_vars.pop(maintained[0])
    if fate == "renamed":
        sim.host_vars["new"] = left
    sim.play("rolling").succeeded()
    assert sorted(maintained[1:]) == sorted(sim.host_vars)
    assert {sim.table("hosts")[host]["state"] for host in sim.host_vars} == {"up"}


def test_jobs_go_on_after_a_host_that_rules_name_is_forgotten(sim):
    sim.vars["instances"] = [vm("a", home="h1", hosts=["h1", "h2", "h3"])]
    sim.play("place").succeeded()
    sim.play("drain", target="h1").succeeded()
    del sim.host_vars["h1"]
    sim.play("forget", target="h1").succeeded()
    for job in ("place", "rebalance", "status", "rolling"):
        sim.play(job).succeeded()


def test_a_host_that_another_inventory_uses_is_not_forgotten_by_the_way(sim):
    sim.play("adopt").succeeded()
    other = {"hosts": ["h2"], "inventory": "other", "target": "h1"}
    sim.play("forget", **other).failed("inventory main", "quorate_all_inventories")
    sim.play("forget", all_inventories=True, **other).succeeded(changed=True)


def test_a_guest_of_the_create_hook_keeps_its_autostart_if_it_is_never_restarted_elsewhere(sim, hooks):
    sim.on_hook = lambda hook, host, errand: sim.world.add(host, "a", UUID(7), autostart=True, storage="local") and None
    sim.play("place", instances=[vm("a", storage="local")], hooks=hooks("create")).succeeded()
    assert sim.guest("a")["autostart"]


def test_an_address_that_is_seen_on_another_guest_too_does_not_stop_its_owners_place(sim):
    sim.vars["instances"] = [vm("a", network="192.0.2.0/24", address="192.0.2.9"), vm("b")]
    sim.play("place").succeeded()
    sim.guest("b")["definition"]["address"] = "192.0.2.9"
    sim.play("place").succeeded(changed=False)


def test_a_partial_run_that_does_nothing_leaves_no_group(sim):
    asked = [vm("a", groups=["g"], memory_mb=10**6)]
    sim.play("place", groups={"g": {"policy": "affinity"}}, instances=asked, allow_partial=True).succeeded()
    assert not sim.table("groups")


@pytest.mark.parametrize(
    ("job", "options"),
    [
        ("drain", {"target": "h1"}),
        ("restore", {"target": "h2"}),
        ("place", {"groups": {"g": {"policy": "affinity"}}}),
        ("adopt", {"quotas": {"default": {"instances": 5}}}),
    ],
)
def test_a_check_foresees_a_change_that_takes_no_step(sim, job, options):
    sim.play("drain", target="h2").succeeded()
    for check, changed in ((True, True), (False, True), (True, False)):
        sim.play(job, check=check, **options).succeeded(changed=changed)


@pytest.mark.parametrize("how", ["killed", "failing", "lost answer"])
def test_a_host_that_returns_after_many_runs_is_known_by_a_token_that_was_never_recorded(sim, monkeypatch, how):
    monkeypatch.setattr(ledger, "TOKENS_KEPT", 3)
    sim.play("adopt").succeeded()
    handle = agent.handle

    def last_words(request, providers):
        reply = handle(request, providers)
        if request["name"] != "h1":
            return reply
        sim.machines["h1"].cut = how != "failing"
        return kill() if how == "killed" else {**reply, "observation": None, "error": "libvirtd hangs"}

    with monkeypatch.context() as patched, suppress(Killed):
        patched.setattr(agent, "handle", last_words)
        for _ in range(2):
            sim.play("start").succeeded()
    sim.machines["h1"].cut = True
    for _ in range(5):
        sim.play("start").succeeded()
    sim.machines["h1"].cut = False
    sim.play("start").succeeded()


def test_restore_names_what_it_leaves_stopped_for_another_inventory(sim):
    sim.play("place", instances=[vm("a", home="h1", on_drain="stop")], inventory="other").succeeded()
    sim.play("drain", target="h1", all_inventories=True).succeeded()
    assert "without quorate_all_inventories: a" in sim.play("restore", target="h1").succeeded().text


def test_adopt_disarms_the_leftover_definition_of_what_it_takes_in(sim):
    sim.world.add("h1", "a", UUID(1), running=False, autostart=True)
    sim.world.add("h2", "a", UUID(1))
    sim.play("adopt").succeeded()
    assert not sim.guests()["a"]["h1"]["autostart"]
    sim.play("adopt").succeeded(changed=False)


def test_adopt_warns_of_sizes_that_place_would_change(sim):
    sim.world.add("h1", "a", UUID(1))
    text = sim.play("adopt", instances=[vm("a", memory_mb=2048)]).succeeded().text
    assert "a has memory_mb 1024, but the inventory asks for 2048" in text


def test_a_restore_that_is_refused_says_how_to_have_the_host_back(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.play("drain", target="h1").succeeded()
    sim.power_off(sim.where()["a"])
    sim.play("restore", target="h1").failed("quorate_allow_partial=true", changed=False)
    sim.play("restore", target="h1", allow_partial=True).succeeded(changed=True)


def test_evacuate_says_that_it_knows_nothing_of_a_host_renamed_while_silent(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.power_off("h1")
    sim.host_vars["new"] = sim.host_vars.pop("h1")
    assert "give it its old name" in sim.play("evacuate", target="new").text


@pytest.mark.parametrize("victim", ["h1", "h2"])
def test_the_disks_that_a_broken_move_leaves_on_its_source_stay_and_block_no_restore(sim, victim):
    sim.play("place", instances=[vm("a", home="h1", storage="local", disk_gb=1)]).succeeded()
    killed(sim, "after send", "drain", target="h1", avoid="h3")
    sim.power_off(victim)
    assert "The old disks of a stay on h1" in sim.play("evacuate", target=victim).text
    assert "a stays away from h1" in sim.play("restore", target="h1,h2").succeeded().text
    assert sim.where() == {"a": "h2"}
    sim.machines["h1"].disks.popitem()
    sim.play("migrate", target="a", destination="h1").succeeded()
    sim.play("drain", target="h1").succeeded()
    sim.play("restore", target="h1").succeeded()
    assert sim.where() == {"a": "h1"}
