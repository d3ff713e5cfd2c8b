import os

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.busy_days import Day, by_planner, by_threshold, totals
from support.random_fleets import random_fleet, random_options, shuffled
from support.referee import Referee
from support.sketch import fleet, group, host, hosts, on, planned, told

SEEDS = int(os.environ.get("QUORATE_SEEDS", "60"))
TWO = hosts(2, gib=512, vcpus=8)


def busy(where, name, load, gib=1, *groups, **keys):
    return on(where, name, gib, *groups, load=load, **{"vcpus": 8, **keys})


def moved(*others, hosts=TWO, **options):
    return planned(api.plan_rebalance, fleet(hosts, *others), by="load", **options)["assignments"]


@pytest.mark.parametrize(
    ("load", "parted"),
    [
        (4, True),
        ("4.5", True),
        ("4, 5", True),
        (3, False),
        (None, False),
        ([1] * 11 + [4.5], False),  # one peak
        ([1] * 9 + [4.5] * 3, True),
        ([5] * 6 + [1] * 6, False),  # it is over
        ([9] * 100 + [1] * 12, False),
        ([0.2 + 0.3 * step for step in range(12)], True),  # 88 % now, and rising
        ([3.5] * 12, False),
    ],
)
def test_two_guests_are_parted_if_their_host_is_short_or_soon_will_be(load, parted):
    assert len(moved(busy("h1", "a", load), busy("h1", "b", load))) == parted


def test_the_default_ignores_load():
    guests = [busy("h1", "a", 6), busy("h1", "b", 6), busy("h2", "c", 0), busy("h2", "d", 0)]
    assert api.plan_rebalance(fleet(TWO, *guests))["waves"] == [] and len(moved(*guests)) == 1


def test_peaks_that_take_turns_share_a_host():
    day, night = [6, 0] * 6, [0, 6] * 6
    guests = [busy("h1", "a", day), busy("h1", "b", day, sticky=True), busy("h2", "c", day), busy("h3", "d", night)]
    assert moved(*guests, hosts=hosts(3, vcpus=8)) == {"a": "h3"}


@pytest.mark.parametrize(
    "dearer",
    [{"memory_mb": 65536}, {"storage": "local", "disk_gb": 200}, {"move": "cold"}, {"resting": True}, {"sticky": True}],
)
def test_the_cheaper_of_two_moves(dearer):
    assert moved(busy("h1", "a", 5) | dearer, busy("h1", "b", 5)) == {"b": "h2"}


@pytest.mark.parametrize("dear", [{"memory_mb": 200 * 1024}, {"storage": "local", "disk_gb": 1000}, {"resting": True}])
def test_a_small_gain_pays_for_no_dear_move(dear):
    assert moved(busy("h1", "a", 4) | dear, busy("h1", "b", 4) | dear) == {}


def test_a_shortage_is_not_just_passed_on():
    assert moved(busy("h1", "a", 5), busy("h1", "b", 5), busy("h2", "c", 7)) == {}


def test_unmanaged_guests_count_and_stopped_ones_do_not():
    three = [host("h1", vcpus=8, unmanaged_load=5), host("h2", vcpus=8, unmanaged_load=[4, 5]), host("h3", vcpus=8)]
    assert moved(busy("h1", "a", 5), busy("h3", "off", 8, state="stopped"), hosts=three) == {"a": "h3"}


@pytest.mark.parametrize("policy", ["affinity", "soft-affinity"])
def test_guests_that_belong_together_stay_together(policy):
    assert moved(group("g", policy), busy("h1", "a", 5, 1, "g"), busy("h1", "b", 5, 1, "g")) == {}


def test_an_idle_guest_makes_room():
    guests = [busy("h1", "a", 5, 4), busy("h1", "b", 5, 4), busy("h2", "c", 0, 4), busy("h2", "d", 0, 5)]
    given = fleet(hosts(2, gib=12, vcpus=8), *guests)
    assert told(planned(api.plan_rebalance, given, by="load")) == ["migrate c h1", "migrate a h2"]
    assert api.plan_rebalance(given, 1, by="load")["waves"] == []


def test_faults_are_fixed_also_by_a_guest_that_rests():
    guests = [busy("h1", name, 0, 1, "g", resting=True) for name in "ab"]
    assert len(moved(group("g", "anti-affinity"), *guests)) == 1


@pytest.mark.parametrize(("keys", "there", "goes"), [({}, 1, True), ({}, 5, False), ({"resting": True}, 1, False)])
def test_a_guest_goes_home_only_rested_and_to_a_host_that_can_bear_it(keys, there, goes):
    assert ("a" in moved(busy("h2", "a", 4, home=["h1"], **keys), busy("h1", "b", there, sticky=True))) == goes


@pytest.mark.parametrize(
    ("load", "by", "message"),
    [
        (-1, "load", r"instances\[a\].load: -1 is too small"),
        ([1, "80%"], "load", '"80%" is not a number'),
        (float("nan"), "load", "is not a number"),
        ([1] * 10_001, "load", "more than the limit of 10000"),
        (1, "cpu", 'by: "cpu" is not allowed; write one of size, load'),
    ],
)
def test_bad_input(load, by, message):
    with pytest.raises(InputError, match=message):
        api.plan_rebalance(fleet(TWO, busy("h1", "a", load)), by=by)


def test_random_fleets_keep_every_rule_and_come_to_rest():
    relieved = 0
    for seed in range(SEEDS):
        rng, given = random_fleet(seed, sloppy=0.05, crowding=(1, 4))
        threads = {one["name"]: one["vcpus"] for one in given["hosts"]}
        for guest in given["instances"]:
            guest.update(load=rng.choice((0, 0.3, 0.6)) * threads[guest["host"]], resting=rng.random() < 0.1)
        options, budget = random_options(rng, given), rng.choice((None, None, 1))
        plan = api.plan_rebalance(given, budget, by="load", **options)
        assert api.plan_rebalance(shuffled(rng, given), budget, by="load", **options) == plan, seed
        referee = Referee(given, **options)
        faults = referee.faults()
        referee.play(plan)
        assert referee.faults() <= faults and (budget is None or referee.moves() <= budget), seed
        if budget is None:
            assert api.plan_rebalance(referee.fleet(), by="load", **options)["waves"] == [], seed
        if not faults and "maintenance" not in map(referee.state, threads):
            assert not any(referee.start[name]["resting"] for name in plan["assignments"]), seed
            relieved += bool(plan["assignments"])
    assert relieved >= SEEDS // 20


def test_a_day_leaves_less_demand_unmet_than_the_threshold_rule_does():
    days = [Day.invented(0, hosts=6)]
    assert totals(days, by_planner(api.plan_rebalance))[0] < totals(days, by_threshold)[0]
