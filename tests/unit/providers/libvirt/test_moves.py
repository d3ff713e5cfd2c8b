"""Which files a move, a restart and a delete may touch. The files are real; libvirt only keeps definitions here."""

import json
import os
from unittest.mock import Mock

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import (
    hardware,
    migrate_source,
    migrate_target,
)
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.mobility import Mobility
from support.checkout import ROOT
from support.libvirt_model import ORDER, UUID, define, domain_text

OTHER = "1b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44"


def send(provider):
    provider.send({**ORDER, "target": {"name": "h2", "settings": {"migration_uri": "qemu+unix:///system"}}})


@pytest.fixture
def sent(host, disk, monkeypatch):
    """The source of a cold move that has copied the disk."""
    monkeypatch.setattr(migrate_source.OutgoingMove, "_watch", Mock())
    source = host("h1")
    define(source, disk)
    send(source)
    return source


def test_the_source_copy_goes_after_a_cold_move(sent, disk):
    sent.release({**ORDER, "disks": True})
    assert not disk.exists() and not sent._context.find(UUID)


def test_a_source_that_was_written_since_stays(sent, disk):
    os.utime(disk, ns=(0, disk.stat().st_mtime_ns + 10**9))
    with pytest.raises(QuorateError, match="may be newer than their copies"):
        sent.release({**ORDER, "disks": True})
    sent.release(ORDER)
    assert disk.exists() and not sent._context.find(UUID)


def test_a_source_whose_copy_failed_stays(sent, disk):
    migrate_source.OutgoingMove._watch.side_effect = [None, QuorateError("the link broke")]
    with pytest.raises(QuorateError, match="the link broke"):
        send(sent)
    with pytest.raises(QuorateError, match="may be newer than their copies"):
        sent.release({**ORDER, "disks": True})
    assert disk.exists()


def test_a_file_that_only_libvirt_knows_as_a_base_stays(sent, disk):
    define(sent, disk.with_name("overlay"), OTHER, f"<backingStore><source file='{disk}'/></backingStore>")
    sent.release({**ORDER, "disks": True})
    assert disk.exists()


def test_uefi_variables_in_a_folder_that_is_shared_unsaid_stop_the_move(host, disk, tmp_path, monkeypatch):
    variables = tmp_path / "nvram/web_VARS.fd"
    variables.parent.mkdir()
    variables.touch()
    monkeypatch.setattr(migrate_target, "NVRAM_FOLDER", str(variables.parent))
    monkeypatch.setattr(migrate_source.OutgoingMove, "_watch", Mock())
    source, target = (host(name, pools={"nfs": str(disk.parent)}) for name in ("h1", "h2"))
    define(source, disk, system=f"<nvram>{variables}</nvram>")
    target.receive({**ORDER, "cargo": [{"kind": "nvram", "path": str(variables)}]})
    with pytest.raises(QuorateError, match="h1 and h2 see the same"):
        send(source)
    target.discard(ORDER)
    assert list(variables.parent.iterdir()) == [variables]


def test_a_delete_spares_a_disk_that_an_unfinished_arrival_listed(host, disk):
    target = host("h2")
    target._context.list_for_removal(UUID, [str(disk)])
    define(target, disk)
    assert target.delete(ORDER)["kept_disks"] == [str(disk)]
    assert disk.exists()


def test_a_failed_delete_leaves_no_disk_listed(host, disk):
    provider, definition = host("h1"), Definition(domain_text(disk))
    definition.update_metadata({"made": [str(disk)]})
    provider._context.define(definition).undefineFlags.side_effect = OSError
    with pytest.raises(OSError):
        provider.delete(ORDER)
    provider._context.connection.domains.clear()  # it is moved by hand
    provider.discard(ORDER)
    assert disk.exists()


def test_a_stopped_guest_does_not_arrive_where_its_pool_is_not_mounted(host, disk):
    target, order = host("h2", pools={"nfs": str(disk.parent)}), {**ORDER, "definition": domain_text(disk)}
    disk.unlink()
    with pytest.raises(QuorateError, match="is missing there"):
        target.arrive(order)
    assert not target._context.find(UUID)


def test_a_restart_drops_a_stale_memory_image(host, disk):
    target = host("h2", pools={"nfs": str(disk.parent)})
    stale = define(target, disk)
    stale.hasManagedSaveImage.return_value = True
    target.restart({**ORDER, "definition": domain_text(disk)})
    stale.managedSaveRemove.assert_called_once()


def with_devices(text, devices):
    return text.replace("</devices>", f"{devices}</devices>")


def test_a_restart_says_what_the_guest_comes_without(host, disk, tmp_path):
    devices = f"""<tpm><backend type='emulator'/></tpm><graphics type='vnc' passwd='withheld'/>
        <disk device='cdrom'><source file='{tmp_path}/cd.iso' startupPolicy='optional'/><target dev='hdc'/></disk>"""
    text = with_devices(domain_text(disk, system=f"<nvram>{disk.parent}/vars</nvram>"), devices)
    order = {**ORDER, "definition": text, "clocks": {}}
    state, screen, drive = host("h2", pools={"nfs": str(disk.parent)}).restart(order)["notes"]
    assert "without the TPM state that lay on its dead host" in state and "random password" in screen
    assert drive == f"h2 has no {tmp_path}/cd.iso, so the optional drive hdc of web is empty."


def test_a_stale_definitions_uefi_variables_and_tpm_state_outlive_the_guests_return(host, disk, tmp_path):
    (tmp_path / "tpm").mkdir()
    (tmp_path / "tpm/keys").write_text("the only key")
    (tmp_path / "vars").write_text("boot entries")
    tpm = f"<tpm><backend type='emulator'><source type='dir' path='{tmp_path}/tpm'/></backend></tpm>"
    provider = host("h1")
    provider._context.connection.defineXML(
        with_devices(domain_text(disk, system=f"<nvram>{tmp_path}/vars</nvram>"), tpm)
    )
    (note,) = provider.release({**ORDER, "lost": []})["notes"]
    (copy,) = (tmp_path / "h1/firmware").iterdir()
    assert str(copy) in note and copy.stat().st_mode & 0o777 == 0o700
    assert [(copy / name).read_text() for name in ("tpm/keys", "vars")] == ["the only key", "boot entries"]


def thaw(kind, path, disk, version=1):
    """Puts a frozen record in its place, with the folder of its disks changed to this test's."""
    text = (ROOT / f"tests/formats/libvirt-{kind}-1.json").read_text()
    record = json.loads(text.replace("/var/lib/libvirt/images", str(disk.parent)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record | {"version": version}))


@pytest.mark.parametrize("ending", ["release", "start"])
def test_the_first_format_of_an_outgoing_move_is_ended_either_way(host, disk, tmp_path, ending):
    source, record = host("h1"), tmp_path / f"h1/departures/{UUID}.json"
    domain = define(source, disk)
    os.utime(disk, ns=(0, 1_700_000_000 * 10**9))
    thaw("departure", record, disk, version=2)
    with pytest.raises(QuorateError, match="newer release"):
        getattr(source, ending)({**ORDER, "disks": True})
    thaw("departure", record, disk)
    getattr(source, ending)({**ORDER, "disks": True})
    assert (disk.exists(), domain.setAutostart.called, record.exists()) == (ending == "start",) * 2 + (False,)


def test_the_first_formats_of_an_incoming_move_and_its_manifest_bring_the_guest_in(host, disk, tmp_path):
    target, manifest = host("h2"), tmp_path / f"h2/docks/{UUID}/manifest"
    thaw("arrival", tmp_path / f"h2/arrivals/{UUID}.json", disk)
    with pytest.raises(QuorateError, match="have not reached h2"):
        target.arrive(ORDER)
    thaw("manifest", manifest, disk, version=2)
    with pytest.raises(QuorateError, match="newer release"):
        target.arrive(ORDER)
    thaw("manifest", manifest, disk)
    target.arrive(ORDER)
    assert target._context.find(UUID) and disk.with_name("web-vars.fd").read_text() == "boot order"
    assert list((tmp_path / "h2").glob("*/*")) == []


@pytest.mark.parametrize("has_switched", [True, False])
def test_the_first_format_of_a_move_of_disks_is_ended_either_way(host, disk, tmp_path, has_switched):
    provider, record, copy = host("h1"), tmp_path / f"h1/disk-moves/{UUID}.json", disk.with_name("web-7223c54d-vda.img")
    copy.touch()
    define(provider, copy if has_switched else disk)
    thaw("disk-move", record, disk, version=2)
    with pytest.raises(QuorateError, match="newer release"):
        provider.discard(ORDER)
    thaw("disk-move", record, disk)
    provider.discard(ORDER)
    assert (copy.exists(), disk.exists(), record.exists()) == (has_switched, not has_switched, False)


def test_the_metadata_of_a_guest_whose_disks_have_moved_still_pairs_it_with_its_spec(host, tmp_path):
    context = host("h1")._context
    text = (ROOT / "tests/formats/libvirt-metadata-1-moved.xml").read_text().replace("/srv/guests", str(tmp_path))
    for name in ("web.img", "web-7223c54d-vdb.img", "web-7223c54d-seed.iso"):
        (tmp_path / name).write_text("data")
    now = Mobility(Definition(text), context.pools, {})
    has = hardware.describe(context, context.connection.defineXML(text), now, now, {}, [])
    spec = {"disks": [{"path": "/data/web.img"}], "cloud_init": {"user_data": {"hostname": "web"}}}
    guest = {"uuid": UUID, "state": "stopped", "hardware": has}
    assert (
        host("h1").compare({"spec": spec, "disk_gb": 1}, {"spec": spec, "disk_gb": 1}, guest, False).differences == []
    )
    assert [one["counted"] for one in has["disks"]] == [True, False]
