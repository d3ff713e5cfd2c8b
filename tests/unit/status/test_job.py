import copy
import html
import json
import re
from contextlib import suppress

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.simulation import Killed, Simulation, kill, vm


@pytest.fixture
def sim(tmp_path):
    made = Simulation(tmp_path, instances=[vm("db", home="h1"), vm("web", home="h2")])
    made.play("place").succeeded()
    return made


def found(result):
    return [(one["kind"], one["subject"]) for one in result.artifact["findings"]]


def guests_on(sim, host):
    return sim.machines[host].guests


def test_a_sound_cluster_has_no_findings_and_status_writes_nothing(sim):
    events = sim.at(None, kill)
    result = sim.play("status", fail_on_findings=True).succeeded(changed=False)
    assert (found(result), events) == ([], [])
    assert "No findings." in result.text


def test_an_edit_is_audited_before_it_is_applied(sim):
    sim.host_vars["h1"]["quorate_host"] = {"memory_mb": 512}
    assert found(sim.play("status").succeeded()) == [("overcommitted", "h1")]


def test_it_names_the_host_that_cannot_be_lost(sim):
    for host in ("h1", "h3"):
        sim.host_vars[host]["quorate_host"] = {"memory_mb": 1024 if host == "h1" else 512}
    assert found(sim.play("status")) == [("no_spare_capacity", "h2")]


def test_it_names_the_rack_that_cannot_be_lost_and_jobs_keep_room_for_a_rack(sim):
    for host, rack, memory in (("h1", "r1", 2048), ("h2", "r1", 2048), ("h3", "r2", 1024)):
        sim.host_vars[host]["quorate_host"] = {"rack": rack, "memory_mb": memory}
    assert found(sim.play("status")) == []
    assert found(sim.play("status", spare_for="Rack")) == [("no_spare_capacity", "r1")]
    assert 'no host has "racks"' in sim.play("status", spare_for="racks").text
    sim.host_vars["h3"]["quorate_host"]["memory_mb"] = 2048
    grown = [vm("db", home="h1"), vm("web", home="h2"), vm("mail")]
    assert "to lose a rack" in sim.play("place", instances=grown, keep_spare=True, spare_for="rack").text
    sim.play("place", instances=grown, keep_spare=True).succeeded()


def test_a_guest_that_runs_twice_is_shown_on_both_hosts(sim):
    guests_on(sim, "h3").update(copy.deepcopy(guests_on(sim, "h1")))
    sim.check = lambda: None
    result = sim.play("status").succeeded()
    assert found(result) == [("running_twice", "db")]
    assert re.search(r"^h1 .* db$", result.text, re.M) and re.search(r"^h3 .* db \(on h3\)$", result.text, re.M)


def test_a_guest_that_was_undefined_by_hand_is_missing(sim):
    guests_on(sim, "h1").clear()
    assert found(sim.play("status")) == [("instance_missing", "db")]


def test_a_host_of_another_inventory_is_unknown(sim):
    result = sim.play("status", hosts=["h2", "h3"]).succeeded()
    assert found(result) == [("host_unknown", "h1")] and "is not in this inventory" in result.text


def test_a_fenced_host_is_not_silent_and_its_copies_are_stale_once_it_is_back(sim):
    sim.machines["h1"].cut = True
    sim.play("evacuate", target="h1").succeeded()
    assert found(sim.play("status")) == []
    sim.world.power_on("h1")
    sim.machines["h1"].cut = False
    assert found(sim.play("status")) == [("stale_copy", "db")]
    sim.play("restore", target="h1").succeeded()
    assert found(sim.play("status")) == []


def test_a_guest_that_crashed_is_a_finding_until_start_fixes_it(sim):
    sim.guest("db")["running"] = False
    assert found(sim.play("status")) == [("not_running", "db")]
    sim.play("start").succeeded()
    assert found(sim.play("status")) == []


def test_what_was_stopped_on_purpose_is_no_finding(sim):
    sim.vars["instances"] = [vm("db", on_drain="stop"), vm("web", state="stopped")]
    sim.play("place").succeeded()
    sim.play("drain", target="h1").succeeded()
    assert sim.where() == {} and found(sim.play("status")) == []


def test_a_step_that_a_dead_run_left_open_is_a_finding_though_its_lease_lasts(sim):
    sim.at("after send", kill)
    with suppress(Killed):
        sim.play("migrate", target="db", destination="h3")
    sim.machines["h3"].cut = True
    assert found(sim.play("status")) == [("host_unknown", "h3"), ("step_open", "db")]


@pytest.mark.parametrize("move", ["live", "cold"])
@pytest.mark.parametrize("moment", ["before send", "after send", "after arrive"])
def test_a_healthy_move_is_under_way_and_not_unsettled(sim, move, moment):
    sim.play("place", instances=[vm("db", move=move), vm("web")]).succeeded()
    seen = []
    sim.at(moment, lambda: seen.append(sim.play("status")))
    sim.play("migrate", target="db", destination="h3", alive=True).succeeded()
    (status,) = seen
    assert found(status) == [] and "Under way: migrate db from h1 to h3." in status.text
    assert "settle" not in status.text


@pytest.mark.parametrize(("name", "destination"), [("db", "h3"), ("web", "h1")])
def test_a_move_between_two_hosts_answers_raises_no_false_alarm(sim, name, destination):
    reply = sim._reply

    def overtaken(title, call):
        answer, sim._reply = reply(title, call), reply
        sim.play("migrate", target=name, destination=destination).succeeded(changed=True)
        return answer

    sim._reply = overtaken
    result = sim.play("status").succeeded()
    assert found(result) == [] and re.search(rf"^{destination} .*\b{name}$", result.text, re.M)


@pytest.mark.parametrize(
    ("given", "ok"), [("Yes", False), ("off", True), ("", True), (["overcommitted"], True), ("Host-Unknown,", False)]
)
def test_findings_fail_the_job_only_when_asked(sim, given, ok):
    sim.machines["h3"].cut = True
    result = sim.play("status", fail_on_findings=given)
    assert (result.ok, found(result)) == (ok, [("host_unknown", "h3")])


def test_bad_input_is_named_and_a_page_that_cannot_be_written_still_leaves_the_table(sim):
    sim.play("status", fail_on_findings="hosts_down").failed("quorate_fail_on_findings", "host_unknown")
    sim.play("status", report=str(sim.folder)).failed("quorate_report", "HOST", "No findings.")


def test_a_lost_ledger_is_refused_rather_than_shown_as_an_empty_cluster(sim):
    sim.ledger_path.unlink()
    sim.play("status").failed("adopt")


@pytest.mark.parametrize(
    ("job", "variables", "words"),
    [
        ("place", {"instances": [vm("new")]}, "create, wave 1"),
        ("migrate", {"target": "db", "destination": "h3"}, "to h3, wave 1"),
        ("drain", {"target": "h1,h2,h3", "allow_partial": True}, "Left undone"),
        ("evacuate", {"target": "h1"}, "from h1, wave 1"),
        ("rolling", {}, "to empty h1"),
        ("restore", {"target": "h1"}, "no steps"),
        ("forget", {"target": "db"}, "no steps"),
        *((job, {}, "no steps") for job in ("adopt", "rebalance", "start")),
    ],
)
def test_any_job_draws_its_plan_in_a_check(sim, job, variables, words):
    sim.machines["h1"].cut, sim.machines["h2"].cut = job == "evacuate", job == "migrate"
    result = sim.play(job, check=True, report=str(sim.folder / "plan.html"), **variables)
    assert "The plan is drawn" in result.text and words in (page := (sim.folder / "plan.html").read_text())
    assert ("Silent hosts" in page) == (job in ("evacuate", "migrate"))


@pytest.mark.parametrize(
    ("job", "variables", "title"),
    [
        ("drain", {"target": "h1,h2"}, "drain h1, h2 would be refused"),
        ("rolling", {}, "rolling would be refused"),
        ("drain", {"target": "h9"}, "drain h9 would be refused"),
        ("evacuate", {"target": "h1"}, "evacuate h1 would be refused"),
        ("drain", {"target": "h1,h2", "allow_partial": True}, "drain h1, h2 would not finish"),
        ("migrate", {"target": "db", "destination": "h3"}, "migrate db to h3 would succeed"),
    ],
)
def test_a_plans_page_names_its_job_and_draws_moves_only_if_the_run_makes_them(sim, job, variables, title):
    sim.vars["instances"].append(vm("pinned", home="h2", move="never"))
    sim.play("place").succeeded()
    (path := sim.folder / "plan.html").write_text("an earlier plan")
    sim.play(job, check=True, report=str(path), **variables)
    page, before = path.read_text(), sim.where()
    run = sim.play(job, **variables)
    assert f": {title}</title>" in page and ('data-course="' in page) == (sim.where() != before)
    assert all(reason in html.unescape(page) for reason in run.artifact["problems"])


def test_a_plans_page_shows_a_fence_as_foreseen_and_steps_in_the_summarys_words(sim):
    sim.power_off("h1")
    sim.guest("web")["condition"] = {"state": "paused", "reason": "user"}
    path = sim.folder / "plan.html"
    sim.play("evacuate", check=True, target="h1", report=str(path)).succeeded()
    page = path.read_text()
    assert "! would be fenced" in page and "Host h1 does not answer" in page and 'class="host down' not in page
    sim.play("start", check=True, target="web", report=str(path)).succeeded()
    assert "Wave 1: resume (it was paused by a person)" in path.read_text()


def content_of(sim):
    """Every record. A lease's number must rise for ever, so it counts as one digit."""
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        tables = ledger.store.read(None, []).tables
    text = "".join(name + text for records in tables.values() for name, (text, _revision) in records.items())
    return re.sub(r'("(?:number|counter|token)":)\d+', r"\g<1>0", text)


def test_after_a_thousand_creates_and_deletes_the_ledger_holds_no_more_than_after_a_hundred(sim, batch=50):
    kept, sizes = sim.vars["instances"], {}
    for first in range(0, 1000, batch):
        names = [f"vm{number:03}" for number in range(first, first + batch)]
        wanted = [vm(name, memory_mb=16, vcpus=1, groups=[name]) for name in names]
        groups = {name: {"policy": "anti-affinity"} for name in names}
        sim.play("place", instances=kept + wanted, groups=groups).succeeded(changed=True)
        sim.play("place", instances=kept + [{"name": name, "state": "absent"} for name in names], confirm=names)
        assert sim.where().keys() == {"db", "web"} and not sim.table("groups")
        sizes[first + batch] = len(content_of(sim))
    assert sizes[1000] <= sizes[100], json.dumps(sizes)
