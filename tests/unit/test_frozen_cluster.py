"""Today's jobs carry on with a ledger, stamps and marks that an earlier release wrote."""

import shutil

import pytest

from ansible_collections.quorate.cluster.plugins.action.ledger_info import TABLES
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.table import stored_coordinates
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.load_history import LoadHistory
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.statuses import read_status
from support.checkout import ROOT
from support.frozen import sample_cluster

SAMPLES = sorted((ROOT / "tests/formats").glob("cluster-*"))


def thaw(sample, folder):
    return sample_cluster(shutil.copytree(sample, folder / sample.name))


def test_the_newest_sample_has_every_table(tmp_path):
    sim = thaw(SAMPLES[-1], tmp_path)
    assert [table for table in TABLES if not sim.table(table)] == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_open_step_and_the_rolling_run_are_finished(sample, tmp_path):
    sim = thaw(sample, tmp_path)
    sim.play("rolling", target="h1").succeeded()
    assert (sim.table("steps"), sim.table("runs")) == ({}, {})
    assert sorted(record["host"] for record in sim.table("instances").values()) == ["h2", "h3"]
    sim.play("place").succeeded(changed=False)
    assert sim.play("status").succeeded().artifact["findings"] == []
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        assert [node["Node"] for node in stored_coordinates(ledger)] == ["h1"]
        assert read_status(ledger, "spark").status == {"roles": []}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_stamps_refuse_a_new_ledger_and_the_marks_rebuild_it(sample, tmp_path):
    sim = thaw(sample, tmp_path)
    sim.ledger_path.unlink()
    del sim.vars["instances"], sim.vars["groups"]
    sim.play("start").failed("adopt")
    sim.play("adopt").succeeded()
    assert {name: record["keys"]["priority"] for name, record in sim.table("instances").items()} == {
        "web-1": 7,
        "web-2": 7,
    }
    assert sim.table("groups")["web"]["keys"]["policy"] == "anti-affinity"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_load_history_goes_on_or_begins(sample, tmp_path):
    sim = thaw(sample, tmp_path)
    reading = {"process": "h1 boot 1", "clock": 400, "seconds": 350}
    samples = LoadHistory(sim.table("load"), now=300).add("guest", reading)
    assert samples == ([] if sample.name == "cluster-1" else [0.5, 1])
    sim.play("rebalance", by="load", check=True, allow_partial=True).succeeded()
