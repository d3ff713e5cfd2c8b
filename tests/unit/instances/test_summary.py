"""The summary says what is so, also when a job ends early or is made of other jobs."""

from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.jobs import drain, restore
from support.simulation import vm


def test_a_job_may_call_two_others(sim, monkeypatch):
    def there_and_back(cluster, hosts, first=drain.drain):
        yield from first(cluster, hosts)
        yield from restore.restore(cluster, hosts)

    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    monkeypatch.setattr(drain, "drain", there_and_back)
    result = sim.play("drain", target="h1").succeeded()
    assert result.steps == [("migrate", "a")] * 2 and sim.where() == {"a": "h1"}
    assert result.artifact["notes"] == [] and "Next:" not in result.text


def test_a_drain_that_stops_half_way_does_not_pass_for_done(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.at("before send", lambda: [setattr(sim.machines[host], "cut", True) for host in ("h2", "h3")])
    text = sim.play("drain", target="h1").failed("a (migrate unfinished)", "drain again").text
    assert "When the work is done" not in text


def test_each_failure_is_told_once(sim):
    for machine in sim.machines.values():
        machine.failing["create"] = "no luck"
    (left,) = sim.play("place", instances=[vm("a")]).failed().artifact["plan"]["unplaced"]
    assert left["reason"].count("no luck") == len(sim.machines)
