from functools import partial

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.sketch import fleet, group, host, hosts, on, planned, reasons, told

migrate, evacuate, rebalance = (
    partial(planned, f) for f in (api.plan_migration, api.plan_evacuation, api.plan_rebalance)
)


def test_a_swap_goes_by_way_of_a_third_host_that_is_allowed():
    given = fleet(hosts(4), on("h1", "a", 6, hosts=["h1", "h2", "h4"]), on("h2", "b", 7))
    plan = migrate(given, ["a", "b"], {"a": "h2", "b": "h1"})
    assert told(plan) == ["migrate a h4", "migrate b h1", "migrate a h2"]


def test_a_swap_with_no_third_host_is_refused():
    plan = migrate(fleet(hosts(2), on("h1", "a", 6), on("h2", "b", 6)), ["a", "b"])
    assert plan["waves"] == []
    assert reasons(plan)["a"].startswith("No valid host: 1 lacks memory, 1 is its own host")


def test_a_chain_takes_a_wave_for_each_link():
    given = fleet(hosts(3), on("h1", "a", 6), on("h2", "b", 6))
    assert told(migrate(given, ["a", "b"], {"a": "h2", "b": "h3"})) == ["migrate b h3", "migrate a h2"]


def test_a_second_migration_to_the_same_host_does_nothing():
    plan = migrate(fleet(hosts(2), on("h2", "a")), ["a"], "h2")
    assert plan["complete"] and not plan["waves"]


def test_a_broken_group_may_move_as_broken_as_it_is():
    given = fleet(hosts(2), group("g", "anti-affinity"), on("h1", "a", 1, "g"), on("h1", "b", 1, "g"))
    assert evacuate(given, ["h1"])["assignments"] == {"a": "h2", "b": "h2"}


def test_a_rack_group_moves_within_its_rack_if_it_can_and_else_whole():
    def racks(gib):
        machines = [host("h1", rack="r1"), host("h2", gib, rack="r1"), host("h3", 16, rack="r2")]
        return fleet(machines, group("g", "affinity", scope="rack"), on("h1", "a", 4, "g"), on("h2", "b", 4, "g"))

    assert told(evacuate(racks(8), ["h1"])) == ["migrate a h2"]
    assert told(evacuate(racks(4), ["h1"])) == ["migrate a h3, migrate b h3"]


def test_cold_moves_take_turns_and_come_before_a_stop():
    members = [on("h1", name, 1, "g", move="cold") for name in "bc"] + [on("h1", "a", 1, "g", on_drain="stop")]
    plan = evacuate(fleet(hosts(2), group("g", "soft-affinity", max_unavailable=1), *members), ["h1"])
    assert told(plan) == ["migrate b h2", "migrate c h2", "stop a h1"]


def test_a_member_on_a_dead_host_is_not_one_that_runs():
    members = on("h1", "a", 1, "g", on_drain="stop"), on("h2", "b", 1, "g")
    given = fleet([host("h1"), host("h2", state="down"), host("h3")], group("g", "anti-affinity"), *members)
    assert reasons(evacuate(given, ["h1"])) == {
        "a": "Stopping it would leave 2 members of group g not running, and max_unavailable is 1; "
        "raise that, or waive g"
    }
    assert told(evacuate(given, ["h1", "h2"])) == ["restart b h3", "stop a h1"]


def test_bystanders_make_room_for_the_higher_priority_first():
    leaving = on("h3", "db", 7, priority=1), on("h3", "x", 3), on("h3", "y", 3)
    given = fleet([*hosts(2), host("h3", 16, state="down")], on("h1", "a", 4), on("h2", "b", 4), *leaving)
    assert set(reasons(evacuate(given, ["h3"]))) == {"x", "y"}


def test_what_cannot_leave_says_why():
    guests = on("h1", "a", move="never"), on("h2", "b", storage="local"), on("h2", "c", on_failure="ignore")
    assert reasons(evacuate(fleet([host("h1"), host("h2", state="down"), host("h3")], *guests), ["h1", "h2"])) == {
        "a": "It may not be moved (move: never)",
        "b": "Its local disk is on h2, which is down; on_failure: recreate would build it again from its image",
        "c": "Its host h2 is down, and it is not to be restarted elsewhere (on_failure: ignore)",
    }


def test_near_guides_a_move():
    coordinates = [{"Node": f"h{n}", "Coord": {"Vec": [x]}} for n, x in ((1, 0), (2, 0.05), (3, 0.001))]
    given = fleet(hosts(3), on("h1", "a", near="h1"), on("h3", "b", 4), coordinates=coordinates)
    assert evacuate(given, ["h1"])["assignments"] == migrate(given, ["a"])["assignments"] == {"a": "h3"}


def test_one_move_fixes_a_host_and_a_group_at_once():
    guests = on("h1", "a", 1, "g"), on("h1", "b", 3, "g"), on("h1", "c", 6)
    assert told(rebalance(fleet(hosts(2), group("g", "anti-affinity"), *guests), repair_only=True)) == ["migrate b h2"]


def test_a_rebalance_names_the_faults_that_remain():
    members = [on("h1", name, 1, "g", sticky=True) for name in "ab"]
    given = fleet(hosts(2), group("g", "anti-affinity"), *members, on("h1", "c", hosts=["h2"]))
    fault = "Group g (anti-affinity) allows 1 for each host, but has a, b on host h1"
    assert reasons(rebalance(given, max_moves=0)) == {
        **dict.fromkeys("ab", f"{fault}. It is sticky, so it moves only when it is named"),
        "c": "Instance c is on h1, which is not among its allowed hosts. "
        "Fixing that takes more moves than max_moves (0) allows",
    }


def test_evening_takes_nobody_from_home_or_from_a_soft_group():
    guests = on("h1", "a", 2, home="h1"), on("h1", "b", 2, "g"), on("h1", "c", 2, "g"), on("h1", "d", 1)
    assert told(rebalance(fleet(hosts(2), group("g", "soft-affinity"), *guests))) == ["migrate d h2"]


def test_a_move_that_gains_next_to_nothing_is_not_made():
    given = fleet(hosts(2, gib=512, vcpus=256), on("h1", "a", 200), on("h2", "b", 200), on("h1", "c"), on("h1", "d"))
    assert rebalance(given)["waves"] == []


def test_rolling_names_the_group_in_its_way_and_is_complete_once_that_is_waived():
    guests = [on(where, name, 1, "g", on_drain="stop") for where, name in (("h1", "a"), ("h1", "b"), ("h2", "c"))]
    given = fleet([*hosts(3), host("h4", state="unknown")], group("g", "anti-affinity"), *guests)
    result = api.plan_rolling(given)
    assert (result["complete"], result["skipped"]) == (False, ["h4"])
    assert [batch["hosts"] for batch in result["batches"]] == [["h2", "h3"], ["h1"]]
    assert "group g" in reasons(result["batches"][-1]["plan"])["b"]
    assert api.plan_rolling(given, waive="g")["complete"]


def test_the_audit_says_what_it_found():
    guests = on("h1", "a", 6, "g", "gone"), on("h1", "b", 4, "g"), on("h2", "c", 1, zone="z")
    findings = api.audit_fleet(fleet(hosts(2), group("g", "anti-affinity"), *guests))["findings"]
    assert [finding["message"] for finding in findings] == [
        "Host h1 is overcommitted: 10 of 8 GiB of memory are assigned",
        "If h1 were lost, there would be no room to restart b",
        "If h2 were lost, there would be no room to restart c",
        "Group g (anti-affinity) allows 1 for each host, but has a, b on host h1",
        "Group gone does not exist, so it does not bind a",
        "Instance c is on h2, which is not in zone z",
    ]


def test_an_instance_that_waits_on_its_host_is_not_taken_along_by_its_affinity_group():
    given = fleet(hosts(2), group("g", "affinity"), on("h1", "a", 1, "g", on_drain="stop"), on("h1", "b", 1, "g"))
    plan = evacuate(given, ["h1"])
    assert told(plan) == ["stop a h1"]
    assert "a cannot leave: It waits on its host until restore" in reasons(plan)["b"]


def test_an_instance_that_waits_on_its_host_is_not_sent_home():
    given = fleet([host("h1", state="maintenance"), host("h2")], on("h1", "a", home="h2", on_drain="stop"))
    assert told(rebalance(given)) == ["stop a h1"]


def test_keep_spare_does_not_count_on_the_host_that_is_drained():
    given = [on("h1", "a", 6), on("h2", "b", 6)]
    assert "keep_spare" in evacuate(fleet(hosts(3), *given), ["h1"], keep_spare=True)["unplaced"][0]["rejected"]
    assert evacuate(fleet(hosts(4), *given), ["h1"], keep_spare=True)["complete"]
    batches = api.plan_rolling(fleet(hosts(4), *given), keep_spare=True)["batches"]
    assert [len(batch["hosts"]) for batch in batches] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("gib", "other_group", "keys", "words"),
    [
        (4, {}, {}, "2 vCPUs and 8 GiB of memory in all"),
        (1, {"max_moving": 1}, {}, "2 of group k would move at once, and max_moving is 1"),
        (1, {"max_unavailable": 1}, {"move": "cold"}, "Moving them cold would leave 2 members of group k"),
    ],
)
def test_a_reason_says_why_an_affinity_group_cannot_go_whole(gib, other_group, keys, words):
    members = [on("h1", name, gib, "g", "k", **keys) for name in "ab"]
    groups = group("g", "affinity"), group("k", "soft-affinity", **other_group)
    given = fleet([host("h1"), host("h2", 6)], *groups, *members)
    assert words in reasons(evacuate(given, ["h1"]))["a"]
    assert "name b too" in reasons(migrate(given, ["a"]))["a"]


def test_fixing_moves_the_instance_whose_wishes_lose_least():
    pair = on("h1", "a", 1, "g", home="h1"), on("h1", "b", 2, "g", home="h3")
    assert told(rebalance(fleet(hosts(3), group("g", "anti-affinity"), *pair), repair_only=True)) == ["migrate b h3"]
    crowd = on("h1", "a", 2, "g"), on("h1", "b", 2, "g"), on("h1", "c", 5)
    assert told(rebalance(fleet(hosts(2), group("g", "soft-affinity"), *crowd), repair_only=True)) == ["migrate c h2"]


def test_one_that_may_not_go_home_keeps_nobody_else_away():
    rivals = group("k", "soft-anti-affinity"), on("h1", "c", 1, "k", home="h3"), on("h3", "d", 1, "k", home="h3")
    pair = group("g", "soft-affinity"), on("h1", "a", 1, "g", home="h2"), on("h1", "b", 1, "g", home="h2")
    assert rebalance(fleet(hosts(3), *rivals, *pair))["assignments"] == {"a": "h2", "b": "h2"}
    swap = on("h1", "a", 6, home="h2"), on("h2", "b", 6, home="h1")
    assert rebalance(fleet(hosts(3), *rivals, *swap))["assignments"] == {"a": "h2", "b": "h1"}
