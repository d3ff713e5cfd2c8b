"""Everyday questions get the best answer there is, for little effort. Effort is counted in guests put on a host."""

import math

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning.balance.load import Load
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning.bisection import largest
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning.rules.allocation import Allocation
from support import sketch, workloads
from support.referee import Referee

SMALL = {"name": "new", "vcpus": 2, "memory_mb": 4096, "storage": "ceph"}
FILLS = pytest.mark.parametrize("fill", [0.7, 0.93])


@pytest.fixture
def within(monkeypatch):
    """`within(n, fleet)` fails the test as soon as the method has been called n times for each of its instances."""

    def limit(times, fleet, owner=Allocation, method="put"):
        calls, real = iter(range(times * len(fleet["instances"]))), getattr(owner, method)

        def counted(*args):
            assert next(calls, None) is not None, f"more than {times} calls of {method} for each instance"
            return real(*args)

        monkeypatch.setattr(owner, method, counted)

    return limit


def free_gib(fleet):
    """In sum, without the odd GiB of a host, which no guest can use."""
    whole = sum(host["memory_mb"] // 2048 * 2 for host in fleet["hosts"])
    return whole - sum(instance["memory_mb"] for instance in fleet["instances"]) // 1024


def host_gib(fleet):
    return fleet["hosts"][0]["memory_mb"] // 2048 * 2


@pytest.mark.parametrize(("fill", "spare_for", "lost"), [(0.7, "host", 1), (0.93, "host", 1), (0.7, "rack", 5)])
def test_spare_capacity_leaves_just_the_room_for_a_loss(within, monkeypatch, fill, spare_for, lost):
    fleet, options = workloads.small_guests(30, 1, fill), {"keep_spare": True, "spare_for": spare_for}
    within(40, fleet)
    count = api.spare_capacity(fleet, SMALL, **options)
    assert count == (free_gib(fleet) - lost * host_gib(fleet)) // 4
    monkeypatch.undo()
    requests = [{**SMALL, "name": f"new{number}"} for number in range(count)]
    assignments = api.plan_placement(fleet, requests, **options)["assignments"]
    placed = [{**request, "host": assignments[request["name"]]} for request in requests]
    assert api.audit_fleet({**fleet, "instances": fleet["instances"] + placed}, spare_for=spare_for)["ok"]


@FILLS
def test_select_hosts_takes_one_look_where_there_is_room(within, fill):
    fleet = workloads.small_guests(30, 1, fill)
    valid = api.select_hosts(fleet, SMALL)
    within(15, fleet)
    assert api.select_hosts(fleet, SMALL, keep_spare=True) == valid


@pytest.mark.parametrize(("gib", "kept"), [(2, 50), (4, 0)])
def test_select_hosts_in_a_fleet_with_room_for_one_loss_and_a_little(within, gib, kept):
    """Each of 50 hosts has 4 GiB free and holds 194, so 2 GiB are to spare."""
    guests = [sketch.on(f"h{h}", f"i{h}-{n}", 4 if n else 2) for h in range(1, 51) for n in range(49)]
    fleet = sketch.fleet(sketch.hosts(50, gib=198), *guests)
    within(25, fleet)
    assert len(api.select_hosts(fleet, sketch.new("new", gib), keep_spare=True)["hosts"]) == kept


def test_a_few_moves_among_many_guests_are_found_in_few_trials(within):
    fleet = workloads.small_guests(30, 1, 0.7)
    within(150, fleet, Load, "shift")
    assert len(api.plan_rebalance(fleet, max_moves=10)["assignments"]) == 10


@FILLS
def test_rolling_takes_the_fewest_batches_and_seldom_moves_a_guest_twice(within, fill):
    fleet = workloads.small_guests(60, 1, fill)
    within(40, fleet)
    result = api.plan_rolling(fleet)
    assert result["complete"]
    assert len(result["batches"]) == math.ceil(60 / (free_gib(fleet) // host_gib(fleet)))
    assert sum(len(batch["plan"]["assignments"]) for batch in result["batches"]) < 1.4 * len(fleet["instances"])
    first = result["batches"][0]
    emptied = Referee(fleet, avoid=first["hosts"]).play(first["plan"])
    assert not any(instance["host"] in first["hosts"] for instance in emptied.instances.values())


@pytest.mark.parametrize("most", [0, 1, 2, 37, 100])
def test_the_largest_number_is_found_soonest_near_the_top(most):
    for answer in range(most + 1):
        tried = []
        assert largest(lambda n, answer=answer, tried=tried: tried.append(n) or n <= answer, 0, most) == answer
        assert len(tried) <= 2 * (most - answer).bit_length() + 1
