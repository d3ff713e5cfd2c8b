import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import Ledger
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.waiting import brief_lease
from support.ledger_contract import DRAIN, PLACE
from support.transfer_contract import before_next_commit


@pytest.fixture
def ledger(tmp_path):
    found = connect({"quorate_ledger": str(tmp_path / "ledger.db")})
    found.create()
    return found


def test_a_short_write_waits_for_a_job_and_leaves_no_token(ledger):
    job, said = ledger.acquire(DRAIN), []
    with pytest.raises(Refusal, match="held by drain from inventory west"), brief_lease(ledger, PLACE, 0, print):
        pass
    with brief_lease(ledger, PLACE, 120, lambda text: (said.append(text), ledger.release(job))) as token:
        assert ledger.lease().token == token
    assert said == ["Waiting for the cluster's lease, held by drain from inventory west by ops on bastion"]
    assert (ledger.lease(), ledger.identity().issued) == (None, [job])


def test_a_short_write_replaces_a_dead_run_unless_it_left_a_step_open(ledger):
    hasty = Ledger(ledger.store, ledger.cluster, lease_seconds=1e-9)
    dead = hasty.acquire(DRAIN)
    hasty.write(dead, [("steps", "web", {})])
    with pytest.raises(Refusal, match="run it again to settle its steps"), brief_lease(ledger, PLACE, 0, print):
        pass
    hasty.write(dead, [("steps", "web", None)])
    with brief_lease(ledger, PLACE, 0, print):
        assert ledger.lease().holder == PLACE


def test_a_short_write_leaves_the_lease_to_a_run_that_wakes_in_time(ledger, monkeypatch):
    job = Ledger(ledger.store, ledger.cluster, lease_seconds=1e-9).acquire(DRAIN)
    before_next_commit(monkeypatch, lambda: ledger.write(job, [("steps", "web", {})]), ledger)
    with pytest.raises(Refusal, match="held by drain"), brief_lease(ledger, PLACE, 0, print):
        pass
    assert ledger.lease().token == job
