import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.state import ssh
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.ledger_contract import LedgerContract
from support.servers import free_ports
from support.sshd import sshd


@pytest.fixture(scope="module")
def login(tmp_path_factory):
    with sshd(tmp_path_factory.mktemp("sshd")) as variables:
        yield variables


@pytest.fixture
def path(tmp_path):
    return tmp_path / "it's $odd" / "ledger.db"


@pytest.fixture
def settings(login, path):
    return {"quorate_ledger": f"nas:{path}", "hostvars": {"nas": login}}


class TestSsh(LedgerContract):
    pass


def test_plain_settings_reach_the_same_file(login, path):
    made = connect({"quorate_ledger": f"nas:{path}", **login}).create()
    assert connect({"quorate_ledger": str(path)}).identity() == made


def test_become_is_honoured(login):
    folder = Path(tempfile.mkdtemp())  # pytest's own folders let no other user in
    become = {
        "ansible_become": "yes",
        "ansible_become_method": "su",
        "ansible_become_user": "nobody",
        "ansible_become_flags": "-s /bin/sh",
        "ansible_python_interpreter": "/usr/bin/python3",
    }
    try:
        shutil.chown(folder, "nobody")
        connect({"quorate_ledger": f"nas:{folder}/ledger.db", **login, **become}).create()
        assert (folder / "ledger.db").owner() == "nobody"
    finally:
        shutil.rmtree(folder)


def test_a_damaged_file_is_named_with_its_host(settings, path):
    path.parent.mkdir()
    path.write_text("rubbish")
    with pytest.raises(LedgerError, match=r"ledger nas:/.* is damaged"):
        connect(settings).create()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: {"ansible_port": free_ports(1)[0]}, "Connection refused"),
        (lambda: {"ansible_python_interpreter": "/absent/python"}, "/absent/python"),
    ],
)
def test_an_unreachable_host_is_not_an_empty_ledger(login, path, fault, words):
    with pytest.raises(LedgerError, match=f"is unreachable .*{words}"):
        connect({"quorate_ledger": f"nas:{path}", **login, **fault()}).identity()


def test_a_call_that_hangs_on_the_ledgers_host_is_given_up(settings, path, monkeypatch):
    connect(settings).create()
    monkeypatch.setattr(ssh, "ANSWER_SECONDS", 0.5)
    with closing(sqlite3.connect(path)) as holder:
        holder.execute("begin exclusive")
        with pytest.raises(LedgerError, match=r"is unreachable \(no answer within 0.5 s"):
            connect(settings).identity()
