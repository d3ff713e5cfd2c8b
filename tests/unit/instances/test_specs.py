"""`place` and `status` with a changed `spec`, and `export`."""

from contextlib import suppress

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import spec
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances import variables_file
from support import model_hardware
from support.model_provider import POOL, ModelProvider
from support.simulation import Killed, Simulation, kill, vm

SMALL = vm("a", disk="2GiB", home=["h1"], spec={"nics": ["br0"]})
LARGE = SMALL | {"disk": "12GiB", "spec": {"disks": ["10GiB"], "nics": ["br0", "br1"]}}


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.setattr(ModelProvider, "check_spec", staticmethod(spec.check))
    sim = Simulation(tmp_path, instances=[SMALL])
    sim.play("place").succeeded()
    return sim


def devices(sim):
    has = model_hardware.describe("", sim.guest("a")["definition"])
    return [disk["capacity"] / 2**30 for disk in has["disks"]], [nic["bridge"] for nic in has["nics"]]


def drift(sim, **variables):
    return [one["message"] for one in sim.play("status", **variables).artifact["findings"] if one["kind"] == "drift"]


def test_a_disk_and_a_nic_come_unasked_and_go_on_a_word(sim):
    sim.vars["instances"] = [LARGE]
    assert "place would attach a new disk of 10 GiB as vdb, attach the NIC" in drift(sim)[0]
    for check in (True, False):
        result = sim.play("place", check=check).succeeded(changed=True)
        assert result.steps == [("resize", "a")] and "(attach a new disk of 10 GiB as vdb, " in result.text
    assert devices(sim) == ([2, 10], ["br0", "br1"]) and drift(sim) == []
    sim.play("place").succeeded(changed=False)

    sim.vars["instances"] = [SMALL]
    for check in (True, False):
        sim.play("place", check=check).failed("deleted with its data", "on bridge br1", "confirm=a", changed=False)
    sim.play("place", confirm="a").succeeded(changed=True)
    assert devices(sim) == ([2], ["br0"])
    sim.play("place").succeeded(changed=False)


@pytest.mark.parametrize(
    ("edit", "steps"),
    [
        ({"state": "stopped"}, ["stop", "resize"]),
        ({"image": "new"}, ["resize", "rebuild"]),
        ({"storage": "local"}, ["move_disks", "resize"]),
        ({"spec": {"nics": ["br0", "br2"]}, "disk": "2GiB"}, ["migrate", "resize"]),
    ],
)
def test_it_goes_with_other_edits(sim, edit, steps):
    sim.play("place", instances=[SMALL | {"image": "old"}]).succeeded()
    sim.machines["h3"].offers.append("bridge:br2")
    sim.vars["instances"] = [LARGE | {"disk": None} | edit]
    assert [action for action, _name in sim.play("place", confirm="a").succeeded().steps] == steps
    assert len(devices(sim)[1]) == 2 and drift(sim) == []
    sim.play("place").succeeded(changed=False)


def test_a_bridge_that_no_host_has_and_a_disk_that_does_not_fit_are_refused(sim):
    sim.play("place", instances=[SMALL | {"spec": {"nics": ["br0", "br9"]}}]).failed("br9", changed=False)
    sim.play("place", instances=[SMALL | {"storage": "local"}], confirm="a").succeeded()
    large = LARGE | {"storage": "local", "disk": None}
    sim.play("place", instances=[large], host={"disk_gb": 11}).failed("disk", changed=False)


def test_a_local_file_ties_a_shared_guest_to_its_host_only_on_a_word(sim):
    sim.machines["h1"].told = {"pools": {"nfs": POOL}}
    sim.world.images |= {"/nfs/data", "/nfs2/data"}
    local, shared = ([SMALL | {"spec": {"disks": [{"path": path}]}}] for path in ("/nfs2/data", "/nfs/data"))
    sim.play("place", instances=local).failed("may no longer outlive its host", "quorate_confirm=a", changed=False)
    assert sim.play("place", instances=shared).succeeded().steps == [("resize", "a")]


def test_a_disk_that_a_guest_on_another_host_uses_is_not_deleted(sim):
    sim.play("place", instances=[LARGE]).succeeded()
    path = f"/{sim.table('instances')['a']['uuid']}-vdb"
    sim.world.images.add(path)
    other = vm("b", disk_gb=1, home=["h2"])
    sim.play("place", instances=[other]).succeeded()
    other["spec"] = {"disks": [{"path": path}], "nics": [{"bridge": "br0", "mac": "52:54:00:00:00:00"}]}
    sim.machines["h2"].told = {"pools": {"nfs": {**POOL, "folder": "/"}}}
    sim.play("place", instances=[other]).failed(f"a uses {path} too", "a has the MAC", changed=False)
    sim.play("place", instances=[other], confirm="b").succeeded()
    for edit in (SMALL, LARGE | {"state": "absent"}):
        sim.play("place", instances=[edit], confirm="a").failed("but b uses it too", changed=False)


def test_a_sticky_guest_is_not_moved_for_a_bridge(sim):
    sim.machines["h3"].offers.append("bridge:br2")
    edit = SMALL | {"sticky": True, "spec": {"nics": ["br0", "br2"]}}
    sim.play("place", instances=[edit]).failed("sticky, and its host h1 lacks bridge:br2", changed=False)


@pytest.mark.parametrize("size", [1, 5])
def test_a_size_that_changed_by_hand_is_drift_and_holds_up_no_run(sim, size):
    sim.guest("a")["definition"]["disk_gb"] = size
    for _again in range(2):
        assert f"its disks have {size} GiB, and disk says 2" in sim.play("place").succeeded(changed=False).text
    assert drift(sim) and not drift(sim, instances=[SMALL | {"disk": "6GiB"}])
    sim.play("place", instances=[SMALL | {"disk": "6GiB"}]).succeeded(changed=True)
    assert devices(sim)[0] == [6]


def test_a_kill_at_any_point_attaches_no_disk_twice(sim):
    events = sim.at(None, kill)
    sim.play("place", instances=[LARGE]).succeeded()
    for event in range(1, len(events) + 1):
        sim.play("place", confirm="a").succeeded()
        sim.at(event, kill)
        with suppress(Killed):
            sim.play("place", instances=[LARGE])
        sim.on_event = lambda what: None
        sim.play("place", instances=[LARGE]).succeeded()
        assert devices(sim) == ([2, 10], ["br0", "br1"])


def test_a_difference_that_no_edit_made_is_drift_and_holds_up_no_run(sim):
    sim.guest("a")["definition"]["nics"].append({"bridge": "br1", "mac": "52:54:00:00:00:09"})
    assert "detach the NIC 52:54:00:00:00:09" in drift(sim)[0] and drift(sim, instances=[])
    assert "Not applied to a: spec.nics lacks its NIC" in sim.play("place").succeeded(changed=False).text
    sim.play("place", instances=[SMALL | {"vcpus": 2}]).succeeded(changed=True)
    assert len(devices(sim)[1]) == 2
    sim.play("place", confirm="a").succeeded(changed=True)
    assert drift(sim) == []


def test_a_root_disk_that_an_earlier_release_grew_in_a_data_disks_place_is_told_of(sim, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(ModelProvider, "compare", staticmethod(lambda *arguments: None))
        sim.play("place", instances=[LARGE]).succeeded()
    sim.guest("a")["definition"]["disk_gb"] = 12
    assert "write disk: 22GiB" in sim.play("place", instances=[LARGE]).succeeded(changed=False).text
    assert devices(sim)[0] == [12] and drift(sim, instances=[LARGE])


def test_new_cloud_init_data_is_said_to_wait_for_a_rebuild(sim):
    sim.vars["instances"] = [SMALL | {"image": "old", "spec": {"nics": ["br0"], "cloud_init": {"password": "hush"}}}]
    said = sim.play("place").succeeded().text
    assert "Not applied to a: spec.cloud_init differs" in said and "hush" not in said + drift(sim)[0]
    sim.vars["instances"][0]["image"] = "new"
    assert "Not applied" not in sim.play("place", confirm="a").succeeded().text and drift(sim) == []


def exported(sim, **variables):
    path = sim.folder / "guests.yml"
    sim.play("export", destination=str(path), overwrite=True, **variables).succeeded()
    return {key.removeprefix("quorate_"): value for key, value in yaml.safe_load(path.read_text()).items()}


def test_what_is_exported_is_short_and_place_changes_nothing_with_it(sim):
    nics = [{"bridge": "br0", "mac": "52:54:00:12:34:56", "model": "virtio"}]
    sim.world.add(
        "h2",
        "010",
        "00000000-0000-4000-8000-000000000001",
        storage="local",
        disk_gb=5,
        nics=nics,
        disks={"vdb": {"size_gb": 3}},
    )
    sim.world.add("h3", "off", "00000000-0000-4000-8000-000000000002", running=False, memory_mb=1500)
    sim.vars |= {"instances": [SMALL | {"groups": ["web"]}], "groups": {"web": {"policy": "anti-affinity"}}}
    sim.play("place").succeeded()
    assert (
        "Not adopted, and so left out: 010, off" in sim.play("export", destination=f"{sim.folder}/x").succeeded().text
    )
    sim.play("adopt").succeeded()
    variables = exported(sim)
    assert variables["groups"] == {"web": {"policy": "anti-affinity"}}
    assert variables["instances"]["010"] == {
        "vcpus": 1,
        "memory": "1GiB",
        "disk": "5GiB",
        "storage": "local",
        "spec": {"disks": ["3GiB"], "nics": [{"bridge": "br0", "mac": "52:54:00:12:34:56"}]},
    }
    assert variables["instances"]["off"].items() >= {"memory": "1500MiB", "state": "stopped"}.items()
    marks = {name: dict(sim.guest(name)["mark"]) for name in sim.guests()}
    for check in (True, False, False):
        assert sim.play("place", check=check, **variables).succeeded(changed=False).steps == []
    assert marks == {name: sim.guest(name)["mark"] for name in sim.guests()} and drift(sim, **variables) == []
    assert {record["inventory"] for record in sim.table("instances").values()} == {"main"}
    assert exported(sim) == variables and list(exported(sim, target="off")["instances"]) == ["off"]


def test_export_writes_over_nothing_and_leaves_nothing_out_unasked(sim):
    path = sim.folder / "group_vars/all.yml"
    sim.play("export").failed("quorate_destination: is not set")
    sim.play("export", destination=str(path), check=True).succeeded(changed=True)
    assert not path.exists()
    for changed in (True, False):
        sim.play("export", destination=str(path)).succeeded(changed=changed)
    path.write_text("# edited")
    for check in (True, False):
        sim.play("export", destination=str(path), check=check).failed("quorate_overwrite=true")
    sim.play("export", destination=str(path), inventory="other").failed("no instance to export")
    sim.play("place", instances=[vm("b", disk_gb=1, home=["h2"])]).succeeded()
    sim.machines["h1"].cut = True
    sim.play("export", destination=str(path), overwrite=True).failed("a cannot be described", "h1 does not answer")
    assert path.read_text() == "# edited" and list(exported(sim, allow_partial=True)["instances"]) == ["b"]


def test_exported_text_is_no_template():
    text = variables_file.text_of({"a": {"spec": {"disks": [{"path": "/{{ lookup('pipe', 'id') }}"}]}}}, {})
    assert "!unsafe '/{{ lookup(''pipe'', ''id'') }}'" in text
