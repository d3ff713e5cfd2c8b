"""Guests as people have them go through a drain, and through their host's death."""

import re
import subprocess

import pytest
from lab.harness import Lab, ovs, wait_until, write_counter_image

IMAGES = "/var/lib/libvirt/images"
OVS_NIC = "<interface type='bridge'><source bridge='ovsbr0'/><virtualport type='openvswitch'/></interface>"
CHECKPOINT = "<domaincheckpoint><name>monday</name></domaincheckpoint>"
OPTIONAL_CD = f"""<disk type='file' device='cdrom'><source file='{IMAGES}/install.iso' startupPolicy='optional'/>
  <target dev='hdc' bus='ide'/></disk>"""
FILTERED_NIC = "<interface type='bridge'><source bridge='br0'/><filterref filter='quiet'/></interface>"


def play(lab, job, *arguments, **variables):
    return lab.play(job, *arguments, variables={f"quorate_{name}": value for name, value in variables.items()})


def reasons(outcome):
    return {entry["instance"]: entry["reason"] for entry in outcome.artifact["plan"]["unplaced"]}


def findings(lab):
    return {(one["kind"], one["subject"]) for one in play(lab, "status").succeeded().artifact["findings"]}


def listed(lab, host, kind, name):
    return lab.on(host, f"virsh {kind}-list {name} --name --topological").stdout.split()


class TestADrain:
    @pytest.fixture(scope="class")
    def lab(self):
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
            lab.on("h1", "virsh nwfilter-define /dev/stdin", stdin="<filter name='quiet'/>", check=False)
            lab.guest("filtered", "h1", devices=FILTERED_NIC, start=False)
            lab.guest("pinned", "h1", start=False)
            lab.on("h1", "virsh vcpupin pinned 0 900 --config || virt-xml pinned --edit --vcpus cpuset=900")
            lab.guest("saved", "h1", kind="qcow2")
            lab.on("h1", "virsh managedsave saved")
            play(lab, "adopt").succeeded()
            lab.drained = play(lab, "drain", target="h1", allow_partial=True).succeeded()
            yield lab

    def test_what_stays_is_told_with_its_real_cause(self, lab):
        why = reasons(lab.drained)
        assert sorted(why) == ["filtered", "pinned", "saved"]
        assert "filter:quiet" in why["filtered"] and "cpu:900" in why["pinned"] and "saved memory" in why["saved"]
        assert "move: never" not in lab.drained.output

    def test_a_guest_on_open_vswitch_moves_and_its_screen_follows_to_the_targets_address(self, lab):
        assert lab.guest("busy").moved_live("h1", "h2")
        assert lab.address("h2") in lab.on("h2", "virsh domdisplay busy").stdout
        for name in ("busy", "cold"):
            assert lab.address("h1") not in lab.on("h2", f"virsh dumpxml --inactive {name}").stdout

    def test_snapshots_and_checkpoints_arrive_and_work(self, lab):
        assert listed(lab, "h2", "snapshot", "busy") == ["first", "second"]
        assert lab.on("h2", "virsh snapshot-current busy --name").stdout.strip() == "second"
        assert listed(lab, "h2", "snapshot", "cold") == ["asleep"]
        lab.on("h2", "virsh snapshot-revert busy first; virsh snapshot-revert cold asleep")
        assert "hush" in lab.on("h2", "virsh dumpxml --security-info busy").stdout
        assert lab.address("h2") in lab.on("h2", "virsh domdisplay busy").stdout
        increment = "<domainbackup><incremental>monday</incremental></domainbackup>"
        lab.on("h2", "virsh backup-begin backed-up /dev/stdin", stdin=increment)
        wait_until(lambda: "None" in lab.on("h2", "virsh domjobinfo backed-up").stdout, "the backup")

    def test_a_failed_move_leaves_the_snapshots_and_a_paused_guest_is_not_moved_twice(self, lab):
        assert lab.on("h2", "virsh domstate paused").stdout.strip() == "paused"
        lab.host_vars["h1"]["quorate_libvirt"]["migration_uri"] = "tcp://192.0.2.99"
        restored = play(lab, "restore", target="h1", allow_partial=True).failed("could not move")
        assert "paused stays away from h1: it is paused" in restored.output
        assert lab.on("h2", "virsh domstate paused").stdout.strip() == "paused"
        assert listed(lab, "h2", "snapshot", "busy") == ["first", "second"]


class TestAnEvacuation:
    @pytest.fixture(scope="class")
    def lab(self):
        with Lab(hosts=2) as lab:
            lab.on("h1", f"truncate -s 1M {IMAGES}/install.iso")
            screen = f"<graphics type='vnc' autoport='yes' listen='{lab.address('h1')}'/>"
            lab.guest("locked", "h1", kind="qcow2", devices=OPTIONAL_CD + screen)
            lab.on("h1", "virsh snapshot-create-as locked early")
            lab.guest("overlaid", "h1", kind="qcow2")
            lab.guest("huge", "h1", start=False)  # stopped, as the lab has no huge pages to give
            lab.on("h1", "virt-xml huge --edit --memorybacking hugepages=on")
            play(lab, "adopt").succeeded()
            lab.on("h1", "virsh snapshot-create-as locked late")
            overlay = f"--disk-only --no-metadata --diskspec vda,file={lab.shared}/backup.tmp"
            lab.on("h1", f"virsh snapshot-create-as overlaid backup {overlay}")
            lab.before = findings(lab)
            lab.power_off("h1")
            lab.checked = play(lab, "evacuate", "--check", target="h1")

            # A file server keeps a dead client's locks for a while. A process on the controller stands in for that.
            holder = lab.spawn(["qemu-io", lab.shared / "locked.qcow2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            holder.stdout.read(1)
            lab.timed_out = play(lab, "evacuate", target="h1", step_timeout=1)
            run = lab.start("evacuate", variables={"quorate_target": "h1"})
            wait_until(lambda: "free the locks of h1" in run.output, "the wait for the lock")
            holder.communicate()
            lab.evacuated = run.wait()
            yield lab

    def test_status_tells_of_definitions_that_differ_from_the_kept_ones(self, lab):
        assert {name for kind, name in lab.before if kind == "definition_changed"} == {"locked", "overlaid"}

    def test_a_lock_that_stays_is_named_and_no_target_is_blamed(self, lab):
        assert re.match(r"its disk is still locked.*quorate_step_timeout", reasons(lab.timed_out)["locked"])

    def test_a_lock_is_waited_out_and_neither_an_optional_cd_nor_a_screen_blocks_the_rescue(self, lab):
        lab.guest("locked").wait_counting("h2")
        assert lab.address("h2") in lab.on("h2", "virsh domdisplay locked").stdout
        assert listed(lab, "h2", "snapshot", "locked") == ["early"]

    def test_no_guest_starts_on_the_base_of_its_overlay_or_without_its_huge_pages(self, lab):
        for outcome in (lab.checked, lab.evacuated):
            why = reasons(outcome.failed())
            assert sorted(why) == ["huge", "overlaid"]
            assert "hugepages:" in why["huge"] and f"qemu-img commit {lab.shared}/backup.tmp" in why["overlaid"]
        assert lab.guest("overlaid").defined_on() == lab.guest("huge").defined_on() == []

    def test_the_advised_merge_frees_the_guest_and_restore_says_what_goes(self, lab):
        lab.controller(f"cd {lab.shared}; qemu-img commit backup.tmp; rm backup.tmp")
        play(lab, "evacuate", target="h1", allow_partial=True).succeeded()
        lab.guest("overlaid").wait_counting("h2")
        restored = play(lab, "restore", target="h1").succeeded()
        folder = re.search(r"locked on h1 went with its snapshot late\. .* in (\S+)\.", restored.output)[1]
        assert listed(lab, "h1", "snapshot", "locked") == ["early"]
        lab.on("h1", f"virsh snapshot-create --redefine locked {folder}/snapshot-late.xml")
        lab.on("h1", "virsh snapshot-revert locked late")


def test_nothing_is_created_in_a_pool_that_is_not_mounted(make_lab):
    lab = make_lab(hosts=2)
    play(lab, "adopt").succeeded()
    for host in lab.hosts:
        write_counter_image(lab.path(host, f"{IMAGES}/base.raw"))
    lab.on("h1", f"mkdir /var/lib/empty; mount --bind /var/lib/empty {lab.shared}")
    asked = {"vcpus": 1, "memory": "64MiB", "image": f"{IMAGES}/base.raw", "storage": "shared", "home": "h1"}
    lab.vars["quorate_instances"] = {"db": asked}
    assert "h1 does not have the shared pool" in play(lab, "place").succeeded().output
    assert (lab.guest("db").running_on(), lab.files("h1", "/var/lib/empty")) == (["h2"], [])
    assert ("pool_unavailable", "h1") in findings(lab)
