"""Ways of running a job in which it would see only part of the cluster."""

import json

import pytest

from support.cluster import Cluster, instance


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, hosts=2, quorate_instances=[instance("a")]) as cluster:
        yield cluster
        assert not cluster.ledger.exists()
        assert not cluster.hosts["h1"].state_dir.exists()


def test_limit(cluster):
    outcome = cluster.play("place", "--limit", "h1").failed("--limit hides hosts", "quorate_target")
    assert (outcome.artifact["job"], outcome.artifact["complete"]) == ("place", False)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"serial": 1}, "serial hides hosts"),
        ({"strategy": "free"}, "strategy: linear"),
        ({"hosts": "h2"}, "leaves out h1"),
    ],
)
def test_a_play_that_splits_the_hosts(cluster, keywords, words):
    play = {"hosts": "quorate_hosts", "gather_facts": False, "roles": ["quorate.cluster.place"], **keywords}
    (cluster.folder / "play.yml").write_text(json.dumps([play]))
    cluster.play(cluster.folder / "play.yml").failed(words)


def test_a_missing_group(cluster):
    (cluster.folder / "other.ini").write_text("[kvm]\nh1\n")
    cluster.play("place", inventory=cluster.folder / "other.ini").failed("the group quorate_hosts is missing")


def test_a_cluster_wide_variable_that_differs_between_hosts(cluster):
    cluster.host_vars["h2"]["quorate_instances"] = []
    cluster.play("place").failed("quorate_instances: differs between h1 and h2")


def test_a_misspelt_variable(cluster):
    cluster.play("rolling", taget="h1").failed("quorate_taget", "did you mean quorate_target?")


def test_variables_that_no_job_reads(cluster):
    del cluster.vars["quorate_instances"]
    (cluster.folder / "host_vars").mkdir()
    (cluster.folder / "host_vars/localhost.json").write_text(json.dumps({"quorate_instances": [instance("a")]}))
    output = cluster.play("place", "--check", targets_by_rack="{}").succeeded().output
    assert "No job reads quorate_targets_by_rack" in output
    assert "No job reads the quorate_instances that is set for localhost" in output
