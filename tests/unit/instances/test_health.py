"""Hosts and guests that are neither well nor dead."""

import pytest

from support.simulation import Simulation, vm

HANGS = "libvirt hangs"


@pytest.fixture
def sim(tmp_path):
    made = Simulation(tmp_path, hosts=4, instances=[vm("db", home="h1"), vm("web", home="h2")])
    made.play("place").succeeded()
    return made


def findings(sim, **variables):
    return {
        (one["kind"], one["subject"]): one["message"] for one in sim.play("status", **variables).artifact["findings"]
    }


def sicken(sim, name, state, reason, **more):
    sim.guest(name).update(running=state != "stopped", condition={"state": state, "reason": reason, **more})


def test_a_degraded_host_is_a_finding_with_its_cause_and_other_jobs_go_on(sim):
    sim.machines["h1"].fault = HANGS
    assert findings(sim) == {
        ("host_degraded", "h1"): f"Host h1 is degraded ({HANGS}), so nothing is known of its 1 instance"
    }
    sim.play("status", fail_on_findings=["host_unknown"]).failed("host_degraded")
    assert (
        f"h1 is degraded, so it keeps what it has and takes nothing: {HANGS}"
        in sim.play("drain", target="h2").succeeded().text
    )
    assert sim.where()["web"] in ("h3", "h4")
    for job, target in (
        ("drain", "h1"),
        ("restore", "h1"),
        ("migrate", "db"),
        ("start", "db"),
        ("adopt", None),
        ("rolling", "h1"),
    ):
        sim.play(job, target=target).failed(f"h1 is degraded ({HANGS})")


@pytest.mark.parametrize("check", [True, False])
def test_a_degraded_host_is_fenced_only_on_a_persons_word_and_a_dead_one_beside_it_is_saved(sim, check):
    sim.machines["h1"].fault = HANGS
    sim.play("evacuate", check=check, target="h1").failed(HANGS, "quorate_confirm=h1", changed=False)
    sim.play("evacuate", check=check, target="h1", confirm_fenced="h1").failed("it is not off", changed=False)
    sim.play("adopt", check=check, confirm_fenced="h1").failed("it is not off")
    sim.power_off("h2")
    both = sim.play("evacuate", check=check, target="h1,h2").failed("quorate_confirm=h1")
    assert both.steps == [("restart", "web")] and sim.fenced == ([] if check else ["h2"])
    confirmed = sim.play("evacuate", check=check, target="h1", confirm="h1").succeeded(changed=True)
    assert (
        confirmed.steps == [("restart", "db")] and ("h1 would be fenced" if check else "h1 is fenced") in confirmed.text
    )


def test_a_fenced_host_that_comes_back_degraded_is_no_longer_taken_for_off(sim):
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()
    sim.world.power_on("h1")
    sim.machines["h1"].fault = HANGS
    assert findings(sim).keys() == {("host_degraded", "h1"), ("stale_copy", "db")}


@pytest.mark.parametrize(
    ("state", "reason", "kind", "words", "step"),
    [
        ("stopped", "crashed", "not_running", "has crashed", "start db on h1"),
        ("stopped", "destroyed", "not_running", "forced off by a person", "start db on h1"),
        ("stopped", "shutdown", "not_running", "was shut down", "start db on h1"),
        ("panicked", "panicked", "panicked", "has panicked", "reboot db on h1 (it has panicked)"),
        ("paused", "ioerror", "io_error", "I/O error", "resume db on h1 (it is paused by an I/O error)"),
        ("paused", "user", "paused", "paused by a person", "resume db on h1"),
        ("paused", "watchdog", "paused", "libvirt's reason: watchdog", "resume db on h1"),
        ("suspended", "pmsuspended", "paused", "suspended itself", "resume db on h1"),
    ],
)
def test_a_sick_guest_is_a_finding_and_a_metric_and_start_deals_with_it(sim, state, reason, kind, words, step):
    sicken(sim, "db", state, reason)
    metrics = sim.folder / "metrics.prom"
    assert words in findings(sim, metrics=str(metrics))[kind, "db"]
    assert f'name="db",host="h1",state="{state}",reason="{reason}"}} 1' in metrics.read_text()
    assert 'quorate_host_instances{cluster="default",host="h1",state="running"} 0' in metrics.read_text()
    status = sim.play("status")
    assert f"db({state})" in status.text and status.artifact["status"]["memberStateRollup"]["membersDown"]
    assert (status.artifact["instances"]["db"]["state"], status.artifact["instances"]["db"]["reason"]) == (
        state,
        reason,
    )
    assert step in sim.play("start", check=True).succeeded(changed=True).text
    assert step in sim.play("start").succeeded(changed=True).text
    assert findings(sim) == {}


def test_a_start_that_does_not_last_is_not_called_done(sim):
    sicken(sim, "db", "paused", "ioerror", detail="no space for its disk vda")
    sim.guest("db")["relapse"] = sim.guest("db")["condition"]
    assert "wave 1" not in sim.play("start").failed("paused by an I/O error (no space for its disk vda)").text


def test_restore_leaves_a_paused_guest_alone(sim):
    sicken(sim, "db", "paused", "user")
    text = sim.play("restore", target="h1").succeeded(changed=False).text
    assert "Should run, and does not: db (paused: user)." in text


def test_nothing_changed_is_said_only_of_a_run_that_tried_nothing(sim):
    sim.at("after start", lambda: setattr(sim.machines["h1"], "cut", True))
    sicken(sim, "db", "stopped", "crashed")
    assert "start: not finished" in sim.play("start").failed(changed=True).text
    sim.fence_works = False
    assert "evacuate: failed" in sim.play("evacuate", target="h1").failed(changed=False).text


@pytest.mark.parametrize("job_between", [None, "adopt"])
def test_guests_are_down_since_a_reboot_until_they_are_started(sim, job_between):
    sim.power_off("h1")
    sim.world.power_on("h1")
    if job_between:
        sim.play(job_between).succeeded()
    assert "down since its host rebooted" in findings(sim)["not_running", "db"]
    sim.play("start").succeeded(changed=True)
    sicken(sim, "db", "stopped", "unknown")
    assert findings(sim)["not_running", "db"].endswith("but is stopped")


def test_a_guest_that_stays_on_a_fenced_host_is_a_finding_until_it_runs_again(sim):
    sim.play("place", instances=[vm("db"), vm("web"), vm("cache", hosts=["h1"], on_failure="ignore")]).succeeded()
    sim.power_off("h1")
    sim.play("evacuate", target="h1")
    assert "down with its fenced host" in findings(sim)["not_running", "cache"]
    sim.world.power_on("h1")
    assert "waits for quorate.cluster.restore of h1" in findings(sim)["not_running", "cache"]
    sim.play("restore", target="h1").succeeded()
    assert findings(sim) == {}


@pytest.mark.parametrize(
    ("told", "keys", "words"),
    [
        ({"needs": ["path:/iso/a.iso"], "media": ["/iso/a.iso"]}, {}, "lacks path:/iso/a.iso); eject its CD"),
        ({"needs": ["bridge:br7"]}, {}, "lacks bridge:br7); give another host what it lacks"),
        ({"host_hardware": "a device of its host is passed through to it"}, {}, "passed through to it; detach"),
        ({"autostart": True}, {}, "its autostart is on"),
        ({}, {"hosts": ["h1"]}, "its key `hosts`"),
        (
            {"storage": "local", "cargo": [{"kind": "disk", "path": "/a.img"}]},
            {"on_failure": "restart"},
            "/a.img; move",
        ),
    ],
)
def test_status_names_what_really_keeps_a_guest_from_outliving_its_host(sim, told, keys, words):
    sim.play("place", instances=[vm("db", **keys), vm("web")]).succeeded()
    sim.guest("db")["told"] = told
    sim.machines["h1"].told = {
        "host": {"vcpus": 8, "memory_mb": 8192, "storage": ["nfs"], "offers": told.get("needs", [])}
    }
    status = sim.play("status")
    ((kind, message),) = [(one["kind"], one["message"] + one["mend"]) for one in status.artifact["findings"]]
    assert kind == "not_restartable" and words in message and "Add a host" not in status.text
    assert {name: one["outlives_host"] for name, one in status.artifact["instances"].items()} == {
        "db": False,
        "web": True,
    }
    assert "2 instances, of which db would not" in status.text


def test_a_guest_that_only_lacks_room_asks_for_a_host(tmp_path):
    sim = Simulation(
        tmp_path, hosts=2, instances=[vm("big", count=2, memory_mb=6000), vm("own", storage="local", memory_mb=64)]
    )
    sim.play("place").succeeded()
    status = sim.play("status").artifact
    assert {one["kind"] for one in status["findings"]} == {"no_spare_capacity"}
    assert [one["outlives_host"] for one in status["instances"].values()] == [False, False, None]


@pytest.mark.parametrize("check", [True, False])
def test_adopt_says_that_it_adopts_and_switches_autostart_off(tmp_path, check):
    sim = Simulation(tmp_path)
    sim.world.add("h1", "db", "00000000-0000-4000-8000-000000000001", autostart=True)
    sim.world.add("h1", "own", "00000000-0000-4000-8000-000000000002", autostart=True, storage="local")
    text = sim.play("adopt", check=check).succeeded().text
    assert "wave 1: adopt db on h1" in text and "update" not in text
    assert f"Autostart {'would go' if check else 'is switched'} off" in text and "second copy: db." in text


@pytest.mark.parametrize("check", [True, False])
def test_a_summary_tells_a_boot_from_a_live_move_and_a_restart_from_a_definition(sim, check):
    instances = [vm("db", move="cold"), vm("web"), vm("off", home="h2", state="stopped"), vm("app", home="h1")]
    sim.play("place", instances=instances).succeeded()
    drain = sim.play("drain", check=check, target="h1", avoid="h2").succeeded().text
    assert [("cold" in line) for line in drain.splitlines() if line.startswith("  wave") and " app " in line] == [False]
    assert "(cold: it is shut down, and boots anew)" in drain and ("booted anew: db." in drain) != check
    sim.power_off("h2")
    rescue = sim.play("evacuate", check=check, target="h2").succeeded().text
    assert "restart web" in rescue and "restart off" not in rescue and "(it was stopped, and stays so)" in rescue


def test_status_names_what_the_inventory_asks_for_and_no_host_has(sim):
    asked = [*sim.vars["instances"], vm("big", memory_mb=99999), vm("gone", state="absent")]
    assert "In the inventory, and not made yet: big." in sim.play("status", instances=asked).text
    assert "not made yet" not in sim.play("status").text


def test_a_sick_guest_is_a_finding_beside_its_stale_copy(sim):
    sim.power_off("h1")
    sim.play("evacuate", target="h1").succeeded()
    sim.world.power_on("h1")
    sim.machines["h1"].fault = HANGS
    sim.guests()["db"][sim.where()["db"]]["condition"] = {"state": "panicked", "reason": "panicked"}
    assert ("panicked", "db") in findings(sim)


def test_start_says_why_it_leaves_a_sick_guest_that_is_meant_to_be_stopped(sim):
    sim.play("place", instances=[vm("db", state="stopped"), vm("web")]).succeeded()
    sicken(sim, "db", "paused", "ioerror")
    assert "only if quorate_target names it" in findings(sim)["io_error", "db"]
    assert "only if quorate_target names it: db." in sim.play("start").succeeded(changed=False).text
    sim.play("start", target="db").succeeded(changed=True)
    assert findings(sim) == {}


def test_status_tells_a_group_and_a_drained_host_from_a_lack_of_room(tmp_path):
    pair = [vm("db1", groups=["db"], home="h1"), vm("db2", groups=["db"], home="h2"), vm("web", home="h1")]
    sim = Simulation(tmp_path, instances=pair, groups={"db": {"policy": "anti-affinity"}})
    sim.play("place").succeeded()
    sim.play("drain", target="h3").succeeded()
    obstacle = "as a member of db, it may go to no other host that is in service (out of service: h3)"
    assert findings(sim)["no_spare_capacity", "h1"].endswith(f"db1: {obstacle}")
    assert [one["obstacle"] for one in sim.play("status").artifact["instances"].values()] == [obstacle, obstacle, None]
    sim.host_vars["h2"]["quorate_host"] = {"memory_mb": 1024}
    sim.vars["groups"]["db"]["policy"] = "soft-anti-affinity"
    assert findings(sim)["no_spare_capacity", "h1"].endswith("no room to restart db1, web. Out of service: h3")


def test_a_guest_that_a_rescue_has_left_down_has_not_outlived_its_host(sim):
    sim.power_off("h1")
    for machine in sim.machines.values():
        machine.failing["restart"] = "no such bridge"
    sim.play("evacuate", target="h1").failed()
    assert "of which db would not" in sim.play("status").text


def test_status_names_the_hosts_whose_rescue_would_wait_for_a_person(sim):
    sim.host_vars["h1"]["quorate_fence"] = {"agent": "manual"}
    del sim.host_vars["h2"]["quorate_fence"], sim.host_vars["h3"]["quorate_fence"]
    assert "waits for a person's quorate_confirm_fenced: h1, h2." in sim.play("status").text


def test_a_master_that_could_not_be_checked_is_a_finding(sim):
    sim.groups["quorate_voters"] = ["h1", "h2", "h3"]
    status = sim.play("status", master={"service": "postgres9"}).failed("postgres9")
    assert [one["kind"] for one in status.artifact["findings"]] == ["master_unchecked"]


def test_the_page_does_not_say_that_a_failed_fence_changed_nothing(sim):
    sim.power_off("h2")
    sim.fence_works = False
    sim.play("restore", target="h2").failed("could not be switched on")
    sim.play("status", report=str(page := sim.folder / "page.html"))
    assert "no step" in page.read_text() and "nothing changed" not in page.read_text()
