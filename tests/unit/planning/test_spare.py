"""spare_for and keep_spare: stories, and random fleets beside plain twins. QUORATE_SEEDS makes a longer run."""

import itertools
import os
from functools import partial

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning.planners.keep_spare import SpareCheck
from support.random_fleets import instance, random_fleet, shuffled
from support.referee import Referee, domain, restartable
from support.sketch import fleet, group, host, hosts, new, on, planned, reasons

SEEDS = range(int(os.environ.get("QUORATE_SEEDS", "20")))
RACKS = [host("a", rack="r1"), host("b", rack="r1"), host("c", rack="r2"), host("d", rack="r2")]


def short(given, spare_for):
    findings = api.audit_fleet(given, spare_for=spare_for)["findings"]
    return {one["subject"]: one["message"] for one in findings if one["kind"] == "no_spare_capacity"}


def test_each_host_can_be_lost_but_one_rack_cannot():
    given = fleet(RACKS[:3], on("a", "x", 6), on("b", "y", 6))
    assert short(given, "host") == short(given, "") == {}
    assert short(given, " Rack") == {"r1": "If rack r1 (a, b) were lost, there would be no room to restart y"}


def test_a_host_that_lacks_the_key_is_lost_alone():
    machines = [host("a", labels={"pdu": 1}), host("b"), host("c", 16)]
    assert short(fleet(machines, on("b", "x", 8), on("c", "y", 8)), "pdu") == {}
    assert short(fleet(machines, on("c", "y", 9)), "pdu") == {
        "c": "If c (which has no pdu) were lost, there would be no room to restart y"
    }


@pytest.mark.parametrize(("key", "hint"), [("racks", "did you mean rack?"), ("zone", "known: host, rack")])
def test_a_key_that_no_host_has_is_refused(key, hint):
    for ask in (api.audit_fleet, lambda given, **options: api.plan_rebalance(given, keep_spare=True, **options)):
        with pytest.raises(InputError, match=f'spare_for: no host has "{key}"') as refusal:
            ask(fleet(RACKS), spare_for=key)
        assert hint in str(refusal.value)


def test_a_group_with_a_member_in_each_rack_is_named_as_the_cause():
    members = group("db", "anti-affinity", scope="rack"), on("a", "db1", 1, "db"), on("c", "db2", 1, "db")
    assert short(fleet(RACKS, *members), "host") == {}
    assert "Rules or groups bar db1 from every host" in short(fleet(RACKS, *members), "rack")["r1"]
    assert short(fleet([*RACKS, host("e", rack="r3")], *members), "rack") == {}


def test_a_group_that_keeps_to_one_rack_restarts_whole_in_another():
    members = group("app", "affinity", scope="rack"), on("a", "x", 6, "app"), on("b", "y", 6, "app")
    assert short(fleet(RACKS, *members), "rack") == {}
    assert list(short(fleet([*RACKS[:3], host("d", rack="r3")], *members), "rack")) == ["r1"]


def test_a_host_that_is_down_gives_no_room_and_its_instances_count_with_their_rack():
    guests = on("a", "x", 6), on("b", "y", 6), on("c", "z", 6)
    one_down, both_down = (
        [{**h, "state": "down"} if h["name"] in names else h for h in RACKS] for names in ("a", "ab")
    )
    assert list(short(fleet(one_down, *guests), "rack")) == ["r1", "r2"]
    assert short(fleet(both_down, *guests), "rack")["r1"].startswith("All of rack r1 (a, b) is down, and there is no")


def test_the_instances_of_a_lost_cell_may_restart_in_another():
    cells = [host("a", cell="c1"), host("b", cell="c2")]
    assert short(fleet(cells, on("a", "x")), "cell") == {}
    assert list(short(fleet(cells, on("a", "x", cell="c1")), "cell")) == ["c1"]


def test_keep_spare_keeps_room_for_a_rack():
    options = {"keep_spare": True, "spare_for": "rack"}
    plan = planned(api.plan_placement, fleet(RACKS), [new(f"n{n}", 4) for n in range(5)], **options)
    assert len(plan["assignments"]) == api.spare_capacity(fleet(RACKS), new("n", 4), **options) == 4
    assert "too little spare capacity to lose a rack" in reasons(plan)["n4"]
    assert api.spare_capacity(fleet(RACKS), new("n", 4), keep_spare=True) == 6
    assert api.spare_capacity(fleet(RACKS), new("n", 4), spare_for="rack") == 8


def offered(given, request):
    return {one["name"] for one in api.select_hosts(given, request, keep_spare=True)["hosts"]}


def test_among_many_hosts_none_is_offered_whose_loss_would_pin_the_affinity_group():
    machines = [*hosts(42, gib=2, rack="r1"), host("a", rack="r1"), host("far", 16, rack="r2")]
    given = fleet(machines, group("app", "affinity", scope="rack"), on("a", "big", 6, "app"))
    request = new("n", 1, "app", on_failure="ignore")
    assert list(short({**given, "instances": [*given["instances"], {**request, "host": "a"}]}, "host")) == ["a"]
    assert offered(given, request) == {f"h{number}" for number in range(1, 43)}


def test_among_many_hosts_none_is_offered_whose_loss_would_bar_a_cold_move():
    machines = [*hosts(42, gib=2), host("a"), host("b", 7)]
    cold = on("b", "cold", 2, "app", move="cold")
    given = fleet(machines, group("app", "soft-anti-affinity", max_unavailable=1), on("a", "big", 6), cold)
    request = new("n", 1, "app", on_failure="ignore")
    assert list(short({**given, "instances": [*given["instances"], {**request, "host": "a"}]}, "host")) == ["a"]
    assert offered(given, request) == {"b", *(f"h{number}" for number in range(1, 43))}


def draw(seed, **shape):
    rng, given = random_fleet(seed, **({"hosts": (10, 14)} if seed % 10 == 9 else {}) | shape)
    keys = ("host", "rack", "zone", "disk", "cell")
    return rng, given, rng.choice([k for k in keys if any(domain(h, {"scope": k}) for h in given["hosts"])])


def losses(given, key):
    """For each subject: the fleet with its hosts down, those hosts, and the instances that must restart."""
    hosts_of = {}
    for one in given["hosts"]:
        hosts_of.setdefault(domain(one, {"scope": key}) or one["name"], []).append(one["name"])
    for subject, names in hosts_of.items():
        lost = {**given, "hosts": [{**h, "state": "down"} if h["name"] in names else h for h in given["hosts"]]}
        guests = [i["name"] for i in given["instances"] if i["host"] in names and restartable(i) and not i.get("held")]
        yield subject, lost, names, guests


@pytest.mark.parametrize("seed", SEEDS)
def test_the_audit_says_what_evacuation_would_do(seed):
    rng, given, key = draw(seed)
    expected = set()
    for subject, lost, names, guests in losses(given, key):
        plan = planned(api.plan_evacuation, lost, names, cross_cell=key == "cell")
        expected |= {subject} if set(reasons(plan)).intersection(guests) else set()
    assert set(short(given, key)) == expected
    assert short(shuffled(rng, given), key) == short(given, key)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_loss_that_some_choice_of_hosts_survives_is_no_finding(seed):
    __, given, key = draw(seed, hosts=(3, 4), crowding=(1, 1.6), sloppy=0)
    found = short(given, key)
    for subject, lost, __, guests in losses(given, key):
        referee = Referee(lost, cross_cell=key == "cell")
        waves = (list(map(referee.step_to, guests, to)) for to in itertools.product(referee.hosts, repeat=len(guests)))
        assert subject not in found or all(map(referee.objection, waves))


@pytest.mark.parametrize("seed", SEEDS)
def test_selection_keeps_just_the_hosts_that_add_no_finding(seed):
    rng, given, key = draw(seed, crowding=(1, 4))
    request, before = instance(rng, "new", given), set(short(given, key))

    def adds_none(name):
        return set(short({**given, "instances": [*given["instances"], {**request, "host": name}]}, key)) <= before

    valid = [one["name"] for one in api.select_hosts(given, request)["hosts"]]
    kept = api.select_hosts(given, request, keep_spare=True, spare_for=key)
    assert [one["name"] for one in kept["hosts"]] == list(filter(adds_none, valid))
    assert kept["rejected"].get("keep_spare", 0) == len(valid) - len(kept["hosts"])


@pytest.mark.parametrize("seed", SEEDS)
def test_as_many_as_spare_capacity_counts_are_placed_with_no_new_finding(seed):
    rng, given, key = draw(seed, crowding=(0, 3))
    request, options = instance(rng, "new", given), {"keep_spare": True, "spare_for": key}
    requests = [{**request, "name": f"n{n}"} for n in range(api.spare_capacity(given, request, **options))]
    plan = api.plan_placement(given, requests, **options)
    assert plan["complete"]
    assert set(short(Referee(given).play(plan, requests).fleet(), key)) <= set(short(given, key))


@pytest.mark.parametrize("seed", sorted({*SEEDS, 467, 492}))  # in these two, a bystander's move frees the room
def test_sums_refuse_no_drain_that_the_search_alone_completes(seed, monkeypatch):
    rng, given, key = draw(seed, hosts=(3, 5), crowding=(1, 3))
    drain = partial(api.plan_evacuation, given, [rng.choice(given["hosts"])["name"]], keep_spare=True, spare_for=key)
    with_sums = drain()["complete"]
    monkeypatch.setattr(SpareCheck, "has_room_for", lambda *__: True)
    assert with_sums or not drain()["complete"]


def test_a_drain_that_sums_rule_out_takes_few_looks(monkeypatch):
    """Each of four hosts holds six and has two free, so one can be lost, but not a second."""
    given = fleet(hosts(4), *(on(f"h{h}", f"i{h}-{n}") for h in range(1, 5) for n in range(6)))
    looks, holds = [], SpareCheck.holds
    monkeypatch.setattr(SpareCheck, "holds", lambda *args: looks.append(1) or holds(*args))
    plan = planned(api.plan_evacuation, given, ["h1"], keep_spare=True)
    assert [one["rejected"] for one in plan["unplaced"]] == [{"keep_spare": 3, "source": 1}] * 6
    assert len(looks) == 1
