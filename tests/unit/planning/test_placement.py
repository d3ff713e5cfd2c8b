from functools import partial

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.sketch import fleet, group, host, hosts, new, on, planned, reasons, told

place = partial(planned, api.plan_placement)


def at(**milliseconds):
    return [{"Node": name, "Coord": {"Vec": [ms / 1000]}} for name, ms in milliseconds.items()]


def test_spread_takes_the_emptiest_host_and_pack_the_fullest():
    given = fleet(hosts(3), on("h1", "a", 2), on("h3", "b", 4))
    assert place(given, [new("n")])["assignments"] == {"n": "h2"}
    assert place(given, [new("n")], strategy="spread")["assignments"] == {"n": "h2"}
    assert place(given, [new("n")], strategy="pack")["assignments"] == {"n": "h3"}


def test_wishes_rank_as_soft_groups_then_home_then_near_then_the_strategy():
    others = on("h1", "a", 4, "g"), on("h2", "b", 3), on("h3", "c", 2)
    given = fleet(hosts(4), group("g", "soft-affinity"), *others, coordinates=at(h1=9, h2=9, h3=1, h4=9, far=0))
    wishes = {"groups": ["g"], "home": "h2", "near": "far"}
    for expected in ("h1", "h2", "h3", "h4"):
        assert place(given, [{**new("n"), **wishes}])["assignments"] == {"n": expected}
        wishes = dict(list(wishes.items())[1:])


def test_placing_everything_comes_before_a_wish():
    plan = place(fleet([host("h1", 8), host("h2", 4)]), [new("small", 4, home="h1"), new("large", 8)])
    assert plan["assignments"] == {"large": "h1", "small": "h2"}


@pytest.mark.parametrize("count", [2, 20])
def test_a_large_batch_keeps_its_wishes_too(count):
    requests = [new(f"{kind}{n}", 4, home=f"h{n}") for n in range(1, count + 1) for kind in "ab"]
    assert place(fleet(hosts(count)), requests)["assignments"] == {r["name"]: r["home"] for r in requests}


@pytest.mark.parametrize("count", [1, 10])
def test_one_of_higher_priority_beats_many_of_lower(count):
    important = [new(f"db{n}", 7, priority=1) for n in range(count)]
    plan = place(fleet(hosts(count)), important + [new(f"web{n}", 2) for n in range(4 * count)])
    assert set(plan["assignments"]) == {request["name"] for request in important}


def test_growth_in_place_does_not_take_the_room_of_something_more_important():
    plan = place(fleet(hosts(1), on("h1", "a", 4)), [{"name": "a", "memory_mb": 8192}, new("n", 4, priority=1)])
    assert told(plan) == ["create n h1"]


def test_a_resize_moves_first_where_the_host_lacks_room():
    given = fleet(hosts(2), on("h1", "a", 4), on("h1", "b", 4))
    assert told(place(given, [{"name": "a", "memory_mb": 6144}])) == ["migrate a h2", "resize a h2"]


def test_an_affinity_group_moves_for_a_resize_only_if_all_of_it_is_named():
    given = fleet([host("h1"), host("h2", 16)], group("g", "affinity"), on("h1", "a", 4, "g"), on("h1", "b", 4, "g"))
    grow = {"name": "a", "memory_mb": 8192}
    assert told(place(given, [grow])) == []
    assert told(place(given, [grow, {"name": "b"}])) == ["migrate a h2, migrate b h2", "resize a h2"]


def test_joining_a_group_moves_first_and_a_new_rule_is_taken_first():
    given = fleet(
        hosts(2), group("g", "anti-affinity"), on("h1", "a", 1, "g"), on("h1", "b", hosts=["h1"]), on("h1", "c")
    )
    assert told(place(given, [{"name": "c", "groups": ["g"]}])) == ["migrate c h2", "update c h2"]
    assert told(place(given, [{"name": "b", "hosts": ["h2"]}])) == ["update b h1", "migrate b h2"]


def test_a_rule_that_was_broken_before_does_not_move_an_instance():
    given = fleet(hosts(2), on("h1", "a", 10, hosts=["h2"]))
    assert told(place(given, [{"name": "a", "vcpus": 2}])) == ["resize a h1"]


def test_only_a_known_image_is_rebuilt():
    given = fleet(hosts(1), on("h1", "a", image="old"), on("h1", "b"))
    assert told(place(given, [{"name": name, "image": "new"} for name in "ab"])) == ["rebuild a h1, update b h1"]


def test_only_who_needs_the_room_of_a_delete_waits_for_it():
    given = fleet([host("h1"), host("h2", 1)], on("h1", "old", 8))
    plan = place(given, [{"name": "old", "state": "absent"}, new("large", 8), new("small")])
    assert told(plan) == ["delete old, create small h2", "create large h1"]


def test_no_valid_host_counts_each_host_under_its_first_cause():
    machines = [host("h1", 1), host("h2", 1), host("h3"), host("h4", state="unknown"), host("h5", storage=[])]
    [entry] = place(fleet(machines, group("web", "anti-affinity"), on("h3", "a", 1, "web")), [new("b", 2, "web")])[
        "unplaced"
    ]
    assert entry == {
        "instance": "b",
        "reason": "No valid host: 2 lack memory, 1 holds a member of anti-affinity group web, 1 does not answer, "
        "1 cannot reach pool nfs. No complete plan exists",
        "rejected": {"memory_mb": 2, "group:web": 1, "state": 1, "storage": 1},
    }


@pytest.mark.parametrize(
    ("keys", "cause", "words"),
    [
        ({"zone": "b"}, "zone", "1 is not in zone b"),
        ({"arch": "s390x"}, "arch", "1 is not of arch s390x"),
        ({"where": "labels.disk == 'ssd'"}, "where", "1 fails the test where: labels.disk == 'ssd'"),
        ({"network": "10.0.0.0/8"}, "network", "1 cannot reach network 10.0.0.0/8"),
        ({"needs": ["bridge:br9"]}, "bridge:br9", "1 lacks bridge:br9"),
        ({"vcpus": 65}, "vcpus", "1 has fewer threads than its 65 vCPUs"),
        ({"storage": "local", "disk_gb": 11}, "disk_gb", "1 lacks disk"),
        ({"groups": ["g"]}, "group:g", "1 has no rack, which is the scope of group g"),
    ],
)
def test_each_cause_has_its_words(keys, cause, words):
    given = fleet([host("h1", disk_gb=10, networks=["10.1.0.0/16"])], group("g", "affinity", scope="rack"))
    [entry] = place(given, [{**new("n"), **keys}])["unplaced"]
    assert (entry["rejected"], entry["reason"]) == ({cause: 1}, f"No valid host: {words}. No complete plan exists")


@pytest.mark.parametrize(
    ("state", "keys", "asked", "reason"),
    [
        ("up", {"disk_gb": 9}, {"disk_gb": 8}, "A disk never shrinks: it has 9 GiB, and 8 GiB are asked for"),
        (
            "up",
            {},
            {"storage": "local"},
            "Its disk is on nfs and cannot be taken to local; delete it and create it anew",
        ),
        ("up", {"held": "A step is open"}, {"vcpus": 2}, "A step is open"),
        ("down", {}, {"state": "running"}, "Its host h1 is down; evacuate or restore that host first"),
        (
            "unknown",
            {},
            {"state": "absent"},
            "Its host h1 is unknown: it does not answer, so the instance may still run there",
        ),
        (
            "maintenance",
            {"state": "stopped", "on_drain": "stop"},
            {"state": "running"},
            "Its host h1 is in maintenance, and it waits there until restore (on_drain: stop)",
        ),
    ],
)
def test_what_no_host_could_fix_is_refused(state, keys, asked, reason):
    plan = place(fleet([host("h1", state=state), host("h2")], on("h1", "a", **keys)), [{"name": "a", **asked}])
    assert (reasons(plan), plan["waves"]) == ({"a": reason}, [])


def test_a_batch_over_a_quota_does_nothing_and_its_deletes_count():
    given = fleet(hosts(1), on("h1", "a"), on("h1", "b"), quotas={"default": {"instances": 2, "vcpus": -1}})
    gone = {"name": "a", "state": "absent"}
    assert place(given, [gone, new("c")])["complete"]
    plan = place(given, [gone, new("c"), new("d")])
    reason = "Over the quota instances of project default: it would have 3, and may have 2"
    assert (reasons(plan), plan["waves"]) == (dict.fromkeys("acd", reason), [])
    assert api.spare_capacity(given, new("x")) == 0
    assert api.spare_capacity(given, new("x", project="other")) == 6
    assert api.select_hosts(given, new("x")) == {"hosts": [], "rejected": {"quota:instances": 1}}


def test_a_quota_that_is_exceeded_already_blocks_only_more_of_it():
    given = fleet(hosts(1), on("h1", "a", 4), quotas={"default": {"memory_mb": 1024}})
    assert place(given, [{"name": "a", "vcpus": 2, "memory_mb": 2048}])["complete"]


def test_keep_spare_places_as_many_as_leave_room_to_lose_a_host():
    plan = place(fleet(hosts(3)), [new(f"n{n}", 4) for n in range(6)], keep_spare=True, strategy="pack")
    assert len(plan["assignments"]) == api.spare_capacity(fleet(hosts(3)), new("n", 4), keep_spare=True) == 4
    assert all("too little spare capacity" in reason for reason in reasons(plan).values())


def test_a_waiver_is_used_only_where_nothing_else_places_all():
    given = fleet(hosts(2), group("g", "anti-affinity"))
    members = [new(name, 1, "g") for name in "abc"]
    assert place(given, members[:2], waive=["g"], strategy="pack")["waived"] == []
    assert place(given, members, waive=["g"])["waived"] == ["g"]


def test_a_waived_group_is_spread_as_a_soft_one_is():
    requests = [new(name, 1, "g") for name in "abcd"]
    plan = place(fleet(hosts(2), group("g", "anti-affinity")), requests, waive=["g"], strategy="pack")
    assert sorted(plan["assignments"].values()) == ["h1", "h1", "h2", "h2"]


def test_a_waived_group_still_prefers_a_host_that_has_its_scope():
    machines = [host("h1", rack="r1"), host("h2", 64), host("h3", rack="r2")]
    given = fleet(machines, group("g", "anti-affinity", scope="rack"), on("h1", "a", 1, "g"))
    assert place(given, [new("b", 1, "g")], waive=["g"])["assignments"] == {"b": "h3"}


def test_an_instance_that_could_grow_in_place_leaves_if_only_that_places_everything():
    given = fleet([host("h1"), host("h2", 6)], on("h1", "a", 4))
    assert place(given, [new("a", 5), new("b", 8)])["assignments"] == {"a": "h2", "b": "h1"}


def test_changes_that_compete_take_the_fewest_moves():
    given = fleet([host("h1", 12), host("h2", 12)], on("h1", "a", 2), on("h1", "b", 2), on("h1", "c", 6))
    assert place(given, [new("a", 5), new("b", 5), new("c", 8)])["assignments"] == {"c": "h2"}
    given = fleet(hosts(2), group("g", "affinity"), on("h1", "a"), on("h2", "b"), on("h2", "c"))
    assert place(given, [new(name, 1, "g") for name in "abc"])["assignments"] == {"a": "h2"}


def test_near_must_name_a_host_or_a_node_with_coordinates():
    with pytest.raises(InputError, match=r"requests\[a\].near: there is no host"):
        place(fleet(hosts(2)), [new("a", near="h9")])
    gateway = {"Node": "h9", "Coord": {"Vec": [0.0] * 8, "Error": 0.1, "Adjustment": 0.0, "Height": 1e-5}}
    assert api.plan_placement(fleet(hosts(2), coordinates=[gateway]), [new("a", near="h9")])["complete"]
    assert place(fleet(hosts(2), on("h1", "a", near="h9")), [new("a", near="h9")])["complete"]


def test_a_size_under_a_key_that_holds_its_unit_is_sent_to_the_right_key():
    with pytest.raises(InputError, match=r'memory_mb: "8 GB" is not a number; .* under the key memory$'):
        place(fleet(hosts(1)), [new("a", memory_mb="8 GB")])
