import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.declared import read_cluster
from ansible_collections.quorate.cluster.plugins.plugin_utils.inventory.homes import fleet_at_home

HOSTS = {name: {"vcpus": 4, "memory_mb": 4096} for name in ("kvm1", "kvm2")}
SIZE = {"vcpus": 1, "memory_mb": 3000}


def fleet_of(instances, homeless="place"):
    return fleet_at_home(HOSTS, read_cluster(Variables({"quorate_instances": instances})), homeless)


def test_an_instance_without_a_home_goes_where_the_others_leave_room():
    fleet = fleet_of({"a": SIZE, "b": {**SIZE, "home": "kvm1"}})
    assert [(one["name"], one["host"]) for one in fleet["instances"]] == [("a", "kvm2"), ("b", "kvm1")]


@pytest.mark.parametrize(
    ("keys", "homeless", "words"),
    [
        ({**SIZE, "home": "kvm11"}, "place", r"quorate_instances\[a\].home: .* did you mean kvm1\?"),
        ({**SIZE, "count": 3}, "place", r"quorate_instances\[a-\d\]: has no home, and finds no place .*memory"),
        (SIZE, "error", r"quorate_instances\[a\]: has no home"),
        ({"home": "kvm1"}, "place", r"instances\[a\]: vcpus is missing"),
    ],
)
def test_an_inventory_that_describes_no_fleet_is_refused(keys, homeless, words):
    with pytest.raises(InputError, match=words):
        fleet_of({"a": keys}, homeless)
