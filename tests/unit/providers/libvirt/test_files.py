"""The copying and removing of disks."""

import json
import os
import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import connection, transfer
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.disk_removal import RemovalList
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.files import Folder
from support.agent import Agent
from support.checkout import ROOT

LENGTH = 5 * transfer.BLOCK + 7


@settings(max_examples=40)
@given(writes=st.lists(st.tuples(st.integers(0, LENGTH - 3), st.binary(min_size=1, max_size=3)), max_size=5))
def test_blocks_hold_all_data_whether_the_file_is_sparse_or_not(tmp_path_factory, writes):
    sparse, dense = (tmp_path_factory.mktemp("disk") / "disk" for _ in range(2))
    with sparse.open("wb") as file:
        file.truncate(LENGTH)
        for offset, data in writes:
            os.pwrite(file.fileno(), data, offset)
    copy = bytearray(LENGTH)
    for offset, data in transfer.blocks(sparse, LENGTH):
        copy[offset : offset + len(data)] = data
    assert copy == sparse.read_bytes()

    dense.write_bytes(copy + b"a volume may be longer than its source")
    assert transfer.digest_of(dense, LENGTH) == transfer.digest_of(sparse, LENGTH)
    dense.write_bytes(copy[:-1] + bytes([copy[-1] ^ 1]))
    assert transfer.digest_of(dense, LENGTH) != transfer.digest_of(sparse, LENGTH)


@pytest.fixture
def disks(tmp_path):
    for name in ("local", "shared", "used", "unlisted"):
        (tmp_path / name).touch()
    return {name: str(tmp_path / name) for name in ("local", "shared", "used", "never-made")}


def remove(path):
    Folder(os.path.dirname(path), False, 1).remove(path)


def removal_list(folder):
    return RemovalList(str(folder / "scrap" / "guest.json"), lambda path: path.endswith("shared"))


def test_what_is_listed_and_unused_is_removed(tmp_path, disks):
    for path in disks.values():
        removal_list(tmp_path).add([path])
    assert removal_list(tmp_path).remove_unused({disks["used"]}, remove) == [disks["used"]]
    assert removal_list(tmp_path).remove_unused(set(), remove) == []
    assert sorted(os.listdir(tmp_path)) == ["scrap", "unlisted", "used"]


@pytest.mark.parametrize("listed_since", [False, True])
def test_after_a_reboot_shared_files_may_be_another_hosts(tmp_path, disks, listed_since):
    removal_list(tmp_path).add([disks["local"], disks["shared"]])
    record = tmp_path / "scrap" / "guest.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"boot": "an earlier one"}))
    if listed_since:
        removal_list(tmp_path).add([disks["never-made"]])
    removal_list(tmp_path).remove_unused(set(), remove)
    assert sorted(os.listdir(tmp_path)) == ["scrap", "shared", "unlisted", "used"]


def test_the_first_format_of_the_removal_list_is_read(tmp_path):
    copy = shutil.copy(ROOT / "tests/formats/libvirt-scrap-1.json", tmp_path)
    assert RemovalList(copy, bool).paths == ["/var/lib/libvirt/images/web-7223c54d.qcow2"]


def test_a_host_without_the_binding_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "libvirt", None)
    error = Agent("kvm1", tmp_path, "libvirt").look()["error"]
    assert "on kvm1" in error and "install python3-libvirt" in error and sys.executable in error
