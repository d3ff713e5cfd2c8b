import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import canonical
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.server_groups import GroupRequest, described
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.records import group_record
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.snapshot import Snapshot

KEYS = canonical.groups({"g": {"policy": "anti-affinity", "scope": "rack"}}, "groups")["g"]
NEW = {"policy": "affinity"}


def edit(keys, name="g", owner=None, recorded_quota=None, **more):
    """A task of the inventory east, on a ledger that holds the group g."""
    settings = {"id": None, "inventory": "east", "declared": {}, "quotas": {}, "enabled_policies": None} | more
    snapshot = Snapshot()
    snapshot.groups["g"] = group_record(KEYS, owner)
    if recorded_quota:
        snapshot.quotas["default"] = recorded_quota
    return GroupRequest(name=name, keys=keys, **settings).edit(snapshot)


def quota(groups, inventory):
    return {"keys": {"groups": groups}, "inventory": inventory}


@pytest.mark.parametrize("keys", [{}, {"policies": "Anti Affinity"}, {"scope": "RACK", "rules": {}}, KEYS])
def test_asking_for_what_is_there_changes_nothing(keys):
    assert not edit(keys, owner="west", enabled_policies="affinity").changed


@pytest.mark.parametrize(
    "keys", [{"policy": "affinity"}, {"scope": "host"}, {"project": "web"}, {"rules": {"max_server_per_host": 2}}]
)
def test_what_placed_the_members_cannot_be_edited(keys):
    with pytest.raises(Refusal, match="delete the group and create it again"):
        edit(keys)


@pytest.mark.parametrize("keys", [None, {"max_moving": 1}, {"policy": "affinity"}])
def test_a_declared_group_is_its_inventorys(keys):
    with pytest.raises(Refusal, match="belongs to the inventory west, not to east"):
        edit(keys, owner="west")
    with pytest.raises(Refusal, match="declared in quorate_groups"):
        edit(keys, owner="east", declared={"g": KEYS})


def test_a_group_that_dropped_out_of_its_inventory_can_be_deleted():
    assert edit(None, owner="east").changed


@pytest.mark.parametrize(
    "settings",
    [
        {"quotas": {"default": {"groups": 1}}},
        {"quotas": {"default": {"groups": 2}}, "declared": {"not-yet-recorded": KEYS}},
        {"recorded_quota": quota(1, "east")},
        {"recorded_quota": quota(1, "west"), "quotas": {"default": {"groups": 9}}},
    ],
)
def test_quotas_count_what_exists_and_what_is_declared(settings):
    with pytest.raises(Refusal, match="Quota exceeded"):
        edit(NEW, name="new", **settings)
    assert edit(NEW | {"project": "web"}, name="new", **settings).changed
    assert edit({"max_moving": 1}, **settings).changed


@pytest.mark.parametrize("limit", [2, -1])
def test_an_inventory_may_raise_its_own_quota(limit):
    assert edit(NEW, name="new", recorded_quota=quota(1, "east"), quotas={"default": {"groups": limit}}).changed


def test_an_id_must_be_the_groups_own():
    with pytest.raises(InputError, match='no group has the id "x" and the name "g"'):
        edit(KEYS, id="x")
    assert not edit(None, id="x").changed


def test_members_are_listed_under_each_of_their_groups():
    groups = {name: group_record(KEYS, None) for name in "hg"}
    instances = {"b": {"keys": {"groups": ["g", "h", "gone"]}}, "a": {"keys": {"groups": ["g"]}}, "c": {"keys": {}}}
    assert [(group["name"], group["members"]) for group in described(groups, instances)] == [
        ("g", ["a", "b"]),
        ("h", ["b"]),
    ]
