"""What heal does about guests that do not run."""

import pytest

from support.simulation import vm


@pytest.mark.parametrize("reason", ["crashed", "failed", "panicked"])
def test_a_guest_that_falls_is_started_until_its_budget_is_spent(night, reason):
    sim = night()
    for _ in range(3):
        sim.fall("web1", reason)
        assert sim.heal().succeeded(changed=True).steps == [("start", "web1")]
    sim.fall("web1", reason)
    for check in (True, False, False):
        sim.heal(check=check).failed("restarted it 3 times within 1 h", changed=False)
    assert [one["outcome"] for one in sim.notices] == ["healed"] * 3 + ["needs_person"]
    sim.wait(3600)
    sim.heal().succeeded(changed=True)


def test_guests_return_after_a_reboot_but_not_one_that_somebody_had_stopped(night):
    sim = night(instances=[vm(name, home=["h1"], storage="local") for name in ("a", "b", "c")])
    sim.fall("b", "shutdown")
    assert "somebody stopped or paused them: b" in sim.heal().succeeded(changed=False).text
    sim.power_off("h1")
    sim.after(5, lambda: sim.power_on("h1"))
    sim.heal().succeeded(changed=True)
    assert set(sim.where()) == {"a", "c"} and not sim.fenced


@pytest.mark.parametrize("reason", ["shutdown", "destroyed"])
def test_a_stopped_guest_stays_stopped_when_its_host_is_lost(night, reason):
    sim = night(instances=[vm(name, home=["h1"]) for name in ("a", "b")])
    sim.fall("b", reason)
    sim.heal().succeeded(changed=False)
    sim.cut("h1")
    sim.heal().succeeded(changed=True)
    sim.heal().succeeded(changed=False)
    assert set(sim.where()) == {"a"}


@pytest.mark.parametrize(("reason", "is_well"), [("user", True), ("ioerror", False), ("unknown", False)])
def test_others_are_left_as_they_are(night, reason, is_well):
    sim = night()
    sim.fall("web1", reason)
    result = sim.heal()
    assert (result.ok, result.artifact["changed"]) == (is_well, False)
    assert sim.guest("web1")["condition"]["reason"] == reason


def test_a_guest_over_its_budget_is_no_ground_for_a_fence(night):
    sim = night(heal={"restarts": 1})
    sim.fall("web1")
    sim.heal().succeeded(changed=True)
    sim.cut("h1")
    sim.heal().failed("restarted it 1 time")
    assert not sim.fenced


def test_check_shows_the_starts_and_the_restarts(night):
    sim = night()
    sim.fall("web2")
    sim.cut("h1")
    assert (
        sim.heal(check=True).succeeded().steps
        == sim.heal().succeeded().steps
        == [("start", "web2"), ("restart", "web1")]
    )


def test_a_changed_definition_is_kept_for_the_restart(night):
    sim = night()
    sim.guest("web1")["definition"]["memory_mb"] = 2048
    sim.heal().succeeded()
    sim.power_off("h1")
    sim.heal().succeeded()
    assert sim.guests()["web1"][sim.where()["web1"]]["definition"]["memory_mb"] == 2048


def test_a_guest_that_the_job_stop_has_stopped_is_left_alone_without_a_word(night):
    sim = night()
    sim.fall("web2")
    sim.play("stop", target="web1,web2").succeeded()
    assert "web" not in str(sim.heal().succeeded(changed=False).artifact["notes"])
    sim.power_off("h1")
    sim.after(5, lambda: sim.power_on("h1"))
    sim.heal().succeeded()
    assert set(sim.where()) == {"web3", "web4"}


def test_it_does_not_race_a_reboot(night):
    sim = night()
    reboot = sim.start("reboot", target="web1")
    sim.until_round(reboot, "stop web1")
    heal = sim.start()
    assert sim.finish(reboot, heal).succeeded().steps == [("stop", "web1"), ("start", "web1")]
    heal.result.succeeded(changed=False)


def test_it_starts_what_a_killed_reboot_left_down_and_spends_no_budget_on_that(night):
    sim = night(heal={"restarts": 1})

    def kill_a_reboot():
        reboot = sim.start("reboot", target="web1")
        sim.until_round(reboot, "stop web1")
        reboot.is_killed = True
        sim.guest("web1")["condition"] = {"state": "stopped", "reason": "shutdown"}

    for trouble in (kill_a_reboot, lambda: sim.fall("web1"), kill_a_reboot):
        trouble()
        assert sim.heal().succeeded().steps == [("start", "web1")]
    kill_a_reboot()
    sim.guest("web1")["condition"]["reason"] = "failed"
    sim.heal().failed("restarted it 1 time")
