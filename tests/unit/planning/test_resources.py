"""Resources beyond vCPUs, memory and disk. The random plans of test_random_plans.py have them too."""

import re

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import read
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.sketch import fleet, group, host, hosts, new, on, planned, reasons, told

GPU = {"resources": {"gpu": 1}}


def test_two_cards_take_two_guests():
    given = fleet([host("a", resources={"gpu": 2}), host("b")])
    plan = planned(api.plan_placement, given, [new(f"n{number}", **GPU) for number in range(5)])
    assert list(plan["assignments"].values()) == ["a", "a"]
    assert [entry["rejected"] for entry in plan["unplaced"]] == [{"gpu": 2}] * 3
    assert set(reasons(plan).values()) == {"No valid host: 2 lack gpu. No complete plan exists"}


def test_a_name_that_no_host_has_is_told_with_the_nearest():
    given, request = fleet(hosts(2, **GPU)), new("n", resources={"gpus": 1})
    assert "No host has any gpus (did you mean gpu?)" in reasons(api.plan_placement(given, [request]))["n"]
    assert api.select_hosts(given, request) == {"hosts": [], "rejected": {"gpus": 2}}
    assert api.spare_capacity(given, request) == 0


def test_a_plain_guest_makes_room_on_the_only_host_with_a_card():
    machines = [host("a", state="down", **GPU), host("b", **GPU), host("c")]
    plan = planned(api.plan_evacuation, fleet(machines, on("a", "x", 4, **GPU), on("b", "plain", 6)), ["a"])
    assert told(plan) == ["migrate plain c", "restart x b"]


def test_a_card_is_taken_only_once_it_has_been_left():
    given = fleet(hosts(3, **GPU), on("h1", "x", **GPU), on("h2", "y", **GPU))
    assert len(planned(api.plan_migration, given, ["x", "y"], {"x": "h2", "y": "h1"})["waves"]) == 3


def test_a_host_that_lacks_cards_is_relieved_and_still_takes_plain_guests():
    given = fleet([host("a"), host("b", **GPU)], on("a", "x", on_failure="ignore", **GPU))
    [finding] = api.audit_fleet(given)["findings"]
    assert finding["message"] == "Host a is overcommitted: 1 of 0 gpu are assigned"
    assert told(planned(api.plan_rebalance, given, repair_only=True)) == ["migrate x b"]
    assert planned(api.plan_placement, given, [new("n", hosts=["a"])])["complete"]


def test_a_large_batch_does_not_give_the_hosts_with_cards_to_plain_guests():
    machines = [host(f"h{number:03}", **(GPU if number % 10 == 0 else {})) for number in range(200)]
    requests = [new(f"p{n}", 8) for n in range(180)] + [new(f"g{n}", 1, **GPU) for n in range(20)]
    assert api.plan_placement(fleet(machines), requests)["complete"]


def test_spare_capacity_counts_hosts_unmanaged_guests_and_quotas():
    machines = [host("a", resources={"licence": 5}), host("b", resources={"licence": 3}), host("c")]
    request = new("n", resources={"licence": 2})
    assert api.spare_capacity(fleet(machines), request) == 3
    assert api.spare_capacity(fleet(machines, quotas={"default": {"resources": {"licence": 5}}}), request) == 2
    machines[0]["unmanaged"] = {"resources": {"licence": 2}}
    assert api.spare_capacity(fleet(machines), request) == 2


def test_a_resource_may_share_its_name_with_a_quota():
    given = fleet(hosts(1, resources={"instances": 9}), quotas={"default": {"instances": 2}})
    assert api.spare_capacity(given, new("n", resources={"instances": 3})) == 2


def test_what_an_affinity_group_needs_in_all_is_told():
    members = [on("h1", name, 1, "g", **GPU) for name in "xy"]
    given = fleet([host("h1", resources={"gpu": 2}), host("h2", **GPU)], group("g", "affinity"), *members)
    assert "2 GiB of memory in all, with 2 gpu" in reasons(api.plan_evacuation(given, ["h1"]))["x"]


def test_huge_pages_are_no_ordinary_memory():
    given = fleet([host("a", 8, hugepages_mb=6144, resources={"hugepages_1g": 6}, memory_ratio=1.5)])
    assert api.spare_capacity(given, new("n")) == 3
    assert api.spare_capacity(given, new("n", hugepages_mb=1024, resources={"hugepages_1g": 1})) == 6


def test_amounts_are_read_as_typed_and_merged_with_the_flavor():
    instance = on("h1", "x", flavor="f", resources={" GPU ": "2", "vf": 0, "fpga": None})
    given = fleet(hosts(1), instance, flavors={"f": {"resources": {"gpu": 1, "vf": 1, "licence": 1}}})
    assert read(given).instances["x"].resources == {"gpu": 2, "licence": 1}


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({"gpu": -1}, "hosts[a].resources.gpu: -1 is too small"),
        ({"gpu": 0.5}, "0.5 is not a whole number"),
        ({"gpu": "two"}, "is not a number"),
        ({"gpu": 1, "GPU": 2}, '"gpu" is given twice'),
        ({"Memory_MB": 1}, "memory_mb is built in"),
        ({" ": 1}, "a name is empty"),
        (["gpu"], "is not a mapping"),
        ({f"r{number}": 1 for number in range(201)}, "201 names are more than the limit of 200"),
    ],
)
def test_bad_amounts_are_refused(resources, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(fleet([host("a", resources=resources)]))
