import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.transfer_contract import TransferContract, contents, job, transfer


@pytest.fixture
def ledger_at(tmp_path):
    return lambda name, **settings: connect({"quorate_ledger": str(tmp_path / name), **settings})


@pytest.fixture
def here(ledger_at):
    return ledger_at("here.db")


@pytest.fixture
def there(ledger_at):
    return ledger_at("there.db")


class TestBetweenFiles(TransferContract):
    pass


def test_a_missing_source_empties_no_backup(here, there):
    job(there)
    with pytest.raises(LedgerError, match="does not exist"):
        transfer(here, there, overwrite=True).copy()
    assert there.identity()


def test_a_newer_backup_and_another_ledger_are_kept(here, there, ledger_at):
    job(here)
    transfer(here, ledger_at("old.db")).copy()
    job(here)
    transfer(here, there).copy()
    job(ledger_at("other.db"))
    for name, words in (("old.db", "a newer copy"), ("other.db", "another ledger")):
        with pytest.raises(Refusal, match=words):
            transfer(ledger_at(name), there).copy()
    assert contents(there) == contents(here)


def test_another_clusters_ledger_is_never_overwritten(here, there, ledger_at):
    job(here)
    job(ledger_at("there.db", quorate_cluster="lab"))
    with pytest.raises(LedgerError, match='belongs to the cluster "lab"'):
        transfer(here, there, overwrite=True).copy()


@pytest.mark.parametrize("act", ["copy", "move"])
def test_a_link_to_the_source_is_no_destination(here, there, tmp_path, act):
    job(here, ("instances", "a", {}))
    (tmp_path / "there.db").symlink_to("here.db")
    before = here.store.read(None, ()).tables
    with pytest.raises(Refusal, match="one and the same"):
        getattr(transfer(here, there, overwrite=True), act)()
    assert here.store.read(None, ()).tables == before


def test_a_sealed_ledger_is_the_last_resort_for_a_lost_one(here, there, tmp_path):
    job(here, ("instances", "a", {}))
    expected = contents(here)
    transfer(here, there).move()
    (tmp_path / "there.db").unlink()
    with pytest.raises(Refusal, match="no longer holds it"):
        transfer(here, there).move()
    transfer(here, there, overwrite=True).move()
    assert contents(there) == expected
