"""Guests on a kernel NFS server, whose locks outlive their host."""

import re
from xml.etree import ElementTree

import pytest
from lab.harness import wait_until
from stock.harness import checks, storage
from stock.harness.checks import H1

WEB = {"vcpus": 1, "memory": "64MiB", "disk": "1G", "image": "counter.qcow2", "storage": "nfs"}


def place_web(lab, **others):
    """On h1, and with an address, so that it has a seed beside its root disk."""
    web = WEB | {"home": "h1", "address": "192.0.2.101", "network": lab.network}
    lab.vars["quorate_instances"] = {"web": web, **others}
    lab.play("place").succeeded()
    checks.runs_only_on(lab.guest("web"), "h1")
    return lab.guest("web")


def mentions_a_lock(output):
    """Task names are left out, since every run prints them."""
    lines = [line for line in output.splitlines() if not line.startswith(("TASK [", "PLAY ["))]
    return any(re.search(r"\block(s|ed)?\b", line) for line in lines)


def cut_the_power_and_evacuate(lab, guest):
    """The job says that it waits for a lock, and then starts the guest."""
    lab.on("h1", ["stat", "--file-system", storage.NFS])  # renews its lease, so the locks stay for all of 90 s
    lab.power_off("h1")
    evacuation = lab.start("evacuate", variables=H1)
    wait_until(lambda: mentions_a_lock(evacuation.output) or evacuation.process.poll() is not None, timeout=600)
    assert lab.on("h2", "virsh list --name --state-running").stdout.split() == [], evacuation.output
    assert mentions_a_lock(evacuation.wait().succeeded().output), evacuation.output
    checks.runs_only_on(guest, "h2")
    assert not lab.powered("h1")


@pytest.mark.parametrize("squash", ["no_root_squash", "root_squash"])
def test_a_guest_outlives_its_host(lab, squash):
    storage.nfs_pool(lab, squash)
    web = place_web(lab)
    assert len(lab.files("nas", storage.EXPORT)) == 3, "the image, the root disk and the seed"

    # Only a guest that has moved trips on the lock itself.
    checks.drain_moves_live(lab, web)
    checks.restore_moves_live(lab, web)

    cut_the_power_and_evacuate(lab, web)

    lab.power_on("h1")
    assert web.running_on() == ["h2"]
    checks.restore_moves_live(lab, web)

    process, count = web.qemu("h1", "pid"), web.wait_counting("h1")
    lab.vars["quorate_instances"]["web"]["disk"] = "2G"
    lab.play("place").succeeded()
    assert re.search(rf"Capacity:\s+{2 * 2**30}\n", lab.on("h1", "virsh domblkinfo web vda").stdout)
    assert web.qemu("h1", "pid") == process and web.wait_counting("h1") > count

    lab.vars["quorate_instances"]["web"]["state"] = "absent"
    lab.play("place", variables={"quorate_confirm": "web"}).succeeded()
    assert web.running_on() == web.defined_on() == []
    assert lab.files("nas", storage.EXPORT) == ["counter.qcow2"]
    checks.apparmor_denied_nothing(lab)


def test_under_root_squash_a_uefi_guest_is_made_of_roots_image_and_outlives_its_host(lab):
    def variables(host):
        return ElementTree.fromstring(lab.on(host, "virsh dumpxml efi").stdout).findtext("os/nvram")

    storage.nfs_pool(lab, "root_squash")
    storage.write_uefi_counter(lab, "h1", "/root/efi.qcow2")
    lab.on("h1", "chmod 600 /root/efi.qcow2")
    spec = {"firmware": "uefi", "cloud_init": {"timezone": "UTC"}}
    request = WEB | {"memory": "256MiB", "image": "/root/efi.qcow2", "home": "h1", "spec": spec}
    lab.vars["quorate_instances"] = {"efi": request}
    lab.play("place").succeeded()
    efi = lab.guest("efi")
    checks.runs_only_on(efi, "h1")
    path = variables("h1")
    assert path.startswith(f"{storage.NFS}/")
    assert len(lab.files("nas", storage.EXPORT)) == 4, "the pool's image, the root disk, the variables and the seed"

    # It has never moved, so the server has delegated its files to h1, and lets nobody else open them.
    cut_the_power_and_evacuate(lab, efi)
    assert variables("h2") == path

    lab.power_on("h1")
    checks.restore_moves_live(lab, efi)

    request["state"] = "absent"
    lab.play("place", variables={"quorate_confirm": "efi"}).succeeded()
    assert efi.defined_on() == [] and lab.files("nas", storage.EXPORT) == ["counter.qcow2"]
    checks.apparmor_denied_nothing(lab)


def test_on_nfs_3_a_dead_hosts_locks_stay_until_the_server_drops_them(lab):
    def is_locked(path):
        inode = lab.on("nas", ["stat", "-c", "%i", path.replace(storage.NFS, storage.EXPORT)]).stdout.strip()
        return bool(re.search(rf" WRITE .*:{inode} ", lab.on("nas", "cat /proc/locks").stdout))

    # QEMU's own locks are shared ones, which the server of Linux 6.1.176 does not report to an NFSv3 client that asks.
    storage.use_virtlockd(lab)
    storage.nfs_pool(lab, version="3")
    web, neighbour = place_web(lab, neighbour=WEB | {"home": "h2"}), lab.guest("neighbour")
    disk = web.disk("h1")

    lab.power_off("h1")
    refused = lab.play("evacuate", variables=H1 | {"quorate_step_timeout": 45}).failed()
    summary = refused.output.partition("Not done:")[2]
    assert "NFSv3" in summary and "sm-notify" in summary and mentions_a_lock(summary), refused.output
    assert "No valid host" not in refused.output, "h2 is blamed"
    assert is_locked(disk) and web.running_on() == [] and not lab.powered("h1")

    # The restart drops every lock, and the notice makes the living hosts claim theirs again.
    lab.on("nas", "systemctl restart nfs-server; sm-notify -f")
    lab.play("evacuate", variables=H1).succeeded()
    checks.runs_only_on(web, "h2")
    checks.runs_only_on(neighbour, "h2")
    assert is_locked(disk) and is_locked(neighbour.disk("h2"))
    checks.apparmor_denied_nothing(lab)


def test_a_host_that_has_not_mounted_the_pool_is_reported_and_gets_no_guest(lab):
    def unavailable():
        findings = lab.play("status").succeeded().artifact["findings"]
        return [finding["subject"] for finding in findings if finding["kind"] == "pool_unavailable"]

    storage.nfs_pool(lab)
    web = place_web(lab)
    assert unavailable() == []

    lab.on("h2", ["umount", storage.NFS])
    assert unavailable() == ["h2"]

    storage.write_counter(lab, "h2", storage.LOCAL_IMAGE)  # or the missing image would stop it
    lab.vars["quorate_instances"]["stray"] = WEB | {"image": storage.LOCAL_IMAGE, "hosts": "h2"}
    lab.play("place").failed("stray", "nfs")
    assert lab.guest("stray").defined_on() == lab.files("h2", storage.NFS) == []
    checks.runs_only_on(web, "h1")
    checks.apparmor_denied_nothing(lab)
