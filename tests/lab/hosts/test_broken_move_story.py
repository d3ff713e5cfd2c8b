"""A live migration that copies a disk is cut short: first its run is killed, then its target loses power."""

import os
import signal

from lab.harness import wait_until

IMAGES = "/var/lib/libvirt/images"


def test_the_guest_runs_once_and_keeps_its_disk(make_lab):
    lab = make_lab(hosts=2)
    guest = lab.guest("vm", "h1", shared=False, start=False).start_slow_to_move("h1")
    data = lab.path("h1", guest.disk).read_bytes()
    lab.play("adopt").succeeded()

    def migrate(target):
        return lab.start("migrate", variables={"quorate_target": "vm", "quorate_destination": target})

    def copying(source, target):
        """The id of the QEMU that the disk is being copied to."""
        mirror = lab.on(source, "virsh blockjob vm vda --raw", check=False).stdout
        return "type=" in mirror and lab.on(target, "virsh domid vm", check=False).stdout.strip()

    def is_whole_on(host, other):
        guest.wait_counting(host)
        assert guest.running_on() == guest.defined_on() == [host]
        assert lab.path(host, guest.disk).read_bytes() == data and lab.files(other, IMAGES) == []

    run = migrate("h2")
    first = wait_until(lambda: copying("h1", "h2"), "the migration", interval=0.5)
    os.killpg(run.process.pid, signal.SIGKILL)
    lab.on("h1", "kill -9 $(lslocks --noheadings --raw -o PID,PATH | awk '/step.lock/ {print $1}')")
    assert copying("h1", "h2") == first  # libvirt goes on, with nobody watching

    run = migrate("h2")
    wait_until(lambda: copying("h1", "h2") not in (first, False, ""), "a second migration", interval=0.5)
    guest.speed_up("h1")
    run.wait().succeeded()
    assert guest.moved_live("h1", "h2")
    is_whole_on("h2", "h1")

    guest.slow_down("h2")
    run = migrate("h1")
    wait_until(lambda: copying("h2", "h1"), "the migration back", interval=0.5)
    lab.power_off("h1")
    run.wait().failed("vm: ")
    guest.wait_counting("h2")

    lab.power_on("h1")
    guest.speed_up("h2")
    migrate("h1").wait().succeeded()
    assert guest.moved_live("h2", "h1")
    is_whole_on("h1", "h2")
