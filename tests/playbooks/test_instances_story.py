"""The main jobs through ansible-playbook. Their breadth is in tests/unit/jobs, which drives the same engine."""

import pytest

from support.cluster import Cluster, instance


@pytest.fixture
def cluster(tmp_path):
    groups = [{"name": "web", "policy": "Anti_Affinity"}]
    instances = [instance("web", count="2", groups="web"), instance("db", priority=5)]
    with Cluster(tmp_path, quorate_groups=groups, quorate_instances=instances) as cluster:
        yield cluster


def test_place_drain_evacuate_and_restore(cluster):
    check = cluster.play("place", "--check", report=str(cluster.folder / "plan.html")).succeeded()
    assert not cluster.running()
    assert not cluster.ledger.exists()
    assert not cluster.hosts["h1"].state_dir.exists()
    assert "web-2" in (cluster.folder / "plan.html").read_text()

    placed = cluster.play("place").succeeded()
    first = cluster.where()
    assert placed.artifact["plan"]["assignments"] == check.artifact["plan"]["assignments"] == first
    assert (placed.artifact["job"], placed.artifact["complete"], placed.artifact["changed"]) == ("place", True, True)

    one, other = first["web-1"], first["web-2"]
    drained = cluster.play("drain", target=one).succeeded()
    assert f"Wave 1 of 1: migrate web-1 from {one} to" in drained.output
    assert one not in cluster.where().values()

    refused = cluster.play("drain", target=other).failed("web-2: No valid host", "anti-affinity", "quorate_waive")
    assert not refused.artifact["changed"]
    cluster.play("restore", target=one).succeeded()
    assert cluster.where() == first

    cluster.hosts[other].cut()
    cluster.play("evacuate", target=other).succeeded()
    assert cluster.hosts[other].is_off
    assert cluster.where().keys() == first.keys()

    again = cluster.play("place").succeeded()
    assert not again.artifact["changed"]
    assert "changed=1" not in again.output

    cluster.play("restore", target=other).succeeded()
    assert cluster.where() == first
