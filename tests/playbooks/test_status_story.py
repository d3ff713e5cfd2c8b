import json
import os
import signal

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.cluster import Cluster, instance
from support.servers import wait_until
from support.voters import Voters


@pytest.fixture
def cluster(tmp_path):
    instances = [instance("db", home="h1", groups="db"), instance("web", home="h2"), instance("job", home="h3")]
    with Cluster(tmp_path, quorate_instances=instances, quorate_groups={"db": {"policy": "anti-affinity"}}) as made:
        yield made


def found(outcome):
    assert all(one["mend"] in outcome.output for one in outcome.artifact["findings"])
    return [(one["kind"], one["subject"]) for one in outcome.artifact["findings"]]


def files_of(cluster):
    paths = [cluster.ledger, *cluster.folder.glob("h?/state/**/*.json")]
    return {path: path.read_bytes() for path in paths}


def test_status_through_a_bad_night(cluster):
    cluster.vars["quorate_instances"].append(instance("huge", memory_mb=10**6))
    cluster.play("place", allow_partial=True).succeeded()

    # Another run holds the lease, a host is silent, and a guest has crashed.
    with connect(cluster.vars) as ledger:
        token = ledger.acquire({"job": "drain"})
        cluster.hosts["h1"].cut()
        os.killpg(cluster.hosts["h3"].running()["job"], signal.SIGKILL)
        wait_until(lambda: "job" not in cluster.running(), "the guest to end")
        before, page, metrics = files_of(cluster), cluster.folder / "status.html", cluster.folder / "quorate.prom"
        outcome = cluster.play("status", report=str(page), metrics=str(metrics), fail_on_findings="no").succeeded()
        assert files_of(cluster) == before
        ledger.release(token)
    assert found(outcome) == [("host_unknown", "h1"), ("not_running", "job")]
    assert (outcome.artifact["complete"], outcome.artifact["changed"]) == (True, False)
    assert "huge: No valid host" in outcome.output and "Could not match" not in outcome.output
    roles = {role["id"]: role["members"] for role in outcome.artifact["status"]["roles"]}
    assert roles["db"][0]["stateDetail"] == {"lastKnownContainerState": "unknown"}
    assert outcome.artifact["status"]["memberStateRollup"]["membersNotScheduled"]
    assert all(words in page.read_text() for words in ("No route to host", "3 created", "huge"))
    assert 'quorate_findings{cluster="default",kind="host_unknown"} 1' in metrics.read_text()

    # Someone vouches for a host that is not off.
    cluster.host_vars["h1"]["quorate_fence"] = {"agent": "manual"}
    cluster.play("evacuate", target="h1", confirm_fenced="h1").succeeded()
    cluster.hosts["h1"].power_on()
    outcome = cluster.play("status", fail_on_findings=True).failed("status: failed", "quorate_fail_on_findings")
    assert found(outcome) == [("running_twice", "db"), ("not_running", "job")]


def test_status_asks_the_voters_also_those_that_run_no_guests(cluster):
    (cluster.folder / "voters").mkdir()
    voters = Voters(cluster.folder / "voters")
    voters.play("master_init", candidate="n2").succeeded()

    def status():
        inventory = cluster.inventory()
        group = {"quorate_voters": {"hosts": voters.host_vars, "vars": voters.vars}}
        inventory.write_text(json.dumps(json.loads(inventory.read_text()) | group))
        return cluster.play("status", inventory=inventory).succeeded()

    voters.silence("n1")
    outcome = status()
    assert "Master of db: n2 (agreed; silent: n1)" in outcome.output
    assert (outcome.artifact["verdict"]["master"], found(outcome)) == ("n2", [("voter_unknown", "n1")])

    voters.silence("n2")
    for host in cluster.hosts.values():
        host.cut()
    silent = [("voter_unknown", "n1"), ("voter_unknown", "n2"), *(("host_unknown", name) for name in cluster.hosts)]
    assert found(status()) == [("master_not_agreed", "db"), *silent]
    assert not cluster.ledger.exists()
