"""The job as a whole, on simulated hosts."""

from ansible_collections.quorate.cluster.plugins.module_utils.encoding import encoded
from support.simulation import Simulation, vm
from support.voting_cluster import VotingCluster


def test_a_ledger_out_of_reach_is_one_finding_among_others(tmp_path):
    sim = Simulation(tmp_path, hosts=2)
    sim.play("adopt").succeeded()
    sim.host_vars["h1"]["quorate_fence"] = sim.host_vars["h2"]["quorate_fence"] = None
    for ledger in ("etcd://127.0.0.1:1", str(tmp_path / "another.db")):
        findings = sim.play("verify", ledger=ledger).failed().artifact["findings"]
        assert [one["kind"] for one in findings] == ["ledger_unusable", "fence_missing", "fence_missing"]


class WithSoundGuards(VotingCluster):
    def _reply(self, title, call):
        if call.module == "_verify":
            return {"replies": [encoded({"unheard": {}}) for __ in call.arguments["requests"]]}
        if call.module == "fence":
            self.fence_runs.add((call.arguments["options"]["plug"], call.host, bool(call.fence_of)))
            return {"state": "on"}
        return super()._reply(title, call)


def test_where_each_fence_is_tried_and_who_needs_none(tmp_path):
    sim = WithSoundGuards(tmp_path, ["h1", "db", "far", "idle"], hosts=2, instances=[vm("db")])
    sim.fence_runs = set()
    for host, its in sim.host_vars.items():
        its["quorate_fence"]["options"] = {"plug": host}
    sim.voter_vars["far"]["quorate_fence"] = {"agent": "fence_test", "options": {"plug": "far"}, "via": "h2"}
    sim.voter_vars["idle"]["quorate_voter"] = {"promotable": False}

    def unfenced():
        findings = sim.play("verify").failed().artifact["findings"]
        return [one["subject"] for one in findings if one["kind"] == "fence_missing"]

    assert unfenced() == ["db", "idle"]
    sim.play("place").succeeded()
    assert unfenced() == ["idle"]
    without_become = {("h1", "localhost", True), ("h2", "localhost", True), ("far", "h2", True)}
    assert sim.fence_runs == {*without_become, ("h1", "db", False), ("h1", "far", False)}
