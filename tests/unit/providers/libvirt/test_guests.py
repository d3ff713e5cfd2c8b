"""What is read from a guest's definition: where its disks lie, what it needs, and what is kept of it."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import resizing, template
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.mobility import Mobility
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.files import Folder
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.lvm import Volume
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.mounts import read_mounts
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.pools import Pools, read_pool
from support.checkout import ROOT

UUID = "9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44"
MOUNTS = r"""/dev/sda1 / ext4 rw 0 0
filer:/export/vms /mnt/my\040vms nfs4 rw 0 0
filer:/export/images /srv/images nfs4 rw 0 0
/dev/sdb1 /srv/images/scratch xfs rw 0 0
"""
POOLS = (
    "<pool type='dir'><name>images</name><target><path>/srv/images</path></target></pool>",
    "<pool type='rbd'><name>ceph</name><source><name>vms</name></source></pool>",
    "<pool type='logical'><name>default</name><target><path>/dev/vg</path></target></pool>",
)


def pools(**declared):
    return Pools(declared, [read_pool(text, active=True) for text in POOLS], read_mounts(MOUNTS))


def guest(devices="", rest=""):
    return Definition(f"""<domain type='kvm'><name>web</name><uuid>{UUID}</uuid>
        <memory unit='KiB'>1048576</memory><vcpu>2</vcpu><os><type arch='x86_64' machine='pc-q35-7.2'>hvm</type></os>
        {rest}<devices>{devices}<memballoon model='virtio'/></devices></domain>""")


def disk(source, kind="file", device="disk", driver="raw"):
    return (
        f"<disk type='{kind}' device='{device}'><driver type='{driver}'/><source {source}/><target dev='vda'/></disk>"
    )


def mobility(devices="", rest="", volumes=None):
    return Mobility(guest(devices, rest), pools(san="/dev/san"), volumes or {})


def qcow2_header(capacity, backing=b""):
    header = struct.pack(">4sIQIIQ", b"QFI\xfb", 3, 200 if backing else 0, len(backing), 16, capacity)
    return header.ljust(200, b"\0") + backing


@pytest.mark.parametrize(
    ("devices", "storage"),
    [
        (disk("file='/var/lib/libvirt/images/a'"), "local"),
        (disk("file='/srv/images/a'"), "images"),
        (disk("file='/srv/images-2/a'"), "local"),
        (disk("file='/srv/images/scratch/a'"), "local"),
        (disk("file='/srv/images/../a'"), "local"),
        (disk("file='/mnt/my vms/a'"), "filer-export-vms"),
        (disk("pool='images' volume='a'", "volume"), "images"),
        (disk("pool='default' volume='a'", "volume"), "local"),
        (disk("dev='/dev/san/a'", "block"), "san"),
        (disk("protocol='rbd' name='vms/a'", "network"), "ceph"),
        (disk("protocol='rbd' name='other/a'", "network"), "rbd-other"),
        (disk("file='/srv/images/a'") + disk("file='/data/b'"), "local"),
        (
            disk("file='/srv/images/a'") + disk("file='/data/b.iso'", device="cdrom") + disk("", device="cdrom"),
            "images",
        ),
    ],
)
def test_a_guest_is_shared_only_if_all_that_it_writes_is(devices, storage):
    assert mobility(devices).storage == storage


def test_a_link_counts_for_where_it_leads(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "into").symlink_to(tmp_path / "shared")
    (tmp_path / "shared" / "out").symlink_to(tmp_path / "local.img")
    found = pools(nfs=str(tmp_path / "shared"))
    assert found.sharing(str(tmp_path / "into" / "a")).name == "nfs"
    assert found.sharing(str(tmp_path / "shared" / "out")) is None


def test_new_local_disks_never_go_to_a_shared_pool():
    assert pools().local_folder(None) == "/dev/vg"
    assert pools(san="/dev/vg").local_folder(None) == "/var/lib/libvirt/images"
    with pytest.raises(QuorateError, match="local_pool: images is no local"):
        pools().local_folder("images")


def test_needs():
    devices = (
        disk("file='/srv/images/a'")
        + disk("file='/isos/b.iso'", device="cdrom")
        + disk("dev='/dev/mapper/vg-c'", "block")
        + "<interface type='network'><source network='lan' bridge='virbr1'/></interface>"
        + "<interface type='bridge'><source bridge='br0'/></interface>"
        + "<interface type='direct'><source dev='eno1'/></interface>"
        + "<tpm><backend type='emulator'><encryption secret='s-1'/></backend></tpm>"
    )
    assert mobility(devices, volumes={"/dev/mapper/vg-c": Volume("vg", "c")}).needs("x86_64") == [
        *("bridge:br0", "hypervisor:kvm", "interface:eno1", "machine:pc-q35-7.2", "network:lan", "path:/isos/b.iso"),
        *("pool:images at /srv/images", "program:swtpm", "secret:s-1", "volume_group:vg"),
    ]


@pytest.mark.parametrize(
    ("devices", "words"),
    [
        ("<interface type='hostdev'/>", "network card"),
        ("<tpm><backend type='passthrough'/></tpm>", "own TPM"),
        (disk("dev='/dev/sdb'", "block"), "no file and no logical volume"),
        (disk("file='/nowhere/a.vmdk'", driver="vmdk"), "neither raw nor qcow2"),
        (disk("file='/nowhere/a'"), "cannot be read"),
    ],
)
def test_what_cannot_travel_pins_a_guest(devices, words):
    assert words in mobility(devices).immovable()


def test_a_raw_disk_that_poses_as_an_overlay_is_not_believed(tmp_path):
    (tmp_path / "a").write_bytes(qcow2_header(2**40, b"/etc/shadow"))
    for driver, capacity in (("raw", 211), ("qcow2", 2**40)):
        (load,) = mobility(disk(f"file='{tmp_path}/a'", driver=driver)).disks_to_copy()
        assert load["capacity"] == capacity


def test_a_shared_overlay_is_tied_to_its_local_base(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/a").write_bytes(qcow2_header(2**30, b"../base"))
    definition = guest(disk(f"file='{tmp_path}/shared/a'", driver="qcow2"))
    tied, free = (Mobility(definition, pools(nfs=folder), {}) for folder in (f"{tmp_path}/shared", str(tmp_path)))
    assert tied.storage == "local" and "local backing file" in tied.immovable()
    assert (free.storage, free.immovable()) == ("nfs", None)


@pytest.mark.parametrize(("adapter", "shared"), [("fc_host", True), ("scsi_host", False)])
def test_a_scsi_pool_is_shared_only_over_fibre_channel(adapter, shared):
    text = f"<pool type='scsi'><name>luns</name><source><adapter type='{adapter}'/></source></pool>"
    assert read_pool(text, active=True).shared == shared


@given(st.text(st.characters(exclude_categories=("C", "Z")), min_size=1), st.text())
def test_text_stays_text(name, remark):
    definition = guest()
    template.identify(definition, name, UUID)
    template.add_disk(definition, template.disk_element(Folder("/x", False, 1), f"/x/{name}", "raw"))
    template.add_nic(definition, {"bridge": name})
    definition.update_metadata({"mark": {remark: remark}})
    again = Definition(str(definition))
    assert (again.name, again.metadata["mark"]) == (name, {remark: remark})
    assert [source.attrib for source in again.devices("*/source")] == [{"file": f"/x/{name}"}, {"bridge": name}]


def test_the_kept_definition_is_the_same_under_any_mark():
    definition = guest()
    unmarked = str(definition.kept())
    definition.update_metadata({"mark": {"token": 1}})
    assert str(definition.kept()) == unmarked
    definition.update_metadata({"made": ["/a"]})
    assert definition.kept().metadata == {"made": ["/a"], "uuid": UUID}


def test_a_screen_that_had_a_password_comes_back_locked():
    kept = guest("<graphics type='spice'/><graphics type='vnc'/>").kept()
    kept.withhold_passwords([1])
    passwords = []
    for definition in (Definition(str(kept)), Definition(str(kept))):
        definition.relock_screens()
        assert definition.locked_screens == [1]
        passwords.append(definition.devices("graphics")[1].get("passwd"))
    assert passwords[0] != passwords[1]


def test_the_first_format_of_the_metadata_is_read_but_not_by_a_clone_nor_a_newer_one():
    text = (ROOT / "tests/formats/libvirt-metadata-1.xml").read_text()
    metadata = Definition(text).metadata
    assert (metadata["mark"]["name"], metadata["made"], metadata["balloon_mb"]) == (
        "web",
        ["/srv/images/web-7223c54d.qcow2"],
        192,
    )
    assert Definition(text.replace("<uuid>9", "<uuid>8")).metadata == {}
    with pytest.raises(QuorateError, match="newer release"):
        Definition(text.replace('"version": 1', '"version": 2')).metadata_text({})


def test_a_resize_keeps_the_room_to_grow_and_drops_a_topology_that_no_longer_fits():
    definition = guest(rest="<cpu><topology sockets='1' cores='2' threads='1'/></cpu>")
    resizing.set_sizes(definition, {"vcpus": 2, "memory_mb": 512}, {"max_vcpus": 8, "max_memory_mb": 4096})
    resizing.set_sizes(definition, {"vcpus": 3, "memory_mb": 1024}, {})
    assert (definition.vcpus, definition.max_vcpus, definition.max_memory_mb) == (3, 8, 4096)
    assert definition.metadata["balloon_mb"] == 1024 and definition.root.find("cpu/topology") is None
    with pytest.raises(QuorateError, match="NUMA cells"):
        resizing.set_sizes(guest(rest="<cpu><numa/></cpu>"), {"vcpus": 3, "memory_mb": 1024}, {})
