"""Hosts with no BMC, fenced by SBD as the manual sets it up. SBD may run only here, under a kernel of its own."""

import json
import time

from lab.harness import wait_until
from stock.harness import checks, storage
from stock.harness.checks import H1

from support.checkout import ROOT

DISK = storage.SHARED_DISKS[1]
WATCHDOG, MSGWAIT = 16, 32  # the second is above the agent's power_timeout, which so cuts the agent's own wait short
SET_UP = ROOT / "docs/examples/sbd.yml"


def start_daemon(lab, host):
    lab.on(host, "echo softdog >/etc/modules-load.d/watchdog.conf; modprobe softdog")
    lab.play(SET_UP, variables={"sbd_hosts": host, "sbd_devices": DISK, "sbd_watchdog": "/dev/watchdog1"}).succeeded()


def slot(lab, host):
    return next(row.split()[2] for row in lab.on("h2", ["sbd", "-d", DISK, "list"]).stdout.splitlines() if host in row)


def boots(lab, host):
    return lab.console(host).count("Kernel command line")


def test_a_host_with_no_bmc_is_fenced_and_its_guest_restarts(lab):
    options = {"devices": DISK, "plug": "{{ inventory_hostname }}"}
    lab.vars["quorate_fence"] = {"agent": "fence_sbd", "options": options, "via": "peer"}
    lab.vars["quorate_libvirt"] = {"pools": {"san": "/dev/san"}}
    storage.shared_group(lab, "san")
    lab.on("h1", f"lvcreate -qy -n db -L 64M san; sbd -d {DISK} -1 {WATCHDOG} -4 {MSGWAIT} create")
    storage.write_counter(lab, "h1", "/dev/san/db")
    guest = lab.guest("db").create("h1", "/dev/san/db")
    lab.play("adopt").succeeded()

    lab.on("h1", ["sbd", "-d", DISK, "allocate", "h1"])
    found = lab.play("verify").failed("no sbd watches a disk there", 'SBD has no slot for "h2"')
    assert found.findings == {("fence_unwatched", "h1"), ("fence_failed", "h2")}, found.output
    lab.play("restore", variables=H1).failed("No sbd is seen to run on h1")

    start_daemon(lab, "h1")
    start_daemon(lab, "h2")
    assert "SBD rests on time" in lab.play("verify").succeeded().output

    # Cut off, it runs on with its guest, and reads the message.
    lab.controller("ip link set h1 nomaster")
    healed = lab.play("heal").succeeded()
    assert f"h1 is fenced by fence_sbd on h2: its watchdog has had {MSGWAIT} s" in healed.output
    assert "power is off" not in healed.output and not lab.powered("h1")
    checks.runs_only_on(guest, "h2")

    lab.controller("ip link set h1 master br0")
    lab.play("restore", variables=H1).failed("SBD cannot switch a host on")
    assert slot(lab, "h1") == "off"
    lab.power_on("h1")
    assert slot(lab, "h1") == "clear" and guest.running_on() == ["h2"]
    checks.restore_moves_live(lab, guest)

    # Hung, it reads nothing. An earlier try has left the message, so the agent says "Already OFF" at once.
    before = boots(lab, "h1")
    play = lab.story / "off.yml"
    task = {"quorate.cluster.fence": {"agent": "fence_sbd", "options": {**options, "plug": "h1"}}}
    leave_message = {"ansible.builtin.shell": f"timeout 3 sbd -d {DISK} message h1 off; test $? = 124"}
    hang = {"ansible.builtin.shell": "kill -STOP $(pgrep -x sbd)", "delegate_to": "h1"}
    play.write_text(json.dumps([{"hosts": "h2", "gather_facts": False, "tasks": [hang, leave_message, task]}]))
    run = lab.start(play)
    wait_until(lambda: slot(lab, "h1") == "off", "the message", timeout=300)
    written = time.monotonic()
    run.wait().succeeded()
    assert time.monotonic() - written > MSGWAIT
    assert boots(lab, "h1") == before + 1 and "softdog: Initiating system reboot" in lab.console("h1")
