"""Plans are not only safe but good: beside HiGHS, beside a search of all moves, and on fleets that are known to fit."""

import copy

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support import oracle, small_drains, workloads
from support.random_fleets import random_fleet
from support.referee import Referee
from support.sketch import fleet, group, hosts, new, planned, reasons


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_highs_finds_no_placement_that_is_missed(family, seed):
    given, requests = family(seed)
    plan = planned(api.plan_placement, given, requests)
    assert plan["complete"] or oracle.can_be_placed(given, requests) is False


def test_the_oracle_tells_possible_from_impossible():
    given, members = fleet(hosts(2), group("g", "anti-affinity")), [new(name, 1, "g") for name in "abc"]
    assert oracle.can_be_placed(given, members[:2]) is True
    assert oracle.can_be_placed(given, members) is False
    assert oracle.can_be_placed(given, [new(name, 5) for name in "abc"]) is False


def fewest_moves(referee, movable, is_done, most):
    """By trying every sequence of single moves; None if it takes more than `most`."""
    level, seen = [referee], set()
    for count in range(most + 1):
        if any(map(is_done, level)):
            return count
        earlier, level = level if count < most else [], []
        for state, name, host in ((s, name, host) for s in earlier for name in movable for host in referee.hosts):
            places = tuple(host if other == name else state.instances[other]["host"] for other in movable)
            if places not in seen and not state.objection([state.step_to(name, host)]):
                seen.add(places)
                level.append(copy.copy(state))
                level[-1].take([state.step_to(name, host)])
    return None


def tiny_fleet(seed, sloppy):
    _, given = random_fleet(seed, hosts=(3, 4), crowding=(2, 3), states=0, sloppy=sloppy)
    plain = [{key: i[key] for key in i if key not in ("sticky", "on_drain", "held")} for i in given["instances"]]
    return {**given, "instances": plain}, [instance["name"] for instance in plain]


@pytest.mark.parametrize("seed", range(40))
def test_fixing_takes_the_fewest_moves(seed):
    given, names = tiny_fleet(seed, sloppy=0.3)
    plan = api.plan_rebalance(given, repair_only=True)
    most = Referee(given).play(plan).moves() - 1 if plan["complete"] else 3
    assert fewest_moves(Referee(given), names, lambda state: not state.faults(), min(most, 3)) is None


@pytest.mark.parametrize("seed", range(40))
def test_evacuation_takes_the_fewest_moves(seed):
    given, names = tiny_fleet(seed, sloppy=0)
    plan, referee = api.plan_evacuation(given, ["h0"]), Referee(given, avoid=["h0"])
    most = Referee(given).play(plan).moves() - 1 if plan["complete"] else 4

    def is_empty(state):
        return all(instance["host"] != "h0" for instance in state.instances.values())

    assert fewest_moves(referee, names, is_empty, min(most, 4)) is None


def test_no_drain_of_a_small_fleet_that_has_a_plan_is_refused():
    """tests/benchmarks/small_drains.py makes a longer run of it."""
    fleets = [small_drains.crowded_fleet(seed) for seed in range(400)]
    refused = [given for given in fleets if not planned(api.plan_evacuation, given, ["h0"], avoid=["h0"])["complete"]]
    assert refused and not any(map(small_drains.can_be_drained, refused))
    assert all(map(small_drains.can_be_drained, [given for given in fleets if given not in refused][:10]))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("count", [10, 30])
def test_a_fleet_that_is_99_percent_full_is_placed_whole(count, seed):
    assert planned(api.plan_placement, *workloads.tight(count, seed, 0.99))["complete"]


@pytest.mark.parametrize("seed", range(10))
def test_a_crowded_host_is_emptied_with_no_move_wasted(seed):
    given = workloads.crowded(20, seed, 0.95)
    plan = planned(api.plan_evacuation, given, ["source"])
    assert set(plan["assignments"]) == {i["name"] for i in given["instances"] if i["host"] == "source"}


def test_a_few_moves_take_away_most_of_the_unevenness():
    given = workloads.skewed(10, 1)
    whole, part = planned(api.plan_rebalance, given), planned(api.plan_rebalance, given, 8)
    unevenness = [workloads.unevenness(given, moved) for moved in ({}, part["assignments"], whole["assignments"])]
    assert unevenness[1] < unevenness[0] / 3
    assert unevenness[2] < unevenness[0] / 5


def test_a_reason_tells_a_proof_from_a_search_that_gave_up():
    [counted] = reasons(api.plan_placement(fleet(hosts(30)), [new("n", 3, count=61)])).values()
    assert counted.endswith("No complete plan exists")
    # Even sizes can never fill an odd host, which no counting argument here sees.
    requests = [new(f"n{number}", size) for number, size in enumerate([2, 4] * 19)]
    searched = reasons(api.plan_placement(fleet(hosts(6, gib=19)), requests))
    assert searched and all(reason.endswith("though one may exist") for reason in searched.values())
