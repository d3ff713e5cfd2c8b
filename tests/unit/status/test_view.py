"""What the page says. How it looks and acts is tested in a browser, in tests/lab/test_status_page.py."""

import json
import random

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import read
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.content import Content
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.details import Observed
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.figures import amount_of
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.view import page_view
from support.invented import finding, small_company, step


def view_of(fleet=None, **content):
    return page_view(read(fleet or small_company()), Content(**content))


def at(figure, stage):
    return (
        [text for first, text in json.loads(figure.stages or "[]") if first <= stage][-1]
        if figure.stages
        else figure.text
    )


def hosts_of(view):
    return {host["name"]: host for rack in view["racks"] for host in rack["hosts"]}


def marked(view, mark):
    hosts = hosts_of(view).items()
    return {(name, b.name) for name, host in hosts for b in host["blocks"] if mark in b.classes.split()}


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


def test_a_voter_that_is_a_guest_is_marked_as_one():
    assert marked(view_of(findings=[finding("stream_broken", "db3")]), "faulty") == {("kvm8", "db3")}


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
    memory = {name: host["uses"][0].used.text for name, host in hosts_of(view).items()}
    assert {name: text for name, text in memory.items() if "→" in text} == {
        "kvm1": "52% → 77%",
        "kvm3": "55% → 45%",
        "kvm5": "48% → 58%",
        "kvm6": "16% → 41%",
        "kvm7": "73% → 63%",
    }


def test_a_rack_that_cannot_be_lost_is_marked_once_and_any_other_part_on_its_hosts():
    fleet = small_company()
    fleet["hosts"][0]["labels"] = fleet["hosts"][3]["labels"] = {"feed": "kvm2"}
    fleet["hosts"][1]["labels"] = {"feed": "other"}

    def badges(spare_for, *subjects):
        view = view_of(fleet, findings=[finding("no_spare_capacity", name) for name in subjects], spare_for=spare_for)
        assert all(line["anchor"] for line in view["kinds"][0]["findings"])
        of_racks = {rack["title"]: [rack["badge"]] for rack in view["racks"] if rack["badge"]}
        return of_racks | {name: host["faults"] for name, host in hosts_of(view).items() if host["faults"]}

    assert badges("rack", "B") == {"Rack B": ["no spare for rack B"]}
    feed = ["no spare for feed kvm2"]
    assert badges("feed", "kvm2", "kvm9") == {"kvm1": feed, "kvm4": feed, "kvm9": ["no spare"]}


def counts_of(view, stage):
    hosts = hosts_of(view)
    return (
        [(at(total["value"], stage), at(total["note"], stage)) for total in view["totals"]],
        [at(rack["instances"], stage) for rack in view["racks"]],
        {name: [at(use.used, stage) for use in host["uses"]] for name, host in hosts.items()},
        {name: at(host["unprotected"], stage) if host["unprotected"] else "0" for name, host in hosts.items()},
        [(at(group["size"], stage), at(group["spread"], stage)) for group in view["groups"]],
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_plans_counts_begin_and_end_as_those_of_the_fleets_before_and_after(seed):
    chance, after, waves, requests = random.Random(seed), small_company(), [], {}
    for number in range(4):
        new = {"name": f"new{number}", "vcpus": 2, "memory_mb": 8192, "disk_gb": 100, "groups": ["db"]}
        moved, deleted, stopped = chance.sample(after["instances"], 3)
        there, here = chance.sample([host["name"] for host in after["hosts"] if host["name"] != moved["host"]], 2)
        waves.append(
            [
                step("migrate", moved["name"], moved["host"], there),
                step("delete", deleted["name"], deleted["host"], None),
                step("stop", stopped["name"], stopped["host"], stopped["host"]),
                step("create", new["name"], None, here),
            ]
        )
        requests[new["name"]], moved["host"], stopped["state"] = new, there, "stopped"
        after["instances"] = [one for one in after["instances"] if one is not deleted] + [{**new, "host": here}]
    planned = view_of(plan={"waves": waves}, requests=requests)
    assert counts_of(planned, 0) == counts_of(view_of(), 0) != counts_of(view_of(after), 0) == counts_of(planned, 5)


def test_further_resources_are_counted_on_hosts_in_totals_and_through_a_plan():
    fleet = small_company()
    fleet["hosts"][0] |= {"resources": {"gpu": 2, "hugepages_1g": 96}, "hugepages_mb": 96 * 1024}
    fleet["hosts"][3] |= {"resources": {"gpu": 4}, "unmanaged": {"resources": {"gpu": 1}}}
    fleet["instances"][0] |= {"resources": {"gpu": 1, "hugepages_1g": 64}, "hugepages_mb": 64 * 1024}
    requests = {"new": {"vcpus": 1, "memory_mb": 1024, "resources": {"gpu": 2, "fpga": 1}}}
    view = view_of(fleet, plan={"waves": [[step("create", "new", None, "kvm4")]]}, requests=requests)
    hosts = hosts_of(view)
    assert {
        name: [f"{use.label} {use.used.text} of {use.limit}" for use in host["further"]]
        for name, host in hosts.items()
        if host["further"]
    } == {
        "kvm1": ["gpu 1 of 2", "hugepages_1g 64 of 96"],
        "kvm4": ["fpga 0 → 1 of 0", "gpu 1 → 3 of 4"],
    }
    assert ("gpu", "2 → 4", "of 6") in [(one["label"], one["value"].text, one["note"].text) for one in view["totals"]]
    (db1,) = (block.details for block in hosts["kvm1"]["blocks"] if block.name == "db1")
    assert "64 GiB of memory (64 GiB in huge pages)" in db1 and "Resources: 1 gpu, 64 hugepages_1g" in db1


def test_sick_hosts_guests_and_masters_are_named_for_what_they_are_until_a_step_cures_them():
    fleet = small_company()
    fleet["hosts"][8]["state"] = "unknown"
    observed = {
        "git": Observed(state="paused", reason="ioerror", label="paused: ioerror", outlives_host=True),
        "wiki": Observed(state="running", label="running", outlives_host=False, obstacle="eject its CD"),
    }
    view = view_of(
        fleet,
        findings=[finding("host_degraded", "kvm9", "libvirt hangs"), finding("commits_blocked", "db")],
        master={"db": {"outcome": "agreed", "master": "kvm1", "silent": []}},
        observed=observed,
        plan={"waves": [[step("start", "git", "kvm3", "kvm3")]]},
    )
    hosts, (of_hosts, of_instances, *__, master) = hosts_of(view), view["totals"]
    assert (hosts["kvm9"]["state"], hosts["kvm9"]["causes"]) == ("degraded", ["libvirt hangs"])
    assert "degraded" in of_hosts["note"].text and "unknown" not in of_hosts["note"].text
    assert ["paused" in at(of_instances["note"], stage) for stage in (0, 1)] == [True, False]
    before, after = (block for block in hosts["kvm3"]["blocks"] if block.name == "git")
    assert (before.state, after.state) == ("paused: ioerror", "") and "would restart elsewhere" in before.details
    assert (
        hosts["kvm1"]["unprotected"].text == "1" and "stays down: eject its CD" in hosts["kvm1"]["blocks"][-1].details
    )
    assert (master["note"].text, master["faulty"], hosts["kvm1"]["roles"]) == (
        "agreed, 1 finding",
        True,
        ["master of db"],
    )


def test_a_groups_spread_is_counted_in_its_own_scope():
    fleet = small_company()
    fleet["hosts"][8]["state"] = "down"
    del fleet["hosts"][7]["rack"]
    spreads = {
        group["name"]: [group["spread"].text, *(f"{count.text} {words}" for count, words in group["uncounted"])]
        for group in view_of(fleet)["groups"]
    }
    assert spreads.items() >= {"db": ["1 rack", "1 with no rack"], "web": ["5 hosts", "1 down"]}.items()


@pytest.mark.parametrize(
    ("resource", "amount", "text"),
    [("memory_mb", 16, "0.016"), ("memory_mb", 1280, "1.25"), ("memory_mb", 10 << 20, "10,240"), ("disk_gb", 0, "0")],
)
def test_sizes_are_in_gib_however_small_or_large(resource, amount, text):
    assert amount_of(resource, amount) == f"{text} GiB"


def test_a_rolling_plan_names_the_batch_of_each_wave():
    batches = [{"hosts": ["kvm3"], "plan": {"waves": [[step("migrate", "git", "kvm3", "kvm4")]]}}]
    assert view_of(plan={"batches": batches})["plan"]["waves"][0]["note"] == "1 step, to empty kvm3"


@pytest.mark.parametrize("hosts", [[], [{"name": "full", "vcpus": 1, "memory_mb": 8, "reserved_memory_mb": 8}]])
def test_a_fleet_with_nothing_to_give_still_has_a_page(tmp_path, hosts):
    write_page(tmp_path / "page.html", cluster="c", fleet={"hosts": hosts}, findings=[], history=[])
    assert "No rule is broken" in (tmp_path / "page.html").read_text()
