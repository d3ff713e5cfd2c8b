import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import limits, read
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api

HOST = {"name": "h1", "vcpus": 8, "memory_mb": 16384}
REQUEST = {"name": "db", "vcpus": 1, "memory_mb": 1024}


def test_a_fleet_as_typed_is_the_same_as_a_clean_one():
    clean = {
        "hosts": [{**HOST, "storage": ["ceph", "nfs"], "state": "maintenance"}, {**HOST, "name": "7", "rack": "1"}],
        "groups": [{"name": "db.é", "policy": "anti-affinity", "scope": "rack", "max_per_scope": 2}],
        "instances": [{**REQUEST, "disk_gb": 50, "host": "7", "groups": ["db.é"], "sticky": True, "home": ["7", "h1"]}],
    }
    typed = {
        "hosts": {
            "h1": {"vcpus": "8", "memory": "16 GB", "storage": "nfs,\r\nceph,", "state": "Maintenance", "zone": None},
            7: {"vcpus": 8.0, "memory": "16384M", "rack": 1, "labels": "", "cpu_ratio": "4"},
        },
        "groups": [
            {"name": "db.é", "policies": "Anti_Affinity", "scope": "Rack", "rules": {"max_server_per_host": "2"}},
            None,
        ],
        "flavors": {"small": {"vcpus": 4, "memory": "1g", "disk": "50G"}},
        "instances": {
            "db\r": {"flavor": "small", "vcpus": "1", "host": 7, "groups": "db.é", "sticky": "yes", "home": "7, h1"}
        },
        "quotas": None,
    }
    for part in ("hosts", "groups", "instances"):
        assert getattr(read(typed), part) == getattr(read(clean), part)


def test_count_numbers_its_instances():
    assert list(api.plan_placement({"hosts": [HOST]}, {**REQUEST, "count": "2"})["assignments"]) == ["db-1", "db-2"]


def test_a_name_that_looks_like_code_stays_text():
    name = "{{ 7*7 }} <a href='x'> $(id)"
    assert api.plan_placement({"hosts": [HOST]}, [{**REQUEST, "name": name}])["assignments"] == {name: "h1"}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"memory_mb": None, "memory": "8 gigs"}, 'requests[db].memory: "8 gigs" is not a size; write 8GiB or 8192MiB'),
        ({"memory_mb": None, "memory": 8}, "requests[db].memory: 8 is not a size"),
        ({"memory": "1G"}, "memory and memory_mb say the same thing; keep one"),
        ({"memroy_mb": 1}, 'unknown key "memroy_mb"; did you mean memory_mb?'),
        ({"vcpus": 0}, "requests[db].vcpus: 0 is too small; write at least 1"),
        ({"vcpus": 1.5}, "1.5 is not a whole number"),
        ({"vcpus": True}, "True is not a number"),
        ({"vcpus": None}, "vcpus is missing; a new instance needs vcpus and memory_mb, or a flavor"),
        ({"host": "h1"}, 'a request cannot say where an instance is; to choose, write hosts: "h1"'),
        ({"hosts": "h2"}, 'requests[db].hosts: there is no host "h2"'),
        ({"groups": "web"}, 'requests[db].groups: there is no group "web"'),
        ({"flavor": "big"}, 'there is no flavor "big"'),
        ({"move": "warm"}, '"warm" is not allowed; write one of live, cold, never'),
        ({"where": "labels.disk =="}, "is not a JMESPath test"),
        ({"network": "10.1"}, '"10.1" is not a network; write a CIDR'),
        ({"network": "10.0.0.0/24", "address": "10.0.1.1"}, "10.0.1.1 is not in its network 10.0.0.0/24"),
        ({"name": "../db"}, "cannot be a name"),
        ({"name": "-db"}, "cannot be a name"),
        ({"name": "a\nb"}, "holds a line break"),
        ({"name": "x" * 256}, "a name has at most 255"),
        ({"count": 10**9}, "requests[db].count: 1000000000 instances are more than the limit of 100000"),
        ({"spec": nested(25)}, "is nested more than 20 levels deep"),
        ({"image": "x" * 5000}, "5000 characters are more than the limit of 4096"),
    ],
)
def test_a_bad_request_names_the_place_the_value_and_the_fix(keys, message):
    with pytest.raises(InputError) as caught:
        api.plan_placement({"hosts": [HOST]}, [{**REQUEST, **keys}])
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hosts": None}, "fleet: hosts is missing"),
        ({"hosts": [HOST, HOST]}, 'hosts: the name "h1" is given twice'),
        ({"hosts": [{**HOST, "reserved_memory": "17G"}]}, "is more than the host's memory_mb"),
        ({"hosts": [None] * (limits.MAX_HOSTS + 1)}, "100001 entries are more than the limit of 100000"),
        ({"instance": []}, "did you mean instances?"),
        ({"instances": [REQUEST]}, "instances[db]: host is missing"),
        ({"groups": {"g": {"policies": ["affinity", "affinity"]}}}, "has 2 policies; a group has exactly one"),
        ({"groups": {"g": {"policy": "affinity", "max_per_scope": 2}}}, "is only for anti-affinity"),
        ({"groups": {"g": {"policy": "affinity", "max_moving": 1}}}, "an affinity group moves whole"),
        ({"groups": {"g": {"policy": "affinity"}}, "enabled_policies": "anti-affinity"}, "is not in enabled_policies"),
    ],
)
def test_so_does_a_bad_fleet(keys, message):
    with pytest.raises(InputError) as caught:
        read({"hosts": [HOST], **keys})
    assert message in str(caught.value)


def test_counts_are_added_up_before_any_is_expanded():
    requests = [{**REQUEST, "name": f"r{number}", "count": limits.MAX_COUNT} for number in range(5000)]
    with pytest.raises(InputError, match="500000000 instances are more than the limit of 1000000"):
        api.plan_placement({"hosts": [HOST]}, requests)


def test_options_are_read_as_typed_and_checked():
    assert api.check_options({"strategy": "Pack", "waive": "a, b", "keep_spare": "no", "avoid": ""}) == {
        "strategy": "pack",
        "waive": ["a", "b"],
        "keep_spare": False,
    }
    with pytest.raises(InputError, match='quorate_strategy: "tight" is not allowed'):
        api.check_options({"strategy": "tight"}, "quorate_")
    with pytest.raises(InputError, match="did you mean keep_spare"):
        api.plan_rebalance({"hosts": [HOST]}, keepspare=True)
    with pytest.raises(InputError, match='avoid: there is no host "h2"'):
        api.plan_rebalance({"hosts": [HOST]}, avoid="h2")
