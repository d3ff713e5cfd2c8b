"""The lab itself: other tests prove nothing if its faults are not real."""

import subprocess
import sys
from pathlib import Path

from lab.harness import ovs, wait_until, write_counter_image
from lab.harness.ceph import Ceph

from support.checkout import ROOT

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
TPM = "<tpm model='tpm-tis'><backend type='emulator' version='2.0'/></tpm>"
OVS_NIC = "<interface type='bridge'><source bridge='ovs0'/><virtualport type='openvswitch'/></interface>"


def reaches(lab, host, peer):
    command = ["ping", "-c", "1", "-W", "1", peer]
    done = lab.controller(command, check=False) if host == "controller" else lab.on(host, command, check=False)
    return done.returncode == 0


def move(lab, guest, source, target, flags="--undefinesource"):
    lab.on(source, f"virsh migrate --live --persistent --unsafe {flags} {guest.name} qemu+ssh://{target}/system")
    assert guest.moved_live(source, target)


def start_on_disk(lab, name, host, disk, **options):
    """Starts the counting guest on another disk than its own, which is shareable and so never changes owner."""
    guest = lab.guest(name, host, start=False, **options)
    lab.on(host, f"virsh detach-disk {name} vda --config; virsh attach-device {name} /dev/stdin --config", stdin=disk)
    lab.on(host, ["virsh", "start", name])
    guest.wait_counting(host)
    return guest


def test_a_guest_moves_live_and_nothing_hides_a_second_copy(make_lab):
    lab = make_lab(hosts=2)
    guest = lab.guest("vm", "h1")
    move(lab, guest, "h1", "h2", flags="")
    assert (guest.running_on(), guest.defined_on()) == (["h2"], ["h1", "h2"])

    lab.on("h1", "virsh start vm")
    assert guest.running_on() == ["h1", "h2"]
    assert not guest.moved_live("h2", "h1")


def test_guests_run_as_their_own_users_and_keep_their_shared_disks(make_lab):
    lab = make_lab(hosts=2)
    lab.guest("sealed", "h1", devices=TPM)
    assert lab.on("h1", "ps -o user:20= -C qemu-system-x86_64,swtpm").stdout.split() == ["tss", "libvirt-qemu"]

    base, overlay = lab.shared / "vm.qcow2", lab.shared / "vm.overlay"
    lab.controller(["qemu-img", "convert", "-O", "qcow2", write_counter_image(lab.folder / "raw"), base])
    base.chmod(0o600)
    disk = f"<disk type='file'><driver type='qcow2'/><source file='{base}'/><target dev='vda'/></disk>"
    guest = start_on_disk(lab, "vm", "h1", disk)

    def there_and_back():
        for source, target in (("h1", "h2"), ("h2", "h1")):
            move(lab, guest, source, target)
            assert {path.stat().st_uid for path in (base, overlay) if path.exists()} == {qemu}

    qemu = int(lab.on("h1", "id -u libvirt-qemu").stdout)
    there_and_back()
    lab.on("h1", "virsh snapshot-create-as vm inner --no-metadata")
    lab.on("h1", "virsh checkpoint-create-as vm monday; virsh checkpoint-delete vm monday --metadata")
    there_and_back()
    lab.on("h1", f"virsh snapshot-create-as vm outer --disk-only --no-metadata --diskspec vda,file={overlay}")
    there_and_back()
    lab.power_off("h1")
    lab.power_on("h1")
    lab.on("h1", "virsh start vm")
    guest.wait_counting("h1")
    there_and_back()


def test_a_guest_on_ceph_and_open_vswitch_moves_live(make_lab):
    lab = make_lab(hosts=2)
    ceph = Ceph(lab)
    ceph.admin(f"rbd import {write_counter_image(lab.folder / 'raw')} vms/vm")
    lab.on("h2", "virsh vol-create-as ceph spare 1M")
    assert ceph.images() == ["spare", "vm"]

    disk = f"""<disk type='network'><driver type='raw'/><target dev='vda'/>
      <source protocol='rbd' name='vms/vm'><host name='{lab.controller_address}'/>
      <auth username='libvirt'><secret type='ceph' uuid='{ceph.secret}'/></auth></source></disk>"""
    for host in lab.hosts:
        ovs.add_bridge(lab, host, "ovs0")
    guest = start_on_disk(lab, "vm", "h1", disk, devices=OVS_NIC)
    move(lab, guest, "h1", "h2")
    assert [lab.on(host, "ovs-vsctl list-ports ovs0").stdout for host in lab.hosts] == ["", "vnet0\n"]

    lab.power_off("h1")
    lab.power_on("h1")
    ovs.add_bridge(lab, "h1", "ovs0")
    assert lab.on("h1", "virsh pool-list --name").stdout.split() == ["ceph"]
    move(lab, guest, "h2", "h1")


def test_cuts_and_power_cycles(make_lab):
    lab = make_lab(libvirt=False)
    lab.cut("h1", "controller", "h2")
    lab.on("h1", "touch /var/lib/kept /run/lost")
    boot = lab.on("h1", BOOT_ID).stdout
    lab.power_off("h1")
    assert not reaches(lab, "h3", "h1")

    lab.power_on("h1")
    lab.on("h1", "test -e /var/lib/kept; test ! -e /run/lost")
    lab.on("h2", "test ! -e /var/lib/kept")
    assert lab.on("h1", BOOT_ID).stdout != boot
    wait_until(lambda: reaches(lab, "h3", "h1"), "h3 to reach h1")
    assert not reaches(lab, "h2", "h1")
    assert not reaches(lab, "controller", "h1")

    lab.heal()
    lab.cut("h3")
    assert not reaches(lab, "h1", "h3")
    assert not reaches(lab, "controller", "h3")
    assert lab.controller("ssh h1 ssh h2 hostname").stdout == "h2\n"


def test_nothing_outlives_a_killed_test():
    script = (
        "from lab.harness import Lab; import time\n"
        "with Lab(hosts=1, libvirt=False) as lab: print(lab.folder, lab.prefix[2], flush=True); time.sleep(600)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True
    ) as test:
        folder, init = test.stdout.readline().split()
        remains = [Path(folder), Path("/proc", init)]
        there_at_first = all(path.exists() for path in remains)
        test.kill()
    assert there_at_first
    wait_until(lambda: not any(path.exists() for path in remains), "the lab to vanish")
