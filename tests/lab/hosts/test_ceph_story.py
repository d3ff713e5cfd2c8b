"""Guests on Ceph, with nothing in the inventory about it: from their creation to their deletion."""

import json

from lab.harness import write_counter_image
from lab.harness.ceph import Ceph

GIB = 2**30


def test_the_life_of_guests_on_ceph(make_lab):
    lab = make_lab(hosts=2)
    ceph = Ceph(lab)
    for host in lab.hosts:
        lab.host_vars[host]["quorate_libvirt"] = {"shutdown_timeout": 0}
        write_counter_image(lab.path(host, "/var/lib/libvirt/images/counter.img"))
    ceph.admin(f"rbd import {write_counter_image(lab.folder / 'base.img')} vms/base")

    def images_of(name):
        return [image for image in ceph.images() if image.startswith(f"{name}-")]

    def size_of(name):
        return json.loads(ceph.admin(f"rbd info --format json vms/{images_of(name)[0]}"))["size"] / GIB

    web, db = lab.guest("web"), lab.guest("db")
    small = {"vcpus": 1, "memory": "64MiB", "disk": "1GiB", "storage": "ceph", "home": "h1"}
    counting = {"virt_install_args": ["--serial", f"file,path={web.count_file}"], "cloud_init": {"password": "hush"}}
    asked = lab.vars["quorate_instances"] = {
        "web": small | {"image": "counter.img", "spec": counting},
        "db": small | {"image": "base", "state": "stopped"},
    }
    placed = lab.job("place", "-v").succeeded()
    web.wait_counting("h1")
    key = lab.on("h1", f"virsh secret-get-value {ceph.secret}").stdout.strip()
    assert key not in placed.output and (len(images_of("web")), len(images_of("db"))) == (2, 1)
    assert ceph.admin(f"rbd export vms/{images_of('db')[0]} - | head -c 1M | cmp - {lab.folder}/base.img") == ""

    asked["web"]["disk"], asked["db"]["disk"] = "2GiB", "3GiB"
    lab.job("place").succeeded()
    assert (size_of("web"), size_of("db")) == (2, 3)
    assert f"Capacity:       {2 * GIB}" in lab.on("h1", "virsh domblkinfo web vda").stdout

    process = lab.on("h1", "virsh domid web").stdout
    for storage, images in (("local", 1), ("ceph", 4)):
        asked["web"]["storage"] = asked["db"]["storage"] = storage
        lab.job("place", confirm="db,web").succeeded()
        assert len(ceph.images()) == images == 5 - len(lab.files("h1", "/var/lib/libvirt/images"))
    assert lab.on("h1", "virsh domid web").stdout == process and (size_of("db"), len(images_of("web"))) == (3, 2)
    assert ceph.admin(f"rbd export vms/{images_of('db')[0]} - | head -c 1M | cmp - {lab.folder}/base.img") == ""

    lab.job("drain", target="h1").succeeded()
    assert web.moved_live("h1", "h2") and db.defined_on() == ["h2"]
    lab.job("restore", target="h1").succeeded()
    assert web.moved_live("h2", "h1") and db.defined_on() == ["h1"]
    lab.power_off("h1")
    lab.job("evacuate", target="h1").succeeded()
    web.wait_counting("h2")

    # With a private secret and no keyring, libvirt still makes images, but qemu-img can write none.
    secret = f"<secret private='yes'><uuid>{ceph.secret}</uuid><usage type='ceph'><name>client.libvirt</name></usage>"
    lab.on("h2", "virsh secret-define /dev/stdin", stdin=f"{secret}</secret>")
    old_root = images_of("db")
    asked["db"]["image"], asked["new"] = "counter.img", small | {"image": "counter.img"}
    lab.job("place", "--check", confirm="db").failed("cannot write images to pool ceph", "cannot be rebuilt", "private")

    keyring = ceph.admin("ceph auth get client.libvirt")
    lab.on("h2", "mkdir -p /etc/ceph; cat >/etc/ceph/ceph.client.libvirt.keyring", stdin=keyring)
    del asked["new"]
    asked["web"]["state"] = "absent"
    lab.job("place", confirm="db,web").succeeded()
    assert ceph.images() == ["base", *images_of("db")] and len(images_of("db")) == 1
    assert images_of("db") != old_root and size_of("db") == 3
