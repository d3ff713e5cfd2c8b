"""Many jobs at once on one ledger."""

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.cluster import Cluster
from support.crowd import assert_five_are_placed_apart, start_eight
from support.etcd import EtcdCluster
from support.servers import wait_until


def test_eight_runs_at_once_place_five_members_apart(tmp_path):
    with Cluster(tmp_path, hosts=5) as cluster:
        assert_five_are_placed_apart(cluster, start_eight(cluster))


@pytest.mark.parametrize("leader", ["stays", "is killed"])
def test_so_they_do_on_etcd(tmp_path, leader):
    with EtcdCluster(tmp_path / "etcd") as etcd, Cluster(tmp_path, hosts=5, quorate_ledger=etcd.address) as cluster:
        ledger, runs = connect(cluster.vars), start_eight(cluster)

        def in_the_middle():
            tables = ledger.read("instances", "steps").tables
            return len(tables["instances"]) + len(tables["steps"]) >= 2

        if leader == "is killed":
            wait_until(in_the_middle, "the second member's step", timeout=600)
            etcd.kill_leader()
        assert_five_are_placed_apart(cluster, runs)
        tables = ledger.read("instances", "steps").tables
        assert {name: record["host"] for name, record in tables["instances"].items()} == cluster.where()
        assert (tables["steps"], ledger.lease()) == ({}, None)
