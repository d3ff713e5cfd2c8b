import json

import pytest

from support.simulation import vm

APART = [{"name": "web", "policy": "anti-affinity"}]


def test_a_batch_that_does_not_fit_leaves_nothing(sim):
    result = sim.play("place", groups=APART, instances=[vm("web", count=4, groups=["web"])])
    result.failed("web-4: No valid host", "quorate_allow_partial", "refused, and nothing changed", changed=False)
    assert not (sim.guests() or sim.table("instances") or sim.table("groups"))


def test_a_partial_result_may_be_allowed(sim):
    result = sim.play("place", groups=APART, instances=[vm("web", count=4, groups=["web"])], allow_partial="yes")
    assert not result.succeeded().artifact["complete"]
    assert sorted(sim.where().values()) == ["h1", "h2", "h3"]


@pytest.mark.parametrize(
    ("edit", "action", "words"),
    [
        ({"state": "absent"}, "delete", "destroys its disks"),
        ({"image": "new"}, "rebuild", "replaces its disk"),
        ({"vcpus": 6}, "resize", "needs a restart"),
    ],
)
def test_nothing_is_destroyed_by_an_edit_alone(sim, edit, action, words):
    sim.play("place", instances=[vm("a", image="old")]).succeeded()
    sim.vars["instances"] = [vm("a", **{"image": "old", **edit})]
    sim.play("place").failed(words, "quorate_confirm=a", changed=False)
    assert sim.play("place", confirm="a").succeeded().steps == [(action, "a")]
    sim.play("place").succeeded(changed=False)


def test_an_instance_that_drops_out_is_reported_and_left_alone(sim):
    sim.play("place", instances=[vm("a"), vm("b")]).succeeded()
    assert "left alone: b" in sim.play("place", instances=[vm("a")]).succeeded(changed=False).text
    assert sim.where().keys() == {"a", "b"}


def test_a_resize_moves_first_where_the_host_lacks_room(sim):
    pinned = vm("big", memory_mb=6000, hosts=["h1"])
    sim.play("place", instances=[pinned, vm("a", home="h1")]).succeeded()
    result = sim.play("place", instances=[pinned, vm("a", memory_mb=4096)]).succeeded()
    assert result.steps == [("migrate", "a"), ("resize", "a")]
    assert sim.guest("a")["definition"]["memory_mb"] == 4096


def test_stop_and_start(sim):
    sim.play("place", instances=[vm("a", state="stopped")]).succeeded()
    assert not sim.where()
    sim.play("start").succeeded(changed=False)
    assert sim.play("place", instances=[{"name": "a", "state": "running"}]).steps == [("start", "a")]
    assert sim.play("place", instances=[{"name": "a", "state": "stopped"}]).steps == [("stop", "a")]
    assert sim.guest("a")["mark"]["state"] == "stopped"


def test_a_failed_create_is_planned_again_without_that_host(sim):
    sim.machines["h1"].failing["create"] = "no space left"
    result = sim.play("place", instances=[vm("a", home="h1"), vm("b", home="h2")]).succeeded()
    assert "create failed on h1: no space left" in result.text
    assert result.artifact["plan"]["assignments"] == sim.where()
    assert sim.where()["a"] != "h1"


def test_a_create_that_fails_everywhere_names_each_error(sim):
    for name, machine in sim.machines.items():
        machine.failing["create"] = f"trouble of {name}"
    sim.play("place", instances=[vm("a")], allow_partial=True).failed(*(f"trouble of {name}" for name in sim.machines))
    assert not (sim.table("instances") or sim.table("steps"))


def test_a_silent_host_keeps_its_members_places(sim):
    sim.vars["groups"] = APART
    sim.play("place", instances=[vm("web", count=3, groups=["web"])]).succeeded()
    sim.machines["h1"].cut = True
    sim.play("place", instances=[vm("web", count=3, groups=["web"], state="running")]).succeeded(changed=False)
    sim.play("place", instances=[vm("web", count=4, groups=["web"])]).failed("web-4")
    sim.play("place", instances=[vm("web", count=3, groups=["web"], priority=1)]).failed("h1")


def test_unmanaged_guests_use_capacity_and_keep_their_names(sim):
    sim.world.add("h1", "stranger", "00000000-0000-0000-0000-000000000001", memory_mb=8000)
    sim.play("place", instances=[vm("a", hosts=["h1"])]).failed("memory")
    sim.play("place", instances=[vm("stranger")]).failed("is on h1 already", "adopt")
    assert sim.guest("stranger")["mark"] is None


def test_addresses_are_stable_and_never_taken_ones(sim):
    sim.world.add("h1", "stranger", "00000000-0000-0000-0000-000000000001", address="192.0.2.3")
    sim.host_vars["h2"]["ansible_host"] = "192.0.2.2"
    sim.vars["address_pools"] = [{"network": "192.0.2.0/29", "gateway": "192.0.2.1", "dns": "192.0.2.1"}]

    def addresses():
        return {name: record["keys"]["address"] for name, record in sim.table("instances").items()}

    on_net = {"network": "192.0.2.0/29"}
    sim.play("place", instances=[vm("m", **on_net), vm("n", address="192.0.2.4", **on_net)]).succeeded()
    sim.play("place", instances=[vm("a", **on_net), vm("m", **on_net)]).succeeded()
    assert addresses() == {"n": "192.0.2.4", "m": "192.0.2.5", "a": "192.0.2.6"}
    assert [sim.guest("a")["built"][key] for key in ("address", "gateway")] == ["192.0.2.6/29", "192.0.2.1"]
    sim.play("place", instances=[vm("z", **on_net)]).failed("no address is free in 192.0.2.0/29")
    sim.play("place", instances=[vm("z", address="192.0.2.5")]).failed("192.0.2.5 is taken by m")


@pytest.mark.parametrize(
    "pools",
    [
        "192.0.2.8/29",
        {"192.0.2.0/24": "192.0.2.9-192.0.2.20"},
        {"lan": {"network": "192.0.2.0/24", "first": "192.0.2.9"}},
        [{"network": "192.0.2.0/24", "exclude": ["192.0.2.0/29", "192.0.2.8"]}, None],
    ],
)
def test_pools_as_people_write_them(sim, pools):
    sim.play("place", address_pools=pools, instances=[vm("a", network="192.0.2.0/24")]).succeeded()
    assert sim.table("instances")["a"]["keys"]["address"] == "192.0.2.9"


def test_cloud_init_reaches_the_provider_and_nothing_else(sim):
    result = sim.play("place", instances=[vm("a", spec={"cloud_init": {"password": "hush-hush"}})]).succeeded()
    assert sim.guest("a")["built"]["spec"]["cloud_init"] == {"password": "hush-hush"}
    kept = result.text + json.dumps([result.artifact, sim.guest("a")["mark"]])
    assert "hush-hush" not in kept
    assert b"hush-hush" not in sim.ledger_path.read_bytes()


def test_the_create_hook_makes_the_guest(sim, hooks):
    def create(hook, host, errand):
        for instance in errand["instances"]:
            sim.world.add(host, instance["name"], "00000000-0000-0000-0000-000000000007", autostart=True)

    sim.on_hook = create
    sim.play("place", instances=[vm("a")], hooks=hooks("create")).succeeded()
    assert sim.table("instances")["a"]["uuid"].endswith("7")
    assert not sim.guest("a")["autostart"]
    sim.on_hook = lambda hook, host, errand: "kickstart failed"
    sim.play("place", instances=[vm("b")], hooks=hooks("create")).failed("kickstart failed")


def test_a_rename_creates_nothing(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.host_vars["first"] = sim.host_vars.pop("h1")
    sim.guest("a")["definition"]["name"] = "b"
    assert sim.play("place", instances=[vm("b", home="first")]).succeeded().steps == [("update", "b")]
    assert {name: record["host"] for name, record in sim.table("instances").items()} == {"b": "first"}
    assert "h1" not in sim.table("hosts")


def test_two_inventories_share_groups_and_not_names(sim):
    sim.play("place", hosts=["h1", "h2"], groups=APART, instances=[vm("a", count=2, groups=["web"])]).succeeded()
    other = {"hosts": ["h2", "h3"], "inventory": "other"}
    sim.play("place", instances=[vm("b", count=2, groups=["web"])], **other).failed("b-2")
    sim.play("place", instances=[vm("a-1")], **other).failed("other and main both claim a-1")
    sim.play("place", groups=[{"name": "web", "policy": "affinity"}], **other).failed("other and the inventory main")
    sim.play("drain", target="h2", **other).failed("belongs to the inventory main")
    sim.play("drain", target="h2", all_inventories=True, **other).succeeded()
    sim.play("adopt", instances=[vm("a-2")], confirm="a-2", **other).succeeded()
    assert sim.table("instances")["a-2"]["inventory"] == "other"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"groups": [{"name": "g", "policy": "apart"}]}, 'quorate_groups[g].policy: "apart"'),
        ({"instances": [vm("a", memroy="1G")]}, "did you mean memory"),
        ({"instances": [vm("a", count=10**9)]}, "limit"),
        ({"strategy": "tight"}, "quorate_strategy"),
        ({"hooks": {"maintain": "nowhere.yml"}}, 'there is no file "nowhere.yml"'),
        (
            {"address_pools": [{"network": "192.0.2.0/24", "range": "10.0.0.1-10.0.0.9"}]},
            "is not in the pool's network",
        ),
    ],
)
def test_bad_input_touches_nothing(sim, variables, words):
    sim.play("place", **variables).failed(words)
    assert not list(sim.folder.iterdir())
