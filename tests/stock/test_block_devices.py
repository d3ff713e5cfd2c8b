"""Guests on logical volumes and on multipath devices."""

from stock.harness import checks, storage
from stock.harness.checks import H1

MIB = 2**20


def test_a_local_volume_shows_no_old_data_and_moves_live(lab):
    def holds_only_the_image(host, mib):
        """The volume has this size, and is all zeros behind the image's one MiB."""
        disk = guest.disk(host)
        assert disk.startswith("/dev/vg/")
        assert int(lab.on(host, ["blockdev", "--getsize64", disk]).stdout) == mib * MIB
        lab.on(host, ["cmp", "-i", MIB, "-n", (mib - 1) * MIB, disk, "/dev/zero"])

    storage.local_group(lab)
    # Old data at the start, in the middle and at the end of each GiB that the guest will get.
    lab.on_hosts(
        """lvcreate -qy -n former -L 2G vg
        for mib in 0 512 1020 1024 1536 2044; do
          yes secret | dd of=/dev/vg/former bs=1M seek=$mib count=4 iflag=fullblock conv=fsync status=none
        done
        lvremove -qy vg/former"""
    )
    storage.write_counter(lab, "h1", storage.LOCAL_IMAGE)
    guest = lab.guest("lv")
    request = {"vcpus": 1, "memory": "64MiB", "disk": "1G", "image": storage.LOCAL_IMAGE, "home": "h1"}
    lab.vars["quorate_libvirt"] = {"local_pool": "vg"}
    lab.vars["quorate_instances"] = {"lv": request}
    lab.play("place").succeeded()
    checks.runs_only_on(guest, "h1")
    holds_only_the_image("h1", 1024)

    checks.drain_moves_live(lab, guest)
    holds_only_the_image("h2", 1024)
    assert lab.on("h1", "lvs --noheadings vg").stdout == ""

    request["disk"] = "2G"
    lab.play("place").succeeded()
    checks.runs_only_on(guest, "h2")
    holds_only_the_image("h2", 2048)
    checks.apparmor_denied_nothing(lab)


def test_a_shared_volume_is_activated_where_the_guest_goes(lab):
    def deactivate(host):
        """As a reboot would."""
        lab.on(host, "lvchange -an san/db; [[ ! -e /dev/san/db ]]")

    storage.shared_group(lab, "san")
    lab.on("h1", "lvcreate -qy -n db -L 64M san")
    storage.write_counter(lab, "h1", "/dev/san/db")
    guest = lab.guest("db").create("h1", "/dev/san/db")
    lab.vars["quorate_libvirt"] = {"pools": {"san": "/dev/san"}}
    lab.play("adopt").succeeded()

    deactivate("h2")
    checks.drain_moves_live(lab, guest)
    deactivate("h1")
    checks.restore_moves_live(lab, guest)

    deactivate("h2")
    lab.power_off("h1")
    lab.play("evacuate", variables=H1).succeeded()
    checks.runs_only_on(guest, "h2")
    checks.apparmor_denied_nothing(lab)


def test_a_multipath_device_is_followed_by_its_wwid(lab):
    def open_devices(host):
        return sorted(lab.on(host, "udevadm settle; dmsetup info -c --noheadings -o name -S 'open > 0'").stdout.split())

    def adopt_guest(name, device):
        storage.write_counter(lab, "h1", device)
        guest = lab.guest(name).create("h1", device)
        lab.play("adopt").succeeded()
        return guest

    # Each of h1's names stands for another disk on h2. The third disk is blank.
    for host, names in {"h1": ("mpatha", "mpathb", "mpathc"), "h2": ("mpathb", "mpathc", "mpatha")}.items():
        for lun, name in enumerate(names):
            storage.multipath_device(lab, host, name, lun)
    lab.vars["quorate_libvirt"] = {"pools": {"san": "/dev/mapper"}}
    db = adopt_guest("db", "/dev/mapper/mpatha")

    checks.drain_moves_live(lab, db)
    assert open_devices("h2") == ["mpathb"]

    lab.on("h2", "virsh destroy db; virsh start db")  # its stored definition must be right too
    db.wait_counting("h2")
    assert open_devices("h2") == ["mpathb"]

    checks.restore_moves_live(lab, db)
    assert open_devices("h1") == ["mpatha"]

    # This one never moves, so the dead host's definition still has the dead host's name for the disk.
    mail = adopt_guest("mail", "/dev/mapper/mpathb")
    lab.power_off("h1")
    lab.play("evacuate", variables=H1).succeeded()
    for guest, name in ((db, "mpathb"), (mail, "mpathc")):
        checks.runs_only_on(guest, "h2")
        lab.on("h2", ["test", guest.disk("h2"), "-ef", f"/dev/mapper/{name}"])
    assert open_devices("h2") == ["mpathb", "mpathc"]
    checks.apparmor_denied_nothing(lab)
