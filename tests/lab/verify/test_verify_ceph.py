"""`verify` on Ceph: one host has the key for QEMU's driver, and the other a private secret."""

from lab.harness.ceph import Ceph


def test_an_image_of_one_host_is_opened_on_the_other(make_lab):
    lab = make_lab(hosts=2)
    ceph = Ceph(lab)
    secret = f"<secret private='yes'><uuid>{ceph.secret}</uuid><usage type='ceph'><name>client.libvirt</name></usage>"
    lab.on("h2", "virsh secret-define /dev/stdin", stdin=f"{secret}</secret>")
    lab.on("h1", "virsh vol-create-as ceph .quorate-verify-killed 1M; virsh vol-create-as ceph disk 1M")

    def listed():
        return [lab.on(host, "virsh -q vol-list ceph").stdout.count("quorate-verify") for host in lab.hosts]

    assert "Pool ceph: what one host writes" in lab.job("verify").succeeded().output
    assert ceph.images() == ["disk"] and listed() == [0, 0]

    ceph.admin("ceph osd pool create other 1; rbd pool init other")
    ceph.admin("ceph auth caps client.libvirt mon 'profile rbd' osd 'profile rbd'")
    redefine = "virsh pool-dumpxml ceph | sed s/vms/other/ >/run/pool.xml; virsh pool-destroy ceph"
    lab.on("h2", f"{redefine}; virsh pool-undefine ceph; virsh pool-create /run/pool.xml")
    assert lab.job("verify").failed().findings == {("pool_not_shared", "h1"), ("pool_not_shared", "h2")}
    assert ceph.images() == ["disk"] and ceph.admin("rbd ls other") == "" and listed() == [0, 0]
