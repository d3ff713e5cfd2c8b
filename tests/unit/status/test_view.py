"""What the page says. How it looks and acts is tested in a browser, in tests/lab/test_status_page.py."""

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import read
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.view import page_view
from support.invented import finding, small_company, step


def view_of(fleet=None, findings=(), plan=None, requests=None):
    return page_view(read(fleet or small_company()), findings, [], plan, requests or {}, {}, [])


def hosts_of(view):
    return {host["name"]: host for rack in view["racks"] for host in rack["hosts"]}


def marked(view, mark):
    hosts = hosts_of(view).items()
    return {(name, b["name"]) for name, host in hosts for b in host["blocks"] if mark in b["classes"].split()}


def test_racks_come_as_people_count_and_one_name_in_two_zones_is_two_racks():
    places = [{}, {"rack": "r10", "zone": "a"}, {"rack": "r2", "zone": "b"}, {"rack": "r2", "zone": "a"}]
    fleet = {"hosts": [{"name": f"h{n}", "vcpus": 1, "memory_mb": 1, **place} for n, place in enumerate(places)]}
    titles = [rack["title"] for rack in view_of(fleet)["racks"]]
    assert titles == ["Rack r2, zone a", "Rack r10, zone a", "Rack r2, zone b", "No rack"]


def test_only_the_members_that_break_a_group_are_marked():
    view = view_of(findings=[finding("group_broken", "db")])
    assert marked(view, "faulty") == {("kvm1", "db1"), ("kvm3", "db2")}
    assert [(group["name"], group["verdict"]) for group in view["groups"][:2]] == [
        ("db", "! broken"),
        ("ci", "best effort"),
    ]


@pytest.mark.parametrize(
    ("message", "before", "after"),
    [("db1 and mydb break db, twice", "db1 and mydb break ", ", twice"), ("db1 is wrong", "", ": db1 is wrong")],
)
def test_a_findings_subject_is_linked_where_it_stands_as_a_word(message, before, after):
    (line,) = view_of(findings=[finding("group_broken", "db", message)])["kinds"][0]["findings"]
    assert (line["before"], line["subject"], line["after"]) == (before, "db", after)


def test_a_plan_is_drawn_with_every_stop_on_the_way_and_the_sizes_it_asks_for():
    waves = [
        [step("migrate", "git", "kvm3", "kvm4"), step("create", "new", None, "kvm6")],
        [step("migrate", "git", "kvm4", "kvm5"), step("resize", "wiki", "kvm1", "kvm1")],
        [step("delete", "logs", "kvm7", None)],
    ]
    requests = {"new": {"vcpus": 1, "memory_mb": 65536}, "wiki": {"memory_mb": 12288 + 65536}}
    view = view_of(plan={"waves": waves, "unplaced": []}, requests=requests)
    assert marked(view, "in") == {("kvm4", "git"), ("kvm5", "git"), ("kvm6", "new"), ("kvm1", "wiki")}
    assert marked(view, "out") == {("kvm3", "git"), ("kvm4", "git"), ("kvm7", "logs")}
    memory = {name: host["uses"][0] for name, host in hosts_of(view).items()}
    growth = {name: (use["after"].used - use["now"].used) // 1024 for name, use in memory.items()}
    expected = {"kvm1": 64, "kvm3": -24, "kvm5": 24, "kvm6": 64, "kvm7": -48}
    assert {name: gib for name, gib in growth.items() if gib} == expected


def test_a_rolling_plan_names_the_batch_of_each_wave():
    batches = [{"hosts": ["kvm3"], "plan": {"waves": [[step("migrate", "git", "kvm3", "kvm4")]]}}]
    assert view_of(plan={"batches": batches})["plan"]["waves"][0]["note"] == "1 step, to empty kvm3"


@pytest.mark.parametrize("hosts", [[], [{"name": "full", "vcpus": 1, "memory_mb": 8, "reserved_memory_mb": 8}]])
def test_a_fleet_with_nothing_to_give_still_has_a_page(tmp_path, hosts):
    write_page(tmp_path / "page.html", cluster="c", fleet={"hosts": hosts}, findings=[], history=[])
    assert "No rule is broken" in (tmp_path / "page.html").read_text()
