"""The jobs stop and reboot. What heal does around them is in heal/test_guests.py."""

from contextlib import suppress

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.instances import masters
from support.model_provider import ModelProvider
from support.simulation import Killed, Simulation, kill, vm
from support.voting_cluster import VotingCluster

WEB, VOTERS = ["web1", "web2", "web3", "web4"], ["db1", "db2", "db3"]


def web(folder, *others, policy="anti-affinity", **limits):
    """web1 on h1, and so on."""
    instances = [vm(name, groups=["web"], home=[f"h{name[-1]}"]) for name in WEB]
    sim = Simulation(folder, 4, instances=[*instances, *others], groups={"web": {"policy": policy, **limits}})
    sim.play("place").succeeded()
    return sim


def voting(folder, **variables):
    instances = [vm(name, home=[f"h{name[-1]}"]) for name in VOTERS]
    sim = VotingCluster(folder, VOTERS, instances=instances, **variables)
    sim.play("place").succeeded()
    return sim


def turns(result):
    stops = (wave for wave in result.artifact["plan"]["waves"] if wave[0]["action"] == "stop")
    return [[step["instance"] for step in wave] for wave in stops]


def boots(sim):
    return [sim.guest(name)["starts"] for name in WEB]


def fall(sim, name, state="stopped", reason="crashed"):
    sim.guest(name).update(running=state != "stopped", condition={"state": state, "reason": reason})


@pytest.mark.parametrize("on_drain", ["migrate", "stop"])
def test_a_stopped_instance_stays_so_until_start_names_it(tmp_path, on_drain):
    sim = Simulation(tmp_path, instances=[vm("a", home=["h1"], on_drain=on_drain), vm("b", home=["h1"])])
    sim.play("place").succeeded()
    assert sim.play("stop", check=True, target="a").succeeded(changed=True).steps == [("stop", "a")]
    assert "a" in sim.where()
    assert "start -e quorate_target=a" in sim.play("stop", target="a").succeeded(changed=True).text
    sim.play("stop", target="a").succeeded(changed=False)
    assert sim.play("status").artifact["findings"] == []
    for job in ("place", "start"):
        sim.play(job).succeeded(changed=False)
    sim.power_off("h1")
    for job, target in (("evacuate", "h1"), ("restore", "h1"), ("rolling", None), ("start", "h1,h2,h3")):
        sim.play(job, target=target).succeeded()
    sim.ledger_path.unlink()
    for job in ("adopt", "start"):
        sim.play(job).succeeded()
    assert list(sim.where()) == ["b"]
    sim.play("start", target="a").succeeded(changed=True)
    assert sim.table("instances")["a"]["state"] == "running" and "a" in sim.where()


def test_one_that_is_down_already_is_recorded_as_meant_to_be(tmp_path):
    sim = Simulation(tmp_path, instances=[vm("parked", home=["h1"], on_drain="stop"), vm("crashed", home=["h2"])])
    sim.play("place").succeeded()
    sim.play("drain", target="h1").succeeded()
    fall(sim, "crashed")
    sim.play("stop", target="parked, crashed").succeeded(changed=True)
    sim.play("restore", target="h1").succeeded()
    assert sim.where() == {} and sim.play("status").artifact["findings"] == []


def test_stop_takes_the_lowest_priority_first_and_says_what_would_start_a_guest_again(tmp_path):
    instances = [vm("a", state="running", priority=5), vm("b", storage="local", disk_gb=1), vm("c")]
    sim = Simulation(tmp_path, instances=instances)
    sim.play("place").succeeded()
    sim.guest("b")["autostart"] = True
    for check in (True, False):
        result = sim.play("stop", check=check, target="a,b,c").succeeded()
        assert turns(result) == [["b", "c"], ["a"]]
        assert "the next place starts again: a." in result.text and "its host starts again: b." in result.text
    assert sim.play("place").succeeded().steps == [("start", "a")]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("job", ["stop", "reboot"])
def test_what_cannot_be_done_whole_is_refused_before_the_first_step(tmp_path, job, check):
    sim = web(tmp_path, policy="soft-anti-affinity")
    sim.play(job, check=check).failed("quorate_target: is not set", changed=False)
    sim.play(job, check=check, target="web1,wbe2").failed("there is no instance", "web2", changed=False)
    sim.play(job, check=check, target="web1", inventory="other").failed("belongs to the inventory main", changed=False)
    sim.machines["h2"].cut = True
    sim.play(job, check=check, target="web1,web2").failed("web2: its host h2 does not answer", changed=False)
    result = sim.play(job, check=check, target="web1,web2", allow_partial=True).succeeded(changed=True)
    assert turns(result) == [["web1"]] and "web2: its host h2 does not answer" in result.text


@pytest.mark.parametrize("job", ["stop", "reboot"])
def test_a_guest_that_was_forced_off_is_reported(tmp_path, monkeypatch, job):
    def by_force(provider, order, stop=ModelProvider.stop):
        provider.forced[order["uuid"]].append(f"{order['name']} was forced off.")
        stop(provider, order)

    sim = web(tmp_path)
    monkeypatch.setattr(ModelProvider, "stop", by_force)
    assert "web1 was forced off." in sim.play(job, target="web1").succeeded().artifact["notes"]


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ({}, [["other", "web1"], ["web2"], ["web3"], ["web4"]]),
        ({"policy": "soft-anti-affinity"}, [["other", "web1"], ["web2"], ["web3"], ["web4"]]),
        ({"max_unavailable": "3"}, [["other", "web1", "web2", "web3"], ["web4"]]),
    ],
)
def test_reboot_takes_a_group_in_turns(tmp_path, group, expected):
    sim, down = web(tmp_path, vm("other"), **group), []
    sim.on_event = lambda what: down.append(len(set(WEB) - set(sim.where())))
    findings = sim.play("status").artifact["findings"]
    foreseen = sim.play("reboot", check=True, target=[*WEB, "other"]).succeeded(changed=True)
    assert boots(sim) == [1] * 4
    result = sim.play("reboot", target=[*WEB, "other"]).succeeded(changed=True)
    assert turns(result) == expected and result.steps == foreseen.steps
    assert boots(sim) == [2] * 4 and max(down) == len(expected[0]) - 1
    assert "may still be booting" in result.text and sim.play("status").artifact["findings"] == findings


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sim: fall(sim, "web4"),
        lambda sim: fall(sim, "web4", "paused", "ioerror"),
        lambda sim: sim.play("stop", target="web4"),
        lambda sim: sim.power_off("h4"),
    ],
)
def test_members_that_are_down_already_count(tmp_path, spoil):
    sim = web(tmp_path)
    spoil(sim)
    for check in (True, False):
        sim.play("reboot", check=check, target="web1").failed("running: web4", "quorate_waive=web", changed=False)
    sim.play("reboot", target="web1", waive="wbe").failed("there is no group", changed=False)
    assert turns(sim.play("reboot", target=WEB[:2], waive="web").succeeded()) == [["web1"], ["web2"]]
    sim.vars["groups"]["web"]["max_unavailable"] = 3
    assert turns(sim.play("reboot", target=WEB[:3]).succeeded()) == [["web1", "web2"], ["web3"]]


def test_named_members_that_are_down_come_first(tmp_path):
    sim = web(tmp_path)
    fall(sim, "web3")
    fall(sim, "web4", "panicked", "panicked")
    steps = sim.play("reboot", target="web1,web3,web4").succeeded().steps
    assert steps == [("stop", "web4"), ("start", "web3"), ("start", "web4"), ("stop", "web1"), ("start", "web1")]


def test_reboot_starts_nothing_that_is_to_stay_down(tmp_path):
    sim = web(tmp_path, vm("off", state="stopped"), vm("parked", home=["h1"], on_drain="stop"), max_unavailable=0)
    sim.play("drain", target="h1", waive="web").succeeded()
    words = ("off: it is meant to be stopped", "parked: it waits on h1", "group web is 0; raise it")
    sim.play("reboot", target="off,parked,web2").failed(*words, changed=False)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda sim: sim.machines["h2"].failing.update(start="no memory"), "web2: start failed on h2: no memory"),
        (lambda sim: sim.machines["h2"].failing.update(stop="it hangs"), "web2: stop failed on h2: it hangs"),
        (lambda sim: sim.guest("web2").update(relapse={"state": "panicked", "reason": "panicked"}), "has panicked"),
    ],
)
def test_reboot_ends_at_the_first_that_does_not_come_back(tmp_path, spoil, words):
    sim = web(tmp_path, policy="soft-anti-affinity")
    spoil(sim)
    sim.play("reboot", target=WEB, allow_partial=True).failed(words, "web3: it is not rebooted", "target=web3,web4")
    assert boots(sim)[0] == 2 and boots(sim)[2:] == [1, 1]


def test_a_failed_stop_leaves_no_other_of_its_turn_down(tmp_path):
    sim = web(tmp_path, max_unavailable=2)
    sim.machines["h1"].failing["stop"] = "it hangs"
    sim.play("reboot", target=WEB).failed("it hangs")
    assert boots(sim) == [1, 2, 1, 1] and sorted(sim.where()) == WEB


def test_the_health_hook_and_a_fresh_look_stand_between_two_turns(tmp_path, hooks):
    sim, calls = web(tmp_path), []
    sim.vars["hooks"] = hooks("health", "maintain")
    sim.on_hook = lambda hook, host, call: calls.append((hook, host, boots(sim)))
    assert "still be booting" not in sim.play("reboot", target=WEB[:2]).succeeded().text
    assert calls == [("health", "h1", [2, 1, 1, 1]), ("health", "h2", [2, 2, 1, 1])]
    sim.on_hook = lambda hook, host, call: "port 80 is closed"
    sim.play("reboot", target=WEB[2:]).failed("port 80 is closed", "reboot -e quorate_target=web4")
    sim.on_hook = lambda hook, host, call: fall(sim, "web3")
    sim.play("reboot", target=WEB[2:]).failed("web3 is not seen running after its reboot: it has crashed")
    sim.on_hook = lambda hook, host, call: fall(sim, "web1")
    sim.play("reboot", target=WEB[2:]).failed("not seen running: web1")
    assert boots(sim)[3] == 1


@pytest.mark.parametrize("rescue", [{"job": "start"}, {"job": "reboot", "target": "web1,web2"}])
def test_wherever_a_reboot_is_killed_its_guest_is_reported_and_comes_back(tmp_path, rescue):
    sim = web(tmp_path)
    events = sim.at(None, kill)
    sim.play("reboot", target="web1,web2").succeeded()
    left_down = 0
    for event in range(1, len(events) + 1):
        sim.at(event, kill)
        with suppress(Killed):
            sim.play("reboot", target="web1,web2")
        sim.on_event = lambda what: None
        down = set(WEB) - set(sim.where())
        left_down += len(down)
        assert down <= {one["subject"] for one in sim.play("status").artifact["findings"]}
        sim.play(**rescue).succeeded()
        assert sorted(sim.where()) == WEB
    assert left_down >= 4


def test_a_killed_reboot_on_a_host_in_maintenance_is_not_taken_for_a_drain(tmp_path):
    sim = web(tmp_path)
    sim.host_vars["h1"]["quorate_host"] = {"state": "maintenance"}
    sim.at("before start", kill)
    with suppress(Killed):
        sim.play("reboot", target="web1")
    assert ("not_running", "web1") in {(one["kind"], one["subject"]) for one in sim.play("status").artifact["findings"]}
    assert sim.play("reboot", target="web1").succeeded().steps == [("start", "web1")]


def test_stop_moves_the_master_first_and_takes_no_majority_unasked(tmp_path):
    sim = voting(tmp_path)
    for check in (True, False):
        sim.play("stop", check=check, target="db2,db3").failed("no majority", "quorate_confirm=db", changed=False)
    assert "would be switched over from db1 to db2" in sim.play("stop", check=True, target="db1").succeeded().text
    sim.play("stop", target="db1").succeeded()
    assert (sim.serving(), sim.masters_lost) == (["db2"], [])
    sim.play("stop", target="db1").succeeded(changed=False)
    for job in ("stop", "reboot"):
        sim.play(job, target="db3").failed("no majority", changed=False)
    assert "On your word" in sim.play("stop", target="db3", confirm="db").succeeded().text


def test_reboot_takes_one_voter_at_a_time_and_the_master_last(tmp_path):
    sim = voting(tmp_path)
    foreseen = sim.play("reboot", check=True, target=VOTERS).succeeded()
    assert "would be switched over from db1" in foreseen.text and sim.serving() == ["db1"]
    assert turns(sim.play("reboot", target=VOTERS).succeeded()) == turns(foreseen) == [["db2"], ["db3"], ["db1"]]
    assert (sim.fewest_up, sim.masters_lost, sim.serving()) == (2, [], ["db2"])


def test_a_switchover_that_would_fail_refuses_the_first_turn(tmp_path):
    sim = voting(tmp_path, voter={"promotable": False})
    sim.play("reboot", target=VOTERS).failed("No voter can take over from db1", changed=False)


def test_reboot_waits_for_a_voter_to_follow_again(tmp_path, monkeypatch):
    monkeypatch.setattr(masters, "LOOK_PAUSE_SECONDS", 0.3)
    sim = voting(tmp_path, step_timeout=1)
    sim.at("after start", lambda: sim.masters["db"].silent.add("db2"))
    sim.play("reboot", target=VOTERS).failed("Not back in service", "db2 for the master db", "quorate_target=db1,db3")
    assert sim.fewest_up == 2


def test_a_voter_that_a_killed_reboot_left_down_is_back_before_another_goes(tmp_path):
    sim = voting(tmp_path)
    sim.at("before start", kill)
    with suppress(Killed):
        sim.play("reboot", target=VOTERS)
    assert sim.play("reboot", target=VOTERS).succeeded().steps[:2] == [("start", "db2"), ("stop", "db3")]
    assert (sim.fewest_up, sim.masters_lost) == (2, [])
