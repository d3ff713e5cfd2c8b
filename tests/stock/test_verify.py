"""`verify` on the kernel's NFS with root squashed, on shared LVM and a LUN, and with Debian's libvirt-guests."""

from stock.harness import storage


def test_real_storage_passes_and_each_fault_is_found(lab):
    storage.nfs_pool(lab, "root_squash")
    storage.shared_group(lab, "san")
    lab.on("h1", "lvcreate -qy -n db -L 64M san")
    for host, name in (("h1", "mpatha"), ("h2", "mpathb")):
        storage.multipath_device(lab, host, name, 0)
    for name, device in (("db", "/dev/san/db"), ("mail", "/dev/mapper/mpatha")):
        storage.write_counter(lab, "h1", device)
        lab.guest(name).create("h1", device)
    lab.vars["quorate_libvirt"] = {"pools": {"san": "/dev/san", "luns": "/dev/mapper"}}
    lab.on("h1", "systemctl enable libvirt-guests")
    lab.on("h2", "echo ON_BOOT=start >>/etc/default/libvirt-guests")
    sound = lab.play("verify").succeeded()
    assert all(f"Pool {name}: " in sound.output for name in ("nfs", "san", "luns")), sound.output
    assert lab.files("nas", storage.EXPORT) == ["counter.qcow2"]

    lab.on("nas", f"chown root: {storage.EXPORT}")
    lab.on("h2", "dmsetup remove mpathb; systemctl enable libvirt-guests")
    lab.on("h2", f"""echo 'devices {{ filter = ["r|{storage.SHARED_DISKS[0]}|"] }}' >/etc/lvm/lvmlocal.conf""")
    found = lab.play("verify").failed(
        "In the pool luns, h2 does not see a device", "h2 does not have the shared pool san"
    )
    assert found.findings == {
        ("libvirt_guests_starts", "h2"),
        ("pool_denied", "h1"),
        ("pool_denied", "h2"),
        ("pool_not_shared", "h2"),
        ("pool_unavailable", "h2"),
    }, found.output
    assert lab.files("nas", storage.EXPORT) == ["counter.qcow2"]
