"""The lab itself: other tests prove nothing if its faults are not real."""

import subprocess
import sys
from pathlib import Path

from lab.harness import wait_until

from support.checkout import ROOT

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def reaches(lab, host, peer):
    command = ["ping", "-c", "1", "-W", "1", peer]
    done = lab.controller(command, check=False) if host == "controller" else lab.on(host, command, check=False)
    return done.returncode == 0


def test_a_guest_moves_live_and_nothing_hides_a_second_copy(make_lab):
    lab = make_lab(hosts=2)
    guest = lab.guest("vm", "h1")
    lab.on("h1", "virsh migrate --live --persistent --unsafe vm qemu+ssh://h2/system")
    assert guest.moved_live("h1", "h2")
    assert (guest.running_on(), guest.defined_on()) == (["h2"], ["h1", "h2"])

    lab.on("h1", "virsh start vm")
    assert guest.running_on() == ["h1", "h2"]
    assert not guest.moved_live("h2", "h1")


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
