"""Guests as people have them go through a drain."""

import pytest
from lab.harness import Lab, ovs, wait_until

OVS_NIC = "<interface type='bridge'><source bridge='ovsbr0'/><virtualport type='openvswitch'/></interface>"
CHECKPOINT = "<domaincheckpoint><name>monday</name></domaincheckpoint>"
FILTERED_NIC = "<interface type='bridge'><source bridge='br0'/><filterref filter='quiet'/></interface>"


@pytest.fixture(scope="module")
def lab():
    with Lab(hosts=2) as lab:
        for host in lab.hosts:
            ovs.add_bridge(lab, host, "ovsbr0")
        screen = f"<graphics type='vnc' autoport='yes' listen='{lab.address('h1')}' passwd='hush'/>"
        lab.guest("busy", "h1", kind="qcow2", devices=OVS_NIC + screen)
        lab.on("h1", "virsh snapshot-create-as busy first; virsh snapshot-create-as busy second")
        lab.guest("backed-up", "h1", kind="qcow2")
        lab.on("h1", "virsh checkpoint-create backed-up /dev/stdin", stdin=CHECKPOINT)
        lab.guest("cold", "h1", kind="qcow2", start=False, devices=screen)
        lab.on("h1", "virsh snapshot-create-as cold asleep")
        lab.guest("paused", "h1", kind="qcow2")
        lab.on("h1", "virsh suspend paused")
        lab.on("h1", "virsh nwfilter-define /dev/stdin", stdin="<filter name='quiet'/>")
        lab.guest("filtered", "h1", devices=FILTERED_NIC, start=False)
        lab.guest("pinned", "h1", start=False)
        lab.on("h1", "virt-xml pinned --edit --vcpus cpuset=900")
        lab.guest("saved", "h1", kind="qcow2")
        lab.on("h1", "virsh managedsave saved")
        lab.job("adopt").succeeded()
        lab.drained = lab.job("drain", target="h1", allow_partial=True).succeeded()
        yield lab


def test_what_stays_is_told_with_its_real_cause(lab):
    why = lab.drained.unplaced
    assert sorted(why) == ["filtered", "pinned", "saved"]
    assert "filter:quiet" in why["filtered"] and "cpu:900" in why["pinned"] and "saved memory" in why["saved"]
    assert "move: never" not in lab.drained.output


def test_a_guest_on_open_vswitch_moves_and_its_screen_follows_to_the_targets_address(lab):
    assert lab.guest("busy").moved_live("h1", "h2")
    assert lab.address("h2") in lab.on("h2", "virsh domdisplay busy").stdout
    for name in ("busy", "cold"):
        assert lab.address("h1") not in lab.on("h2", f"virsh dumpxml --inactive {name}").stdout


def test_snapshots_and_checkpoints_arrive_and_work(lab):
    assert lab.guest("busy").snapshots("h2") == ["first", "second"]
    assert lab.on("h2", "virsh snapshot-current busy --name").stdout.strip() == "second"
    assert lab.guest("cold").snapshots("h2") == ["asleep"]
    lab.on("h2", "virsh snapshot-revert busy first; virsh snapshot-revert cold asleep")
    assert "hush" in lab.on("h2", "virsh dumpxml --security-info busy").stdout
    assert lab.address("h2") in lab.on("h2", "virsh domdisplay busy").stdout
    increment = "<domainbackup><incremental>monday</incremental></domainbackup>"
    lab.on("h2", "virsh backup-begin backed-up /dev/stdin", stdin=increment)
    wait_until(lambda: "None" in lab.on("h2", "virsh domjobinfo backed-up").stdout, "the backup")


def test_a_failed_move_leaves_the_snapshots_and_a_paused_guest_is_not_moved_twice(lab):
    assert lab.on("h2", "virsh domstate paused").stdout.strip() == "paused"
    lab.host_vars["h1"]["quorate_libvirt"]["migration_uri"] = "tcp://192.0.2.99"
    restored = lab.job("restore", target="h1", allow_partial=True).failed("could not move")
    assert "paused stays away from h1: it is paused" in restored.output
    assert lab.on("h2", "virsh domstate paused").stdout.strip() == "paused"
    assert lab.guest("busy").snapshots("h2") == ["first", "second"]
