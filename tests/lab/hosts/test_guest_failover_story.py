"""The manual's way from a guest on a local disk to one that outlives its host."""

import os
import signal

from lab.harness import wait_until

IMAGES = "/var/lib/libvirt/images"
NIC = "<interface type='bridge'><source bridge='br0'/><mac address='52:54:00:12:34:56'/></interface>"


def test_adopt_export_move_and_outlive_the_host(make_lab):
    lab = make_lab(hosts=2)
    for host in lab.hosts:
        lab.host_vars[host]["quorate_libvirt"]["shutdown_timeout"] = 0
    mail = lab.guest("mail", "h1", shared=False, devices=NIC, start=False)
    lab.on("h1", f"head -c 6M /dev/urandom >>{mail.disk}; virsh autostart mail; virsh start mail")
    lab.job("adopt").succeeded()

    variables = lab.folder / "group_vars/quorate_hosts/guests.yml"
    lab.job("export", destination=str(variables)).succeeded()
    before = lab.on("h1", "virsh dumpxml mail").stdout
    assert "52:54:00:12:34:56" in variables.read_text() and len(variables.read_text().splitlines()) < 12
    assert not lab.job("place").succeeded().artifact["changed"] and lab.on("h1", "virsh dumpxml mail").stdout == before

    process = lab.on("h1", "virsh domid mail").stdout
    variables.write_text(variables.read_text().replace("storage: local", "storage: shared"))
    run = lab.start("place", variables={"quorate_confirm": "mail", "quorate_bandwidth": 1})
    wait_until(lambda: "<mirror" in lab.on("h1", "virsh dumpxml mail").stdout, "the mirror")
    os.killpg(run.process.pid, signal.SIGKILL)
    run.wait()
    moved = lab.job("place", confirm="mail").succeeded()
    assert "move_disks of mail is now undone" in moved.output and "on_failure: restart" in moved.output
    assert lab.on("h1", "virsh domid mail; virsh list --autostart --name").stdout.split() == process.split()
    assert lab.files("h1", IMAGES) == [] and len(list(lab.shared.iterdir())) == 1

    lab.power_off("h1")
    lab.job("evacuate", target="h1").succeeded()
    mail.wait_counting("h2")

    process = lab.on("h2", "virsh domid mail").stdout
    lab.job("reboot", target="mail").succeeded()
    assert lab.on("h2", "virsh domid mail").stdout not in (process, "-\n\n")
    lab.job("stop", target="mail").succeeded()
    assert mail.running_on() == []
