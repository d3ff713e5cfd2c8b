"""A running guest gains a disk, and goes from a file to NFS with root squashed and on to LVM, under AppArmor."""

from stock.harness import checks, storage


def test_a_guest_changes_its_disks_and_its_storage_while_it_runs(lab):
    def place(**changes):
        request.update(changes)
        lab.play("place", variables={"quorate_confirm": "web"}).succeeded()
        checks.runs_only_on(web, "h1")
        assert web.qemu("h1", "pid") == process
        return lab.on("h1", "virsh -q domblklist web").stdout.split()[1::2]

    storage.nfs_pool(lab, "root_squash")
    storage.local_group(lab)
    web = lab.guest("web")
    request = {"vcpus": 1, "memory": "64MiB", "disk": "1G", "image": "counter.qcow2", "home": "h1"}
    lab.vars["quorate_instances"] = {"web": request}
    request |= {"address": "192.0.2.101", "network": lab.network}
    lab.play("place").succeeded()
    process = web.qemu("h1", "pid")

    disks = place(storage="nfs", disk="2G", spec={"disks": ["1G"]})
    assert [disk.startswith(storage.NFS) for disk in disks] == [True] * 3
    assert lab.files("h1", "/var/lib/libvirt/images") == []
    assert lab.play("status").succeeded().findings == set()

    lab.vars["quorate_libvirt"] = {"local_pool": "vg"}
    root, seed, further = place(storage="local")
    assert root.startswith("/dev/vg/") and further.startswith("/dev/vg/") and seed.startswith("/var/lib/libvirt/")
    assert lab.files("nas", storage.EXPORT) == ["counter.qcow2"]

    lab.on("h1", "virsh destroy web; virsh start web")
    web.wait_counting("h1")
    checks.apparmor_denied_nothing(lab)
