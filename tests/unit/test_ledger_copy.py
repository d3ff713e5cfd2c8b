"""What the job `ledger_copy` says of itself when it cannot finish."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.sqlite import SqliteStore
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils import ledger_copy
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.plays import PlainPlay, finish
from support.transfer_contract import job


@pytest.fixture
def variables(tmp_path):
    variables = {"quorate_ledger": f"{tmp_path}/live.db", "quorate_destination": f"{tmp_path}/new.db"}
    job(connect(variables), ("instances", "web", {}))
    return variables


def copy(variables):
    return finish(ledger_copy.run(PlainPlay({}, variables).context("ledger_copy")))


def test_a_move_that_breaks_off_does_not_claim_that_nothing_changed(variables, monkeypatch):
    commit = SqliteStore.commit

    def commit_but_not_to_the_source(self, *arguments):
        if self.label == variables["quorate_ledger"]:
            raise LedgerError(self.label, "is on a full disk")
        return commit(self, *arguments)

    monkeypatch.setattr(SqliteStore, "commit", commit_but_not_to_the_source)
    result = copy(variables | {"quorate_move": True})
    assert (result.complete, result.changed) == (False, True) and "full disk" in result.reason
    monkeypatch.undo()
    assert copy(variables | {"quorate_move": True}).complete


def test_it_names_the_holder_of_the_lease(variables):
    connect(variables).acquire({"job": "drain"}, None)
    result = copy(variables | {"quorate_lease_wait": 0})
    assert (result.complete, result.changed) == (False, False) and "drain" in result.reason
