"""What heal does about a master that is down."""

import pytest

from support.simulation import vm

KINDS = {
    "voters alone": {"hosts": 0, "voters": ["a", "b", "c"]},
    "beside hosts": {"voters": ["a", "b", "c"]},
    "on hosts": {"voters": ["h1", "h2", "h3"]},
    "in guests": {"voters": ["a", "b", "c"], "instances": [vm(v, home=[f"h{n}"]) for n, v in enumerate("abc", 1)]},
}


@pytest.fixture(params=KINDS)
def sim(request, night):
    sim = night(**KINDS[request.param])
    sim.machine = "a" if request.param in ("voters alone", "beside hosts") else "h1"
    return sim


def epoch(sim):
    return max(host.record.epoch for host in sim.master.hosts.values())


def test_a_lost_master_is_failed_over_once_by_two_runs(sim):
    sim.cut(sim.machine)
    assert sim.machine in sim.heal(check=True).succeeded(changed=True).artifact["fenced"]
    assert not sim.fenced
    before, runs = epoch(sim), [sim.start(), sim.start()]
    sim.finish(*runs)
    assert all(run.result.succeeded() for run in runs)
    assert (sim.serving(), epoch(sim)) == ([sim.voters[1]], before + 1)
    assert [name for name, _ in sim.fences] == [sim.machine]
    sim.heal().succeeded(changed=False)
    assert not sim.ledger_path.exists() or sim.machines


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize("title", ["still reaches", "epoch", "Fencing", "Promoting"])
def test_a_killed_failover_is_finished_by_the_next_run(sim, title, is_remote):
    sim.cut(sim.machine)
    run = sim.start()
    sim.until_round(run, title)
    run.is_killed, run.is_remote = True, is_remote
    sim.heal().succeeded(changed=True)
    assert sim.serving() == [sim.voters[1]]
    sim.play("master_check").succeeded()


def test_a_master_that_its_peers_reach_is_left_alone_and_costs_no_budget(sim):
    sim.behind_the_controller |= {sim.machine, sim.voters[0]}
    sim.heal().failed("still reach it", changed=False)
    sim.cut(sim.machine)
    sim.heal().succeeded(changed=True)


def test_the_voters_are_asked_within_the_grace_and_not_again(night):
    sim = night(**KINDS["voters alone"])
    sim.cut("a")
    began, run = sim.now, sim.start()
    sim.until_round(run, "still reaches")
    assert sim.now - began < 10
    sim.until_round(run, "Checking the fence")
    assert 10 < sim.now - began < 12
    sim.finish(run).succeeded(changed=True)


def test_a_master_that_no_peer_can_look_up_is_left_alone(sim):
    sim.cut(sim.machine)
    sim.nameless |= {sim.machine, sim.voters[0]}
    sim.heal().failed("No voter can tell", changed=False)
    assert not sim.fenced


def test_a_pause_that_begins_during_the_grace_holds(sim):
    sim.cut(sim.machine)
    sim.after(8, lambda: sim.start("pause", reason="new switch"))
    assert sim.heal(heal={"grace": 40}).succeeded(changed=False).artifact["outcome"] == "paused"
    assert not sim.fenced


def test_a_server_that_dies_on_a_live_host_is_replaced_with_no_fence_but_a_restart_is_waited_out(sim):
    master = sim.voters[0]
    sim.master.edit(master, serving=False)
    sim.after(8, lambda: sim.master.edit(master, serving=True))
    sim.heal().succeeded(changed=False)
    sim.master.edit(master, serving=False)
    sim.heal().succeeded(changed=True)
    assert sim.serving() == [sim.voters[1]] and not sim.fenced


def test_failovers_have_a_budget(night):
    sim = night(0, voters=["a", "b", "c"], heal={"restarts": 2})
    for _ in range(3):
        sim.master.edit(sim.serving()[0], serving=False)
        result = sim.heal()
    result.failed("failed it over 2 times")


def test_a_fence_that_fails_is_tried_again_at_every_run(night):
    sim = night(0, voters=["a", "b", "c"])
    sim.cut("a")
    sim.fence_works = False
    for _ in range(4):
        sim.heal().failed("did not confirm")
    sim.fence_works = True
    sim.heal().succeeded(changed=True)
    assert len(sim.notices) == 2


@pytest.mark.parametrize(
    ("age", "lag", "words"), [(60, 0, None), (200, 0, "max_age is 180 s"), (60, 2 << 20, "max_lag")]
)
def test_an_asynchronous_master_needs_a_recent_position_within_max_lag(night, age, lag, words):
    sim = night(0, voters=["a", "b", "c"], synchronous="", accept_loss=True)
    sim.master.edit("a", position=lag)
    sim.heal().succeeded(changed=False)
    sim.wait(age)
    sim.power_off("a")
    result = sim.heal()
    assert (result.ok, sim.serving()) == ((False, []) if words else (True, ["b"]))
    assert (words or "Writes may be lost") in result.text


def test_a_synchronous_master_needs_none(night):
    sim = night(0, voters=["a", "b", "c"])
    sim.wait(7200)
    sim.power_off("a")
    assert "No acknowledged commit is missing" in sim.heal().succeeded().text


def test_no_quorum_is_overridden(night):
    sim = night(0, voters=["a", "b", "c", "d"], override_quorum=True, heal={"max_fences": 4})
    sim.cut("a")
    sim.cut("d")
    for _ in range(2):
        sim.heal().failed("No majority")
    assert not sim.fenced and len(sim.notices) == 1


def test_the_budget_of_fences_is_kept_without_a_ledger(night):
    sim = night(0, voters=list("abcde"), synchronous="")
    sim.cut("a")
    sim.heal().succeeded()
    sim.cut("b")
    sim.heal().failed("max_fences is 1", "a within 1 h")
    sim.cut("b", False)
    sim.wait(3600)
    sim.heal().succeeded(changed=False)
    sim.cut("b")
    sim.heal().succeeded(changed=True)
    assert sim.fenced == ["a", "b"]


def test_somebodys_failover_gets_a_minute(night):
    sim = night(0, voters=["a", "b", "c"])
    sim.power_off("a")
    theirs = sim.start("master_failover")
    sim.until_round(theirs, "Fencing")
    theirs.is_killed, began = True, sim.now
    sim.heal().succeeded(changed=True)
    assert sim.serving() == ["b"] and sim.now - began > 60


def test_the_master_of_a_host_in_maintenance_is_for_a_person(night):
    sim = night(voters=["h1", "h2", "h3"])
    sim.host_vars["h1"]["quorate_host"] = {"state": "maintenance"}
    sim.cut("h1")
    sim.heal().failed("it is in maintenance")
    assert not sim.fenced


def test_a_silent_standby_is_told_of(night):
    sim = night(0, voters=["a", "b", "c"])
    sim.cut("c")
    sim.heal().failed("The voter c does not answer", changed=False)
    assert not sim.fenced


def test_a_drained_voter_is_promoted_only_for_want_of_another(night):
    sim = night(**KINDS["on hosts"])
    sim.play("drain", target="h2", confirm="db").succeeded()
    sim.cut("h1")
    assert "it is not in maintenance" in sim.heal().succeeded().text and sim.serving() == ["h3"]


def test_a_fence_for_a_master_is_told_of_once_and_only_when_it_is_made(night):
    sim = night(**KINDS["on hosts"], instances=[vm("own", storage="local", home=["h1"])])
    sim.cut("h1")
    assert "h1 is fenced" not in (said := sim.heal(check=True).text) and "h1 is not fenced" not in said
    said = sim.heal().text
    assert "h1 is not fenced" not in said and "quorate_target=h1, and then quorate.cluster.master_rejoin" in said


def test_a_job_that_fences_for_guests_or_for_a_master_tells_of_the_other(night):
    sim = night(**KINDS["on hosts"])
    sim.cut("h1")
    assert "takes its guests down too" in sim.play("master_failover", check=True).succeeded().text
    assert "takes the voter h1 down" in sim.play("evacuate", target="h1", check=True).succeeded().text
