"""What heal does about silent hosts, and when it does nothing."""

import pytest

from support.simulation import vm


def test_a_lost_host_is_fenced_once_the_grace_is_over_and_its_guest_restarts(night):
    sim = night()
    sim.cut("h1")
    foreseen = sim.heal(check=True).succeeded(changed=True)
    assert foreseen.artifact["fenced"] == ["h1"] and not sim.fenced and not sim.notices
    began = sim.now
    healed = sim.heal().succeeded(changed=True)
    assert healed.steps == foreseen.steps == [("restart", "web1")] and sim.where()["web1"] != "h1"
    assert 10 <= sim.fences[0][1] - began < 14
    began = sim.now
    assert "restore -e quorate_target=h1" in sim.heal().succeeded(changed=False).text
    assert sim.now - began < 6 and sim.fenced == ["h1"] and not sim.is_on("h1")
    assert [(one["outcome"], one["fenced"]) for one in sim.notices] == [("healed", ["h1"])]


@pytest.mark.parametrize("seconds", [1, 4, 7, 9.9])
def test_a_cut_shorter_than_the_grace_is_nothing(night, seconds):
    sim = night()
    sim.cut("h1")
    sim.after(seconds, lambda: sim.cut("h1", False))
    sim.heal().succeeded(changed=False)
    assert not sim.fenced and not sim.notices


def test_a_host_that_falls_silent_during_the_grace_gets_a_grace_of_its_own(night):
    sim = night(heal={"max_fences": 2})
    sim.cut("h1")
    sim.after(8, lambda: sim.cut("h2"))
    began = sim.now
    sim.heal().succeeded()
    assert sim.fenced == ["h1", "h2"] and sim.fences[1][1] - began > 18


def only_the_controller(sim):
    sim.behind_the_controller.add("h1")


def no_peer_can_tell(sim):
    sim.cut("h1")
    sim.nameless.add("h1")


def most_are_silent(sim):
    sim.vars["heal"] = {"max_fences": 4}
    for host in ("h1", "h2", "h3"):
        sim.cut(host)


def a_storm(sim):
    sim.cut("h1")
    sim.cut("h2")


def a_storm_that_grows(sim):
    sim.cut("h1")
    sim.after(8, lambda: sim.cut("h2"))


def degraded(sim):
    sim.machines["h1"].fault = "libvirtd hangs"
    sim.vars.update(confirm="h1", confirm_fenced="h1")


def no_agent(sim):
    sim.cut("h1")
    sim.host_vars["h1"]["quorate_fence"] = {"agent": "manual"}
    sim.vars["confirm_fenced"] = "h1"


def a_fence_that_fails(sim):
    sim.cut("h1")
    sim.fence_works = False


def no_ledger(sim):
    sim.cut("h1")
    sim.ledger_path.rename(sim.folder / "gone.db")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (only_the_controller, "can still reach it"),
        (no_peer_can_tell, "quorate_probe.address"),
        (most_are_silent, "only 1 of the 4 hosts answer"),
        (a_storm, "max_fences is 1"),
        (a_storm_that_grows, "max_fences is 1"),
        (degraded, "libvirtd hangs"),
        (no_agent, "names no agent"),
        (a_fence_that_fails, "Connection timed out"),
        (no_ledger, "is missing or empty"),
    ],
)
def test_it_is_left_to_a_person_who_is_told_once(night, fault, words):
    sim = night()
    fault(sim)
    for _ in range(2):
        sim.heal().failed("a person is needed", words, changed=False)
    assert not sim.fenced and sim.where()["web1"] == "h1"
    assert len(sim.notices) == 1 and words in sim.notices[0]["reason"]
    assert sim.ledger_path.exists() == (fault is not no_ledger)


def test_the_budget_of_fences_lasts_for_the_window_also_for_the_same_host(night):
    sim = night()
    sim.cut("h1")
    sim.heal().succeeded()
    sim.play("restore", target="h1").succeeded()
    sim.cut("h1")
    sim.heal().failed("h1 within 1 h")
    sim.wait(3600)
    sim.heal().succeeded(changed=True)
    sim.wait(3600)
    sim.cut("h2")
    sim.heal().succeeded(changed=True)
    assert sim.fenced == ["h1", "h1", "h2"]


def test_a_host_with_nothing_to_save_keeps_its_power(night):
    sim = night(instances=[vm("local", storage="local", home=["h1"])])
    sim.cut("h1")
    sim.heal().failed("nothing on it can be restarted")
    assert not sim.fenced


def test_a_host_in_maintenance_may_be_silent(night):
    sim = night()
    sim.play("drain", target="h1").succeeded()
    sim.power_off("h1")
    assert "it is in maintenance" in sim.heal().succeeded(changed=False).text
    sim.cut("h2")
    sim.heal().succeeded()
    assert sim.fenced == ["h2"]


@pytest.mark.parametrize("hook", ["before_drain", "maintain", "health"])
def test_a_host_in_a_batch_of_rolling_is_not_fenced(night, hook):
    sim = night()
    rolling = sim.start("rolling", target="h1", hooks={hook: str(sim.folder / "notify.yml")})
    sim.until_round(rolling, hook)
    rolling.is_killed = True
    sim.cut("h1")
    assert sim.heal().ok == (hook != "before_drain")
    assert not sim.fenced


def test_a_drain_is_overtaken_only_for_a_rescue(night):
    sim = night(instances=[vm("a", home=["h1"]), vm("b", home=["h2"])], heal={"max_fences": 2})
    drain = sim.start("drain", target="h1", avoid="h4")
    sim.until_round(drain, "claim")
    drain.is_killed = drain.is_remote = True  # as far as others can tell, it is at work
    sim.cut("h4")
    sim.heal().failed("h4 does not answer")
    assert "held by drain" in sim.notices[-1]["notes"][0]
    sim.cut("h4", False)
    drain = sim.start("drain", target="h1", avoid="h2")
    sim.until_round(drain, "claim")
    drain.is_killed = drain.is_remote = True
    sim.cut("h2")
    began = sim.now
    assert "took the lease over" in sim.heal().succeeded().text
    assert sim.fenced == ["h2"] and sim.now - began < 25


def test_two_runs_act_once(night):
    sim = night()
    sim.cut("h1")
    runs = [sim.start(), sim.start()]
    sim.finish(*runs)
    assert [run.result.succeeded().artifact["changed"] for run in runs] == [True, False]
    assert sim.fenced == ["h1"] and len(sim.notices) == 1


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize("title", ["ask the peers", "claim", "switch off", "restart"])
def test_a_killed_run_is_finished_by_the_next(night, title, is_remote):
    sim = night()
    sim.cut("h1")
    run = sim.start()
    sim.until_round(run, title)
    run.is_killed, run.is_remote = True, is_remote
    sim.heal().succeeded(changed=True)
    assert len(sim.fences) == 1 and sim.where()["web1"] != "h1"
    sim.play("status", fail_on_findings="not_running,step_open,heal_needs_person").succeeded()
