"""drain and rolling keep the masters serving, with a majority."""

import random

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.instances import masters
from support.simulation import vm
from support.voting_cluster import VotingCluster

HOSTS, GUESTS = ["h1", "h2", "h3"], ["db1", "db2", "db3"]


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(masters, "LOOK_PAUSE_SECONDS", 0.3)


def with_guests(folder, homes=HOSTS, hosts=3, **keys):
    instances = [vm(name, home=[host], **keys) for name, host in zip(GUESTS, homes, strict=True)]
    sim = VotingCluster(folder, GUESTS, hosts, instances=instances)
    sim.play("place").succeeded()
    assert sim.where() == dict(zip(GUESTS, homes, strict=True))
    return sim


def rebooting(sim):
    """Returns the list of batches, to which each `maintain` hook adds."""
    batches = []

    def on_hook(hook, host, call):
        if hook == "maintain" and host == call["batch"][0]:
            batches.append(call["batch"])
            for step in (sim.power_off, sim.world.power_on):
                for one in call["batch"]:
                    step(one)
                sim.check()

    sim.on_hook = on_hook
    return batches


def test_a_drain_moves_the_master_first_and_a_second_one_would_take_the_majority(tmp_path):
    sim = VotingCluster(tmp_path, HOSTS)
    foreseen = sim.play("drain", check=True, target="h1").succeeded(changed=True)
    assert "would be switched over from h1 to h2" in foreseen.text and sim.serving() == ["h1"]
    assert "is switched over from h1 to h2" in sim.play("drain", target="h1").succeeded().text
    sim.play("drain", target="h1").succeeded(changed=False)
    for check in (True, False):
        sim.play("drain", check=check, target="h3").failed("no majority", "h1 is in maintenance", changed=False)
    assert "On your word" in sim.play("drain", target="h2", confirm="db").succeeded().text
    assert sim.serving() == ["h3"]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("spoil", "target", "words"),
    [
        (lambda sim: None, "h2,h3", "only h1 of the voters"),
        (lambda sim: sim.masters["db"].silent.add("h3"), "h2", "h3 is silent"),
        (lambda sim: sim.masters["db"].edit("h1", serving=False), "h2", "run master_failover"),
        (lambda sim: sim.vars.update(voter={"promotable": False}), "h1", "No voter can take over from h1"),
        (lambda sim: sim.masters["db"].edit("h1", position=5), "h1", "A stale candidate"),
    ],
)
def test_a_drain_that_the_master_cannot_bear_is_refused_before_anything(tmp_path, hooks, check, spoil, target, words):
    sim = VotingCluster(tmp_path, HOSTS, hooks=hooks("before_drain"))
    sim.on_hook = lambda *call: pytest.fail("a hook ran")
    spoil(sim)
    sim.play("drain", check=check, target=target).failed(words, changed=False)


def test_a_host_without_a_voter_is_drained_whatever_the_master_does(tmp_path):
    sim = VotingCluster(tmp_path, HOSTS, hosts=4)
    sim.masters["db"].before = lambda *order: pytest.fail("a voter was asked")
    sim.play("drain", target="h4").succeeded(changed=True)


def test_each_master_moves_and_the_variables_of_a_switchover_do_not_count(tmp_path):
    sim = VotingCluster(tmp_path, HOSTS, masters=("db", "web"), master_name="db", candidate="h1")
    sim.masters["web"].edit("h1", position=5)
    sim.play("drain", target="h1").failed("the master web", changed=False)
    sim.masters["web"].edit("h1", position=0)
    sim.play("drain", target="h1").succeeded()
    assert sim.serving("db") == sim.serving("web") == ["h2"]


@pytest.mark.parametrize(("keys", "master"), [({}, "db1"), ({"on_drain": "stop"}, "db2"), ({"move": "cold"}, "db2")])
def test_a_guest_hands_over_unless_it_moves_live(tmp_path, keys, master):
    sim = with_guests(tmp_path, **keys)
    sim.play("drain", target="h1").succeeded()
    assert sim.serving() == [master] and not sim.masters_lost


def test_a_guest_is_found_under_its_instance_name_or_unmanaged(tmp_path):
    sim = VotingCluster(tmp_path, GUESTS, instances=[vm("pg", home=["h1"], on_drain="stop")])
    sim.play("place").succeeded()
    sim.world.add("h2", "db2", "0" * 32)
    sim.voter_vars["db1"] = {"quorate_instance": {"name": "pg"}}
    sim.play("drain", target="h1,h2").failed("cannot do without db1, db2")


def test_rolling_refuses_beforehand_a_host_that_stops_two_of_three(tmp_path, hooks):
    sim = with_guests(tmp_path, ["h1", "h3", "h3"], on_drain="stop")
    for check in (True, False):
        sim.play("rolling", check=check, hooks=hooks("maintain")).failed("without db2, db3", changed=False)


@pytest.mark.parametrize("seed", range(4))
def test_rolling_takes_one_voter_at_a_time_and_the_master_last(tmp_path, hooks, seed):
    dice, names = random.Random(seed), [f"h{number}" for number in range(1, 7)]
    homes = dice.sample(names, 3)
    sim = with_guests(tmp_path, homes, 6, on_drain="stop") if seed % 2 else VotingCluster(tmp_path, homes, 6)
    sim.vars["instances"] = [*sim.vars.get("instances", ()), *(vm(f"web{n}") for n in range(dice.randrange(5)))]
    sim.play("place").succeeded()
    batches, epoch = rebooting(sim), sim.masters["db"].hosts[sim.serving()[0]].record.epoch
    foreseen = sim.play("rolling", check=True, hooks=hooks("maintain")).succeeded().artifact["plan"]["batches"]
    sim.play("rolling", hooks=hooks("maintain")).succeeded()
    assert batches == [batch["hosts"] for batch in foreseen] and len(batches) == 4 and batches[-1] == homes[:1]
    assert (sim.fewest_up, sim.masters_lost) == (2, [])
    assert sim.masters["db"].hosts[sim.serving()[0]].record.epoch == epoch + 1


def test_rolling_waits_for_a_voter_and_a_rerun_goes_on(tmp_path, hooks):
    sim = VotingCluster(tmp_path, HOSTS, hooks=hooks("maintain"), step_timeout=1)
    sim.on_hook = lambda hook, host, call: sim.masters["db"].silent.add(host)
    sim.play("rolling").failed("Not back in service", "h2 for the master db", "health phase of h2")
    batches = rebooting(sim)
    sim.play("rolling").failed("Not back in service")
    sim.masters["db"].silent.clear()
    sim.play("rolling").succeeded()
    assert batches == [["h3"], ["h1"]]


def test_a_rerun_moves_a_master_that_has_come_to_the_batch_since(tmp_path, hooks):
    sim = VotingCluster(tmp_path, HOSTS, hooks=hooks("maintain"))
    sim.on_hook = lambda hook, host, call: "no space left"
    sim.play("rolling").failed("maintain phase of h2")
    sim.play("master_switchover", candidate="h2").succeeded()
    rebooting(sim)
    sim.play("rolling").succeeded()
    assert not sim.masters_lost


def test_status_and_the_metrics_carry_the_findings_of_the_master(tmp_path):
    sim = VotingCluster(tmp_path, GUESTS, metrics=str(tmp_path / "prom"), report=str(tmp_path / "page.html"))
    sim.masters["db"].edit("db1", position=2**21)
    sim.masters["db"].edit("db3", position=2**21)
    before = dict(sim.masters["db"].hosts)
    result = sim.play("status", fail_on_findings="host_unknown,replication_lag").failed("db2 is behind db1")
    assert [(one["kind"], one["subject"]) for one in result.artifact["findings"]] == [("replication_lag", "db2")]
    assert 'kind="replication_lag",subject="db2"} 1' in (tmp_path / "prom").read_text()
    assert "Standbys that lag" in (tmp_path / "page.html").read_text() and sim.masters["db"].hosts == before
    sim.masters["db"].edit("db1", serving=False)
    assert [one["kind"] for one in sim.play("status").artifact["findings"]] == ["master_not_serving"]
