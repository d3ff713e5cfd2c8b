"""The job as a whole, on simulated hosts."""

from support.simulation import Simulation


def test_a_ledger_out_of_reach_is_one_finding_among_others(tmp_path):
    sim = Simulation(tmp_path, hosts=2)
    sim.play("adopt").succeeded()
    sim.host_vars["h1"]["quorate_fence"] = sim.host_vars["h2"]["quorate_fence"] = None
    for ledger in ("etcd://127.0.0.1:1", str(tmp_path / "another.db")):
        findings = sim.play("verify", ledger=ledger).failed().artifact["findings"]
        assert [one["kind"] for one in findings] == ["ledger_unusable", "fence_missing", "fence_missing"]
