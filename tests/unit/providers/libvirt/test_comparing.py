"""What an edit of `spec` or `disk` comes to."""

import random

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import seed, spec
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider
from support.libvirt_model import UUID
from support.model_hardware import GIB, disk, hardware

A, B = "52:54:00:00:00:0a", "52:54:00:00:00:0b"


def sized(*sizes):
    return [disk(f"vd{letter}", size) for letter, size in zip("abcdefgh", sizes, strict=False)]


def guest(*disks, state="running", **keys):
    return {"uuid": UUID, "state": state, "vcpus": 1, "memory_mb": 64, "hardware": hardware(*disks, **keys)}


def compare(has, total=None, earlier=None, may_restart=False, address=None, last_total=None, **asked):
    instance = {"vcpus": 1, "memory_mb": 64, "disk_gb": total, "address": address}
    instance["spec"], earlier = (spec.check({"spec": one}, "test") for one in (asked, earlier))
    return LibvirtProvider.compare(instance, {"spec": earlier, "disk_gb": last_total}, has, may_restart)


def words(found):
    assert found.obstacles == []
    return [change["words"] for change in found.changes]


@pytest.mark.parametrize(
    ("has", "total", "asked", "expected"),
    [
        ([2], 12, ["10GiB"], ["attach a new disk of 10 GiB as vdb"]),
        ([2], None, ["10 GB"], ["attach a new disk of 10 GiB as vdb"]),
        ([2], 13, [10], ["attach a new disk of 10 GiB as vdb", "grow the root disk vda from 2 to 3 GiB"]),
        ([2, 10], 17, ["15G"], ["grow the disk vdb from 10 to 15 GiB"]),
        ([2, 10], 17, ["10G"], ["grow the root disk vda from 2 to 7 GiB"]),
        ([2, 10], 32, ["20G", "10G"], ["attach a new disk of 20 GiB as vdc"]),
        ([2, 10, 20], 32, ["20G", "10G"], []),
        ([2, 10, 20], 37, ["20G", "15G"], ["grow the disk vdb from 10 to 15 GiB"]),
        ([2, 10, 10], 32, ["10G", "20G"], ["grow the disk vdc from 10 to 20 GiB"]),
        ([2, 10, 20], 22, ["20G"], ["detach and delete vdb"]),
        ([2, 10, 10], 12, [{"target": "/dev/VDC", "size": "10G"}], ["detach and delete vdb"]),
        ([2, 10, 10], 2, [], ["detach and delete vdb", "detach and delete vdc"]),
        ([0.001, 0.001], 1, ["1G"], []),
        ([0.001], 11, ["10G"], ["attach a new disk of 10 GiB as vdb"]),
    ],
)
def test_sizes_land_on_the_disks_that_are_meant(has, total, asked, expected):
    asked = [{"size_gb": one} if isinstance(one, int) else one for one in asked]
    found = compare(guest(*sized(*has)), total, disks=asked)
    assert words(found) == expected
    assert found.disk_gb == (total or 12)
    assert sum("deleted" in text for text in found.to_confirm) == sum("delete" in text for text in expected)


@pytest.mark.parametrize(
    ("has", "total", "asked", "said"),
    [
        ([2], 2, ["10G"], "write disk: 12GiB"),
        ([2, 10], 12, ["15G"], "write disk: 17GiB"),
        ([2, 10], 12, [], "write disk: 2GiB"),
        ([2], 12, [{"path": "/data"}], "write disk: 2GiB"),
        ([2, 10], 7, ["5G"], "vdb has 10 GiB, and never shrinks"),
        ([2, 10, 10], 12, ["10G"], "{target: vdb, size: 10GiB}"),
        ([2, 10, 20], 52, ["20G", "30G"], "does not say which"),
        ([2, 10], 52, ["20G", "30G"], "does not say which"),
        ([2], None, [{"target": "vdb"}], "give it a size or a path"),
        ([2], None, [{"target": "sdb", "size": "1G"}], "a new one is virtio"),
        ([2], None, [{"target": "vda", "path": "/data"}], "vda is taken"),
        ([2, 10], None, [{"target": "vdb"}, {"path": "/vdb"}], "two entries"),
    ],
)
def test_an_edit_that_could_mean_two_things_is_refused(has, total, asked, said):
    assert said in compare(guest(*sized(*has)), total, disks=asked).obstacles[0]


def test_the_root_disk_of_a_guest_with_unlisted_disks_grows_only_on_a_word():
    found = compare(guest(*sized(2, 10)), 20)
    assert words(found) == ["grow the root disk vda from 2 to 10 GiB"] and "and not vdb" in found.to_confirm[0]
    mixed = guest(disk("vda", 2, counted=False), disk("vdb", 10, storage="local"))
    assert "raise that one in spec.disks" in compare(mixed, 20, disks=["10G"]).obstacles[0]


def test_sizes_that_were_rounded_up_grow_no_root_disk():
    has = guest(*sized(1, 1.4, 1.4))
    for total in (5, 6):
        assert words(compare(has, total, disks=["2G", "2G", "1G"])) == ["attach a new disk of 1 GiB as vdd"]
    assert words(compare(has, 6, disks=["2G", "2G"])) == ["grow the root disk vda from 1 to 2 GiB"]


def test_a_change_by_hand_moves_no_size_to_the_root_disk():
    detached, added = (compare(guest(*sized(*sizes)), 5, last_total=5) for sizes in ([1], [1, 4, 3]))
    assert (words(detached), detached.unapplied) == ([], ["its disks have 1 GiB, and disk says 5; correct it"])
    assert (words(added), added.disk_gb) == ([], 8) and "have 8 GiB" in added.unapplied[0]
    listed = {"disks": ["4G"]}
    assert "would be empty" in compare(guest(*sized(1)), 5, listed, last_total=5, **listed).to_confirm[0]
    assert "write disk: 1GiB" in compare(guest(*sized(1)), 5, listed, last_total=5, disks=[]).obstacles[0]
    assert "only its definition, has vdb" in compare(guest(*sized(1, 4), unsaved=["vdb"]), **listed).differences[0]


def test_leaving_the_key_out_deletes_a_disk_only_if_disk_is_lowered_too():
    has, earlier = guest(*sized(2, 10)), {"disks": ["10G"]}
    for total, expected in ((None, []), (12, []), (2, ["detach and delete vdb"])):
        assert words(compare(has, total, earlier, last_total=12)) == expected


def test_a_size_that_cannot_be_read_is_no_difference():
    has, listed = guest(disk("vda", 2), disk("vdb", 0, no_growth="Ceph does not answer")), {"disks": ["4G"]}
    assert compare(has, 6, listed, last_total=6, **listed).differences == []
    assert "Ceph does not answer" in compare(has, 7, listed, last_total=6, **listed).obstacles[0]


def test_no_disk_comes_before_the_root_disk():
    assert "before its root" in compare(guest(disk("vdb", 2)), disks=[{"target": "vda", "size": "1G"}]).obstacles[0]


def test_sizes_are_read_in_the_order_in_which_they_were_written():
    found = compare(guest(*sized(2, 10, 20)), earlier={"disks": ["20G", "10G"]}, disks=["25G", "22G"])
    assert words(found) == ["grow the disk vdc from 20 to 25 GiB", "grow the disk vdb from 10 to 22 GiB"]


def test_a_disk_of_the_users_is_only_detached_and_is_known_by_any_of_its_names():
    has = guest(disk("vda", 2), disk("vdb", 5, "/pool/copy", names=["/pool/copy", "/data"]))
    earlier = {"disks": [{"path": "/data"}]}
    assert words(compare(has, 2, earlier, **earlier)) == []
    assert words(compare(has, 2, earlier)) == ["detach vdb"]
    assert words(compare(has, 2)) == words(compare(has, 2, disks=[], virt_install_args="--disk /data")) == []
    assert "write disk: 2GiB" in compare(has, 7, **earlier).obstacles[0]
    assert "no size" in compare(has, 7, disks=[{"target": "vdb", "size": "5G"}]).obstacles[0]


def test_a_guest_that_was_made_of_further_disks_alone_is_as_asked():
    has = guest(disk("vda", 5, names=["/images/a-0123abcd-1.qcow2"]))
    assert words(compare(has, disks=["5G"])) == []
    assert words(compare(has, disks=["6G"])) == ["grow the disk vda from 5 to 6 GiB"]


@pytest.mark.parametrize(
    ("asked", "expected", "confirmed"),
    [
        (["br1", "br0"], [], 0),
        (
            ["br0", "br1", {"network": "lan", "mac": "52-54-00-00-00-0C"}],
            ["attach the NIC 52:54:00:00:00:0c to network lan"],
            0,
        ),
        (["br1"], [f"detach the NIC {A} from bridge br0"], 1),
        (["br0", "br2"], [f"connect the NIC {B} to bridge br2"], 1),
        ([{"bridge": "br1", "mac": A}, "br1"], [f"connect the NIC {A} to bridge br1"], 1),
    ],
)
def test_nics(asked, expected, confirmed):
    nics = [{"bridge": "br0", "mac": A}, {"bridge": "br1", "mac": B}, {"mac": "52:54:00:00:00:ff"}]
    found = compare(guest(nics=nics), nics=asked)
    assert (words(found), bool(found.to_confirm)) == (expected, confirmed)


def test_one_of_two_like_nics_goes_only_by_name_and_a_new_one_gets_a_mac_of_its_own():
    has = guest(nics=[{"bridge": "br0", "mac": A}, {"bridge": "br0", "mac": B}])
    assert "give that one's mac" in compare(has, nics=["br0"]).obstacles[0]
    macs = [change["device"] for change in compare(has, nics=["br0"] * 4).changes]
    has["hardware"]["nics"][1]["mac"] = macs[0]
    assert len(set(macs)) == 2 and [change["device"] for change in compare(has, nics=["br0"] * 3).changes] == macs[1:]


def test_a_restart_is_foreseen():
    keys = {"free_ports": 1, "limits": {"max_vcpus": 1}}
    asked = {"nics": ["br0", "br1"], "max_vcpus": 4}
    running, stopped = (compare(guest(state=state, **keys), **asked) for state in ("running", "stopped"))
    assert "needs a restart" in running.to_confirm[0] and "max_vcpus" in running.unapplied[0]
    assert (stopped.to_confirm, stopped.unapplied, words(stopped)[-1]) == ([], [], "set max_vcpus to 4")
    assert words(compare(guest(**keys), may_restart=True, max_vcpus=4)) == ["set max_vcpus to 4"]


def test_what_cannot_be_applied_is_said():
    data, its_seed = {"user_data": {"password": "hush"}}, disk("vdb", 0)
    built = guest(*sized(1, 1), seed=its_seed, cloud_init=seed.digest(UUID, data), address="192.0.2.9/24")
    assert compare(built, cloud_init=data, address="192.0.2.9", firmware="bios").differences == []
    for asked, said in (
        ({"cloud_init": {"password": "new"}}, "only at the first boot"),
        ({"cloud_init": False}, "only at the first boot"),
        ({"address": "192.0.2.10"}, "built with the address 192.0.2.9/24"),
        ({"firmware": "uefi"}, "its firmware is bios"),
        ({"disks": [{"size": "1G", "format": "raw"}]}, "format: qcow2"),
    ):
        (difference,) = compare(built, **asked).differences
        assert said in difference and "hush" not in difference
    older = compare(guest(seed=its_seed), cloud_init=data)
    assert older.differences == [] and "may differ" in older.unknown[0]
    assert compare(guest(disk("vda", 1)), cloud_init=data).differences
    assert compare(guest(disk("vda", 1, made=False)), cloud_init=data).unknown == older.unknown


@pytest.mark.parametrize(
    "given",
    [
        {"disks": [{"target": "b", "size": "1G"}]},
        {"disks": [{"path": "/a"}] * 2},
        {"nics": [{"bridge": "a", "mac": A}] * 2},
    ],
)
def test_a_device_that_is_named_wrongly_or_twice_is_bad_input(given):
    with pytest.raises(InputError, match=r"test\.spec\."):
        spec.check({"spec": given}, "test")


@pytest.mark.parametrize("number", range(200))
def test_an_exported_spec_asks_for_nothing_and_no_edit_shrinks_or_drops_a_disk_unasked(number):
    draw = random.Random(number)
    disks = sized(*(draw.choice((0.001, 1, 1.5, 2, 10)) for _ in range(draw.randint(1, 5))))
    disks += [disk("vdx", 3, "/data"), disk("vdy", 3, names=["rbd:vms/y"], counted=False)][: draw.randint(0, 2)]
    has = guest(*disks, nics=[{"bridge": "br0", "mac": mac, "model": "e1000"} for mac in (A, B)[: draw.randint(0, 2)]])
    exported = LibvirtProvider.spec_of(has)
    total = -(-sum(one["capacity"] for one in disks if one["counted"]) // GIB)
    assert compare(has, total, **exported).differences == []

    entries = [one for one in exported.get("disks", ()) if draw.random() < 0.8]
    entries += [{"size_gb": draw.choice((1, 2, 10, 20))} for _ in range(draw.randint(0, 2))]
    found = compare(has, total + draw.choice((0, 1, 10, 20)), exported, **{**exported, "disks": entries})
    capacities = {one["target"]: one["capacity"] for one in disks}
    changes = [] if found.obstacles else found.changes
    assert all(one["capacity"] > capacities[one["device"]] for one in changes if one["op"] == "grow_disk")
    detached = [one for one in changes if one["op"] == "detach_disk"]
    assert not detached or (found.to_confirm and "vda" not in [one["device"] for one in changes])
