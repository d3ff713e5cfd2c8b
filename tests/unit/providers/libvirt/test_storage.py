"""Pools that are not there, devices with other names, locks, and disks that are not the newest."""

import os
import struct
import threading
from unittest.mock import Mock

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError, Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.providers.base import Locked
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import disks, portable, state_files
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.disk_builder import DiskBuilder, NewDisk
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.mobility import Mobility, space_needed
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage import (
    access,
    devices,
    locks,
    rbd,
)
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage import host as host_storage
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.lvm import Volume
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.mounts import read_mounts
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.pools import Pools, read_pool
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.reports import pool_reports
from support.libvirt_model import ORDER, UUID, NoDomain

ROOT_ONLY = "/dev/sda1 / ext4 rw 0 0\n"
SECOND = 10**9


def guest(*disks):
    return Definition(f"<domain><name>web</name><uuid>{UUID}</uuid><devices>{''.join(disks)}</devices></domain>")


def disk_at(path, kind="raw", driver="", source="", device="disk"):
    key = "dev" if str(path).startswith("/dev/") else "file"
    return f"""<disk type='{"block" if key == "dev" else "file"}' device='{device}'><driver type='{kind}' {driver}/>
        <source {key}='{path}' {source}/><target dev='vda'/></disk>"""


def write_qcow2(path, written, backing=""):
    header = struct.pack(">4sIQIIQ", b"QFI\xfb", 3, 200 if backing else 0, len(backing), 16, 2**30)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(header.ljust(200, b"\0") + backing.encode())
    os.utime(path, ns=(0, written * SECOND))


@pytest.mark.parametrize(
    ("mounted", "fstab", "fault"),
    [
        ("filer:/vms {} nfs4 rw 0 0", "filer:/vms {} nfs defaults", None),
        ("", "filer:/vms {}/ nfs defaults", "nothing is mounted"),
        ("systemd-1 {} autofs rw 0 0", "filer:/vms {} nfs x-systemd.automount", "nothing is mounted"),
        ("", "#filer:/vms {} nfs defaults", None),
    ],
)
def test_a_pool_that_fstab_mounts_is_there_only_when_mounted(host, tmp_path, monkeypatch, mounted, fstab, fault):
    mounts = read_mounts(ROOT_ONLY + mounted.format(tmp_path), fstab.format(tmp_path))
    monkeypatch.setattr(host_storage, "mounts_here", lambda: mounts)
    storage = host("h1", pools={"nfs": str(tmp_path)})._context.storage
    report = pool_reports(storage, [])["nfs"]
    assert report["fault"] == (fault and f"{fault} at {tmp_path}") and bool(report["offers"]) == (not fault)
    assert bool(report["identity"]) == fstab.startswith("#")
    if fault:
        with pytest.raises(QuorateError, match=fault):
            storage.store_for_new_disks("nfs")


def test_a_disk_that_was_made_in_the_bare_mount_point_is_local(tmp_path):
    pool = read_pool(f"<pool type='netfs'><name>nfs</name><target><path>{tmp_path}</path></target></pool>", True)
    pools = Pools({}, [pool], read_mounts(ROOT_ONLY))
    (tmp_path / "stray").touch()
    assert (pools.sharing(f"{tmp_path}/stray"), pools.sharing(f"{tmp_path}/on-the-server").name) == (None, "nfs")


def test_only_a_new_disk_that_root_cannot_read_is_said_to_have_no_backing_file(host, tmp_path, monkeypatch):
    squashed, readable, given = (str(tmp_path / name) for name in ("squashed", "readable", "given"))
    builder = DiskBuilder(host("h1")._context, ORDER | {"op": "create", "instance": {"disk_gb": 1}}, "local")
    builder.made += [squashed, readable]
    monkeypatch.setattr(os, "access", lambda path, mode: path == readable)
    elements = {name: builder.element(NewDisk(None, name, "raw")) for name in (squashed, readable, given)}
    assert [name for name, element in elements.items() if element.find("backingStore") is not None] == [squashed]


def test_a_denial_is_not_read_as_missing(host, disk, monkeypatch):
    def deny(path, real=os.stat, **options):
        if str(path) == str(disk):
            raise PermissionError(13, "Permission denied", path)
        return real(path, **options)

    target = host("h2", pools={"nfs": str(disk.parent)})
    monkeypatch.setattr(access.os, "stat", deny)
    for call in (
        lambda: target.meets(f"path:{disk.name}"),
        lambda: target.restart({**ORDER, "definition": str(guest(disk_at(disk)))}),
        lambda: target._context.storage.remove(str(disk)),
    ):
        with pytest.raises(PermissionError):
            call()


@pytest.fixture
def by_id(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "BY_ID", str(tmp_path))
    return lambda name, device: (tmp_path / name).symlink_to(device)


def test_a_shared_device_is_known_by_its_wwid(by_id, tmp_path):
    for name in ("dm-name-mpatha", "scsi-SQEMU_HARDDISK", "wwn-0x6001", "dm-uuid-mpath-36001"):
        by_id(name, "/dev/mapper/mpatha")
    by_id("dm-uuid-mpath-36002", "/dev/mapper/mpathb")
    pools, definition = Pools({"san": "/dev/mapper"}, [], {}), guest(disk_at("/dev/mapper/mpatha"))
    assert f"path:{tmp_path}/dm-uuid-mpath-36001" in Mobility(definition, pools, {}).needs("")
    portable.name_devices_by_wwid(definition, pools, {})
    assert definition.devices("disk/source")[0].attrib == {"dev": f"{tmp_path}/dm-uuid-mpath-36001"}


@pytest.mark.parametrize(
    ("path", "stays"),
    [
        ("/dev/sdb", True),
        ("/dev/mapper/mpatha", True),
        ("/dev/disk/by-path/pci-0000:00:1f.2-ata-1", True),
        ("/dev/disk/by-path/ip-192.0.2.1:3260-iscsi-iqn.2026-01.example:san-lun-1", False),
        ("/dev/drbd/by-res/web/0", False),
        ("/dev/drbd3", False),
    ],
)
def test_a_device_with_no_wwid_stays_unless_its_name_is_the_same_on_all_hosts(by_id, path, stays):
    by_id("scsi-0QEMU_HARDDISK", path)
    mobility = Mobility(guest(disk_at(path)), Pools({"san": os.path.dirname(path)}, [], {}), {})
    assert (mobility.storage, "no WWID" in (mobility.immovable() or "")) == ("local" if stays else "san", stays)


def test_no_guest_is_restarted_on_a_name_that_its_dead_host_gave_a_device(host):
    with pytest.raises(Refusal, match="can be another disk"):
        host("h2", pools={"san": "/dev/mapper"}).restart({**ORDER, "definition": str(guest(disk_at("/dev/mapper/a")))})


@pytest.mark.parametrize(
    ("keys", "immovable", "cold"),
    [
        ({}, False, False),
        ({"layout": "thin,sparse"}, True, True),
        ({"layout": "raid,raid1"}, False, True),
        ({"lockd": True, "exclusive": True}, False, True),
    ],
)
@pytest.mark.parametrize("path", ["/dev/my-san/web", "/dev/mapper/my--san-web"])
def test_a_shared_volume_moves_as_far_as_lvm_allows(path, keys, immovable, cold):
    volumes = {path: Volume("my-san", "web", "abc", **keys)}
    mobility = Mobility(guest(disk_at(path)), Pools({"san": "/dev/my-san"}, [], {}), volumes)
    assert (bool(mobility.immovable()), bool(mobility.cold_only())) == (immovable, cold)
    assert "volume_group:my-san with UUID abc" in mobility.needs("")


@pytest.mark.parametrize(("policy", "needed"), [("optional", False), ("requisite", True), ("mandatory", True)])
def test_only_an_optional_cd_is_no_need(policy, needed):
    definition = guest(disk_at("/isos/a.iso", device="cdrom", source=f"startupPolicy='{policy}'"))
    assert ("path:/isos/a.iso" in Mobility(definition, Pools({}, [], {}), {}).needs("")) == needed


@pytest.mark.parametrize(("driver", "inflates"), [("", True), ("discard='unmap'", False)])
def test_a_live_move_inflates_a_sparse_raw_disk(disk, driver, inflates):
    os.truncate(disk, 2**30)
    disks_to_copy = Mobility(guest(disk_at(disk, driver=driver)), Pools({}, [], {}), {}).disks_to_copy()
    live, cold = (space_needed(disks_to_copy, live)[str(disk.parent)] for live in (True, False))
    assert cold < 2**20 and live == (2**30 if inflates else cold)


def test_room_is_not_promised_twice(host, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: type("Usage", (), {"free": 3 * 2**30}))
    target = host("h2")

    def receive(uuid, live):
        item = {"kind": "disk", "path": str(tmp_path / uuid), "format": "raw", "capacity": 2**31, "volume": None}
        target.receive({"uuid": uuid, "name": uuid, "live": live, "cargo": [item | {"space": 1, "live_space": 2**31}]})

    receive("first", live=True)
    receive("second", live=False)
    with pytest.raises(QuorateError, match=r"lacks room for 2\.0 GiB"):
        receive("third", live=True)


def test_a_tpms_folders_let_its_user_through_under_any_umask(tmp_path):
    state = tmp_path / "swtpm/guest/tpm2/permall"
    state.parent.mkdir(parents=True)
    state.write_text("keys")
    packed = state_files.pack([str(tmp_path / "swtpm/guest")])
    (tmp_path / "swtpm").rename(tmp_path / "gone")
    before = os.umask(0o027)
    try:
        state_files.unpack(packed, {})
    finally:
        os.umask(before)
    assert (
        state.read_text() == "keys" and [folder.stat().st_mode & 0o777 for folder in state.parents[:3]] == [0o711] * 3
    )


@pytest.mark.parametrize(
    ("text", "is_lock"),
    [
        ('qemu-system-x86_64: Failed to get "write" lock\nIs another process using the image [/a]?', True),
        ('Failed to get shared "write" lock', True),
        ("resource busy: Lockspace resource '/srv/guests/a.img' is locked", True),
        ("Failed to lock byte 100: No locks available", False),
        ("Cannot access storage file '/a': Permission denied", False),
    ],
)
def test_a_lock_is_told_from_other_errors(text, is_lock):
    assert bool(locks.lock_error(text)) == is_lock


def test_a_lock_on_nfs3_names_that_cause():
    old, new = read_mounts("f:/a /a nfs rw,vers=3 0 0\nf:/b /b nfs4 rw,vers=4.2 0 0").values()
    assert "NFSv3" in str(locks.still_locked("x", [new, old])) and "NFSv3" not in str(locks.still_locked("x", [new]))


def test_an_open_that_the_server_holds_up_counts_as_a_lock(monkeypatch):
    monkeypatch.setattr(locks, "OPEN_SECONDS", 0.01)
    recalled = threading.Event()
    with pytest.raises(Locked, match="/a be opened"):
        locks.unless_delegated(lambda path: recalled.wait(), "/a")
    recalled.set()


class TestASilentCeph:
    DISK = "<disk type='network'><source protocol='rbd' name='vms/web'/><target dev='vda'/></disk>"

    @pytest.fixture
    def pool(self, monkeypatch):
        monkeypatch.setattr(rbd, "STALL_SECONDS", 0.05)
        monkeypatch.setattr(rbd, "ANSWER_SECONDS", 0.05)
        monkeypatch.setattr(rbd.images, "supports", bool)
        monkeypatch.setattr(rbd.CephPool, "_has_monitor", lambda self: True)
        text = "<pool type='rbd'><name>ceph</name><source><name>vms</name></source></pool>"
        pool = Mock(XMLDesc=lambda: text, listVolumes=lambda: ["other"])
        pool.name.return_value = "ceph"
        return pool

    @pytest.fixture
    def context(self, host, pool):
        context = host("h1")._context
        context.connection.listAllStoragePools = lambda: [pool]
        context.connection.storagePoolLookupByName.return_value = pool
        return context

    def test_is_a_fault_and_neither_qemu_nor_a_refresh_is_tried(self, context, pool):
        def time_out():
            threading.Event().wait(0.06)
            raise NoDomain

        pool.storageVolLookupByName().info = time_out
        domain, (disk,) = Mock(), context.pools.disks(guest(self.DISK))
        assert disks.capacity_of(context, domain, disk) == 0 and not domain.blockInfo.called
        assert "Ceph does not answer" in disks.why_no_growth(context, disk, 0)
        with pytest.raises(QuorateError, match="Ceph does not answer"):
            context.storage.exists(disk.name)
        pool.refresh.assert_not_called()

    def test_holds_up_a_look_only_once_where_only_qemu_notices(self, context):
        released, (disk,) = threading.Event(), context.pools.disks(guest(self.DISK))
        domain = Mock(**{"blockInfo.side_effect": lambda target: [released.wait()]})
        assert [disks.capacity_of(context, domain, disk) for _ in range(3)] == [0, 0, 0]
        released.set()
        assert domain.blockInfo.call_count <= 1


class TestOutdatedDisks:
    """The last job saw the guest at 100 s, by the file server's clock."""

    @pytest.fixture
    def restart(self, host, tmp_path):
        def restart(top="pool/web", **keys):
            order = {**ORDER, "definition": str(guest(disk_at(tmp_path / top, "qcow2"))), **keys}
            pools = {name: str(tmp_path / name) for name in ("pool", "other")}
            return host("h2", pools=pools).restart({"clocks": dict.fromkeys(pools, 100 * SECOND), **order})["notes"]

        write_qcow2(tmp_path / "pool/web", 150)
        (tmp_path / "other").mkdir()
        return restart

    @pytest.mark.parametrize(
        ("overlay", "backing"), [("pool/x", "web"), ("pool/tmp/x", "../web"), ("other/x", "{}/pool/web")]
    )
    @pytest.mark.parametrize("written", [120, 200])  # a merge writes the base last
    def test_an_overlay_since_then_holds_the_guest(self, restart, tmp_path, overlay, backing, written):
        write_qcow2(tmp_path / overlay, written, backing.format(tmp_path))
        with pytest.raises(Refusal, match=f"{overlay} is an overlay on its disk"):
            restart()
        assert "on your word" in restart(confirmed=True)[0]

    def test_a_stack_of_overlays_is_merged_from_its_top_and_a_leftover_is_not(self, restart, tmp_path):
        for name, written, backing in (("a-leftover", 120, "web"), ("b", 160, "web"), ("c d", 170, "b")):
            write_qcow2(tmp_path / "pool" / name, written, backing)
        with pytest.raises(Refusal) as refusal:
            restart()
        assert f"(qemu-img commit '{tmp_path}/pool/c d' && qemu-img commit {tmp_path}/pool/b)" in str(refusal.value)
        assert "a-leftover" not in str(refusal.value)

    def test_an_overlay_that_may_be_merged_already_comes_with_a_warning(self, restart, tmp_path):
        write_qcow2(tmp_path / "pool/x", 120, "web")
        with pytest.raises(Refusal, match="only remove the overlay, as another merge would damage the disk"):
            restart()

    def test_an_old_overlay_holds_it_only_if_nobody_knows_when_it_was_seen(self, restart, tmp_path):
        write_qcow2(tmp_path / "pool/old", 50, "web")
        write_qcow2(tmp_path / "pool/anothers", 200, "another")
        assert restart() == []
        with pytest.raises(Refusal, match="old is an overlay"):
            restart(clocks={})

    def test_a_kept_overlay_that_was_merged_since_holds_it(self, restart, tmp_path):
        write_qcow2(tmp_path / "pool/top", 160, "web")
        assert restart("pool/top") == []
        write_qcow2(tmp_path / "pool/web", 170)
        with pytest.raises(Refusal, match="was written later than that disk"):
            restart("pool/top")
