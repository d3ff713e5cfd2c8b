"""What the job `coordinates` says of itself when it cannot finish."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import Ledger
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import Denied, LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring import job
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Silence
from support.plays import PlainPlay, finish


@pytest.fixture
def context(tmp_path):
    return PlainPlay({"quorate_hosts": "abc"}, {"quorate_ledger": f"{tmp_path}/ledger.db"}).context("coordinates")


def measured(call):
    assert call.deadline == call.arguments["deadline"], "a host whose module never starts would hold the job up"
    return {"samples": [{"target": peer["name"], "rtt_ms": 1.0} for peer in call.arguments["peers"]]}


def test_it_fails_unchanged_if_no_host_answers(context):
    result = finish(job.run(context), lambda call: Silence("timed out"))
    assert (result.complete, result.changed, result.problems) == (False, False, [result.reason])
    assert "No host answered" in result.reason and len(result.notes) == 3


@pytest.mark.parametrize(
    ("error", "changed"), [(Denied("it", "denies"), False), (LedgerError("it", "is lost"), True), (KeyError(), True)]
)
def test_a_write_that_fails_keeps_the_findings_and_may_be_a_change(context, monkeypatch, error, changed):
    def swap(*_arguments):
        raise error

    monkeypatch.setattr(Ledger, "swap", swap)
    result = finish(job.run(context), measured)
    assert (result.complete, result.changed, result.details["fitted"]) == (False, changed, 3)
    assert result.reason and ("nothing changed" in result.summary[0]) != changed
