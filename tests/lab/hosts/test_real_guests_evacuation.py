"""Guests as people have them go through their host's death, and a pool goes missing."""

import re
import subprocess

import pytest
from lab.harness import Lab, wait_until, write_counter_image

IMAGES = "/var/lib/libvirt/images"
OPTIONAL_CD = f"""<disk type='file' device='cdrom'><source file='{IMAGES}/install.iso' startupPolicy='optional'/>
  <target dev='hdc' bus='ide'/></disk>"""


@pytest.fixture(scope="module")
def lab():
    with Lab(hosts=2) as lab:
        lab.on("h1", f"truncate -s 1M {IMAGES}/install.iso")
        screen = f"<graphics type='vnc' autoport='yes' listen='{lab.address('h1')}'/>"
        lab.guest("locked", "h1", kind="qcow2", devices=OPTIONAL_CD + screen)
        lab.on("h1", "virsh snapshot-create-as locked early")
        lab.guest("overlaid", "h1", kind="qcow2")
        lab.guest("huge", "h1", start=False)  # stopped, as the lab has no huge pages to give
        lab.on("h1", "virt-xml huge --edit --memorybacking hugepages=on")
        lab.job("adopt").succeeded()
        lab.on("h1", "virsh snapshot-create-as locked late")
        overlay = f"--disk-only --no-metadata --diskspec vda,file={lab.shared}/backup.tmp"
        lab.on("h1", f"virsh snapshot-create-as overlaid backup {overlay}")
        lab.status = lab.job("status").succeeded()
        lab.before = lab.status.findings
        lab.power_off("h1")
        lab.checked = lab.job("evacuate", "--check", target="h1")

        # A file server keeps a dead client's locks for a while. A process on the controller stands in for that.
        holder = lab.spawn(["qemu-io", lab.shared / "locked.qcow2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder.stdout.read(1)
        lab.timed_out = lab.job("evacuate", target="h1", step_timeout=1)
        run = lab.start("evacuate", variables={"quorate_target": "h1"})
        wait_until(lambda: "free the locks of h1" in run.output, "the wait for the lock")
        holder.communicate()
        lab.evacuated = run.wait()
        yield lab


def test_status_tells_of_definitions_that_differ_from_the_kept_ones(lab):
    assert {name for kind, name in lab.before if kind == "definition_changed"} == {"locked", "overlaid"}


def test_status_counts_the_huge_pages_of_a_real_definition(lab):
    assert ("overcommitted", "h1") in lab.before
    assert re.search(r"h1 is overcommitted: [1-9]\d* of 0 hugepages_2m", lab.status.output)


def test_a_lock_that_stays_is_named_and_no_target_is_blamed(lab):
    assert re.match(r"its disk is still locked.*quorate_step_timeout", lab.timed_out.unplaced["locked"])


def test_a_lock_is_waited_out_and_neither_an_optional_cd_nor_a_screen_blocks_the_rescue(lab):
    lab.guest("locked").wait_counting("h2")
    assert lab.address("h2") in lab.on("h2", "virsh domdisplay locked").stdout
    assert lab.guest("locked").snapshots("h2") == ["early"]


def test_no_guest_starts_on_the_base_of_its_overlay_or_without_its_huge_pages(lab):
    for outcome in (lab.checked, lab.evacuated):
        why = outcome.failed().unplaced
        assert sorted(why) == ["huge", "overlaid"]
        assert "hugepages:" in why["huge"] and f"qemu-img commit {lab.shared}/backup.tmp" in why["overlaid"]
    assert lab.guest("overlaid").defined_on() == lab.guest("huge").defined_on() == []


def test_the_advised_merge_frees_the_guest_and_restore_says_what_goes(lab):
    lab.controller(f"cd {lab.shared}; qemu-img commit backup.tmp; rm backup.tmp")
    lab.job("evacuate", target="h1", allow_partial=True).succeeded()
    lab.guest("overlaid").wait_counting("h2")
    restored = lab.job("restore", target="h1").succeeded()
    folder = re.search(r"locked on h1 went with its snapshot late\. .* in (\S+)\.", restored.output)[1]
    assert lab.guest("locked").snapshots("h1") == ["early"]
    lab.on("h1", f"virsh snapshot-create --redefine locked {folder}/snapshot-late.xml")
    lab.on("h1", "virsh snapshot-revert locked late")


def test_nothing_is_created_in_a_pool_that_is_not_mounted(make_lab):
    lab = make_lab(hosts=2)
    lab.job("adopt").succeeded()
    for host in lab.hosts:
        write_counter_image(lab.path(host, f"{IMAGES}/base.raw"))
    lab.on("h1", f"mkdir /var/lib/empty; mount --bind /var/lib/empty {lab.shared}")
    asked = {"vcpus": 1, "memory": "64MiB", "image": f"{IMAGES}/base.raw", "storage": "shared", "home": "h1"}
    lab.vars["quorate_instances"] = {"db": asked}
    assert "h1 does not have the shared pool" in lab.job("place").succeeded().output
    assert (lab.guest("db").running_on(), lab.files("h1", "/var/lib/empty")) == (["h2"], [])
    assert ("pool_unavailable", "h1") in lab.job("status").succeeded().findings
