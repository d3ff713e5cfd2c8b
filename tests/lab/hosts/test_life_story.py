"""A real Linux guest and a UEFI guest, from their creation to their deletion."""

import hashlib
import sys

from lab.harness import LinuxGuest, wait_until, write_counter_image, write_linux_image

IMAGES = "/var/lib/libvirt/images"
NVRAM = "/var/lib/libvirt/qemu/nvram"


def test_create_move_resize_rebuild_and_delete(make_lab):
    lab = make_lab(hosts=2)
    write_linux_image(lab.shared / "linux-1.img", "1")
    write_linux_image(served := lab.folder / "linux-2.img", "2")
    lab.spawn([sys.executable, "-m", "http.server", "-b", lab.controller_address, "-d", lab.folder, "80"])
    web = {"vcpus": 1, "memory_mb": 192, "disk_gb": 1, "image": "linux-1.img", "network": lab.network, "home": "h1"}
    web["spec"] = {"max_vcpus": 2, "max_memory_mb": 256}
    efi = {"vcpus": 1, "memory_mb": 128, "image": write_counter_image(lab.shared / "counter.img"), "hosts": "h1"}
    efi["spec"] = {"firmware": "uefi"}
    lab.vars["quorate_instances"] = {"web": web, "efi": efi}
    lab.vars["quorate_address_pools"] = [{"network": lab.network, "range": "192.0.2.80-192.0.2.89"}]
    linux = LinuxGuest(lab, "192.0.2.80")

    def place(**variables):
        return lab.play("place", variables=variables)

    def place_twice(**variables):
        assert place(**variables).succeeded().artifact["changed"]
        after = linux.ask()
        assert not place(**variables).succeeded().artifact["changed"]
        assert linux.ask() == after
        return after

    place().succeeded()
    assert lab.files("h1", NVRAM) == ["efi_VARS.fd"]
    lab.on("h1", "virsh suspend efi")  # its firmware would keep a core busy
    born = linux.write("kept")
    assert (born["name"], born["release"], born["word"]) == ("web", "1", "kept")

    lab.play("migrate", variables={"quorate_target": "web"}).succeeded()
    assert linux.ask() == born
    assert lab.guest("web").running_on() == lab.guest("web").defined_on() == ["h2"]
    assert [name[:3] for name in lab.files("h1", IMAGES)] == ["efi"]

    web.update(vcpus=2, memory_mb=256, disk_gb=2)
    grown = place_twice()
    assert grown == born | {"vcpus": 2, "memory_mb": born["memory_mb"] + 64, "disk_gb": 2}

    web.update(disk_gb=12, spec=web["spec"] | {"disks": ["10GiB"], "nics": ["br0", "br0"]})
    place().succeeded()
    wait_until(lambda: linux.ask() == grown | {"further_gb": "10", "nics": "2"}, "the disk and the NIC", timeout=20)

    web.update(disk_gb=2, spec=web["spec"] | {"disks": []})
    assert "detach and delete vdc" in place(quorate_confirm="web").succeeded().output
    grown |= {"nics": "2"}
    assert linux.ask() == grown and len(lab.files("h2", IMAGES)) == 2

    web.update(memory_mb=320, spec={})
    efi["state"] = "absent"
    place().failed("web: ", "efi: ", "quorate_confirm")
    assert linux.ask() == grown and lab.guest("efi").defined_on() == ["h1"]
    restarted = place_twice(quorate_confirm="web, efi")
    assert restarted["boot"] != grown["boot"] and restarted["memory_mb"] > grown["memory_mb"]
    assert restarted["word"] == "kept"
    assert lab.guest("efi").defined_on() == lab.files("h1", NVRAM) == lab.files("h1", IMAGES) == []

    web.update(image=f"http://{lab.controller_address}/linux-2.img", image_checksum="0" * 64)
    old_files, digits = lab.files("h2", IMAGES), hashlib.sha256(served.read_bytes()).hexdigest()
    place(quorate_confirm="web").failed(f"its checksum is {digits}", "nothing changed")
    assert (linux.ask(), lab.files("h2", IMAGES)) == (restarted, old_files)
    web["image_checksum"] = f"sha256:{digits}"
    rebuilt = place_twice(quorate_confirm="web")
    assert (rebuilt["release"], rebuilt["word"], rebuilt["disk_gb"], rebuilt["vcpus"]) == ("2", "", 2, 2)
    assert len(lab.files("h2", IMAGES)) == 3 and not set(old_files) & set(lab.files("h2", IMAGES))
