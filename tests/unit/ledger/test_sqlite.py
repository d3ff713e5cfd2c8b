import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.checkout import ROOT
from support.ledger_contract import PLACE, LedgerContract


@pytest.fixture
def path(tmp_path):
    return tmp_path / "odd ?#% folder" / "ledger.db"


@pytest.fixture
def settings(path):
    return {"quorate_ledger": str(path)}


@pytest.fixture
def filled(settings):
    ledger = connect(settings)
    ledger.create()
    token = ledger.acquire(PLACE)
    ledger.write(token, [("instances", f"vm-{index}", {"padding": "x" * 200}) for index in range(300)])
    ledger.release(token)
    return ledger


class TestSqlite(LedgerContract):
    pass


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)
        database.commit()


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(4096 * 8)
        file.write(b"\xff" * 4096)


def replace_by_another_database(path):
    path.unlink()
    execute(path, "CREATE TABLE songs (title)")


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda path: path.write_text("x"), "is damaged.*adopt"),
        (lambda path: path.write_text("not a database\n" * 100), "is damaged.*adopt"),
        (lambda path: path.write_bytes(path.read_bytes()[:20000]), "is damaged.*adopt"),
        (overwrite_a_page, "is damaged.*adopt"),
        (lambda path: execute(path, "DROP TABLE records"), "is damaged.*adopt"),
        (lambda path: execute(path, "PRAGMA user_version = 2"), "newer than this release"),
        (replace_by_another_database, "another program's database"),
    ],
)
def test_an_unfit_file_is_refused_and_keeps_every_byte(filled, path, harm, words):
    harm(path)
    before = path.read_bytes()
    with pytest.raises(LedgerError, match=words):
        filled.create()
        filled.acquire(PLACE)
    assert path.read_bytes() == before


def test_reading_makes_no_folder(settings, path):
    assert connect(settings).identity() is None
    assert not path.parent.exists()


def test_a_folder_is_no_ledger(tmp_path):
    with pytest.raises(LedgerError, match="is not a file"):
        connect({"quorate_ledger": str(tmp_path)}).identity()


def test_a_full_disk_loses_nothing(filled, path):
    token = filled.acquire(PLACE)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, limits[1]))
    try:
        with pytest.raises(LedgerError, match="disk is full"):
            filled.write(token, [("instances", "vm-1", None), ("instances", "big", {"padding": "x" * 10**6})])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(filled.read("instances").tables["instances"]) == {f"vm-{index}" for index in range(300)}


def test_a_reader_undoes_the_half_of_a_killed_write(filled, path):
    writer = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE records SET text = 0'); os.kill(os.getpid(), 9)"
    )
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", writer, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() != before
    assert len(filled.read("instances").tables["instances"]) == 300


def test_only_the_newest_tokens_are_kept(filled):
    token = None
    for _ in range(101):
        token = filled.acquire(PLACE, replacing=token)
    assert [token["number"] for token in filled.identity().issued] == list(range(3, 103))


def test_format_1_still_opens(tmp_path):
    copy = shutil.copy(ROOT / "tests" / "formats" / "ledger-1.db", tmp_path)
    ledger = connect({"quorate_ledger": copy, "quorate_cluster": "sample"})
    lease = ledger.lease()
    assert (lease.holder, lease.expired, ledger.identity().issued) == (PLACE, True, [lease.token])
    assert ledger.get("quotas", ["web"]) == {"web": {"inventory": "east", "quota": {"instances": 5}}}
    assert ledger.acquire(PLACE, replacing=lease.token)["number"] == 2
