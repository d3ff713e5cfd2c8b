"""What real jobs leave in the history, and what becomes of a damaged record of it or of the status."""

import json
import re
import sqlite3

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.status import history, own
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.recorder import read_recorded
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.statuses import read_status, write_status
from support.checkout import ROOT
from support.simulation import Simulation, vm


@pytest.fixture
def sim(tmp_path):
    pinned = [vm("db", home="h1", move="never"), vm("mail", home="h2", move="never")]
    made = Simulation(tmp_path, instances=[*pinned, vm("web", home="h1")])
    made.play("place").succeeded()
    return made


def recorded(sim):
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        return read_recorded(ledger)


def told(sim):
    return [(one["job"], *one["target"], one["outcome"], one["times"]) for one in recorded(sim).history()]


def test_it_names_each_target_and_merges_only_the_same_refusal_with_no_change_between(sim):
    for target in ("h1", "h2", "h1", "h1"):
        sim.play("drain", target=target).failed()
    sim.play("drain", target="h1", allow_partial=True).succeeded()
    sim.play("drain", target="h2").failed()
    sim.play("migrate", target="web", destination="h1").failed()
    assert told(sim) == [
        ("migrate", "web", "refused", 1),
        ("drain", "h2", "refused", 1),
        ("drain", "h1", "half done", 1),
        ("drain", "h1", "refused", 3),
        ("drain", "h2", "refused", 1),
        ("place", "done", 1),
    ]
    migrate, drain = recorded(sim).history()[:2]
    assert migrate["destination"] == ["h1"] and drain["reasons"][0].startswith("mail: ")


def test_the_same_target_refused_for_another_reason_is_another_entry(sim):
    sim.play("drain", target="h1").failed()
    sim.machines["h2"].cut = sim.machines["h3"].cut = True
    sim.play("drain", target="h1").failed()
    assert told(sim)[:2] == [("drain", "h1", "refused", 1)] * 2


@pytest.mark.parametrize(
    ("changed", "refused", "tried", "outcome"),
    [(False, False, True, "failed"), (True, True, False, "refused"), (True, True, True, "half done")],
)
def test_a_job_that_began_a_step_was_not_refused(changed, refused, tried, outcome):
    assert history.outcome_of(False, changed, refused, tried) == outcome


def test_refusals_that_all_differ_do_not_crowd_out_the_work():
    stored = {}
    for number in range(300):
        job = {"job": "drain", "holder": {}, "complete": False, "changed": number == 0, "done": [], "unplaced": []}
        changes = history.changes(stored, history.entry_of({**job, "reasons": [str(number)]}, "then"))
        stored = {name: entry for name, entry in (stored | changes).items() if entry}
    assert [int(entry["reasons"][0]) for entry in history.newest_first(stored)] == [*range(299, 249, -1), 0]


def test_an_old_refusal_carries_its_date(sim):
    sim.play("drain", target="h1").failed()
    minute = recorded(sim).history()[0]["finished"][:16].replace("T", " ")
    assert re.search(rf"- db: .* \(drain, {minute} UTC\)", sim.play("status").text)


def test_what_the_first_release_stored_claims_no_target_and_no_date(ledger):
    for table, records in json.loads((ROOT / "tests" / "formats" / "status-1.json").read_text()).items():
        ledger.swap(table, records, {})
    found = read_recorded(ledger)
    assert [(one["target"], one["outcome"]) for one in found.history()] == [(None, "half done")] and not found.damage
    assert own.last_refusals(found.status())[0]["reason"].endswith("(place, date not recorded)")


CUT = "text = substr(text, 1, 20)"
A_MEMBER = "shelf = 'status' and text like '%\"pod\":\"web\"%'"
THE_HEAD = "shelf = 'status' and name like '%head%'"


@pytest.mark.parametrize(
    ("where", "edit"),
    [
        ("shelf = 'history'", CUT),
        ("shelf = 'history'", "text = json_remove(text, '$.version')"),
        ("shelf = 'history'", "text = json_set(text, '$.steps[0]', 7)"),
        ("shelf = 'history'", "text = json_set(text, '$.finished', null)"),
        ("shelf = 'history'", "name = replace(name, '01', 'xy')"),
        (A_MEMBER, "text = '[]'"),
        (A_MEMBER, "text = json_remove(text, '$.members[0].stateDetail')"),
        (THE_HEAD, CUT),
        (THE_HEAD, "text = json_set(text, '$.last', 'many')"),
    ],
)
def test_a_damaged_record_is_left_out_with_a_word_until_a_job_removes_it(sim, where, edit):
    with sqlite3.connect(sim.ledger_path) as ledger:
        assert ledger.execute(f"update records set {edit} where {where}").rowcount == 1
    status = sim.play("status", report=str(sim.folder / "page.html")).succeeded()
    assert "A damaged record is left out" in status.text
    assert "A damaged record is left out" in (sim.folder / "page.html").read_text()
    sim.vars["instances"].append(vm("new"))
    assert "A damaged record is removed" in sim.play("place").succeeded().text
    after = recorded(sim)
    assert not after.damage and len({one["nodeID"] for one in after.status()["roles"][0]["members"]}) == 4


@pytest.mark.parametrize("record", [{}, {"version": 1, "status": "{"}, {"version": 1, "status": "3"}, {"status": 3}])
@pytest.mark.parametrize("new", [{"a": 1}, None])
def test_a_users_damaged_status_is_named_and_can_be_replaced_or_removed(ledger, record, new):
    ledger.swap("statuses", {"app": record}, {})
    for read_at, replaces in ((None, False), (0, True)):
        with pytest.raises(Refusal, match="The status app is damaged"):
            write_status(ledger, "app", lambda stored: new, read_at, False, replaces)
    write_status(ledger, "app", lambda stored: new, None, False, replaces=True)
    assert read_status(ledger, "app").status == new
