"""The main jobs through ansible-playbook. Their breadth is in tests/unit/instances, which drives the same engine."""

import json

import pytest

from support.cluster import SLEEP, Cluster, instance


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


def test_names_stay_text_and_secrets_stay_out_of_the_log(tmp_path):
    name = """{{ 7 * 7 }} <b> 'é' "$(id)" {% raw"""
    with Cluster(tmp_path, hosts=2) as cluster:
        for own in cluster.host_vars.values():
            own["quorate_fence"]["options"]["password"] = "hush-hush"
        request = (
            f"[{{name: !unsafe {json.dumps(name)}, vcpus: 1, memory: 1G, storage: nfs, spec: {json.dumps(SLEEP)}}}]"
        )
        (tmp_path / "more.yml").write_text(f"quorate_instances: {request}\n")
        placed = cluster.play("place", "-e", f"@{tmp_path}/more.yml").succeeded()
        assert placed.artifact["plan"]["assignments"] == cluster.where() == {name: "h1"}

        cluster.hosts["h1"].cut()
        refused = cluster.play("evacuate", "--check", target="h1", avoid="h2").failed(name)
        assert refused.artifact["plan"]["unplaced"][0]["instance"] == name
        evacuated = cluster.play("evacuate", "-vvvv", target="h1").succeeded()
        assert cluster.where() == {name: "h2"}
        assert "hush-hush" not in evacuated.output
        assert b"hush-hush" not in cluster.ledger.read_bytes()
