import pytest

from support.simulation import vm

APART = [{"name": "pair", "policy": "anti-affinity"}]


def test_restore_returns_what_two_drains_moved_and_starts_what_waited(sim):
    instances = [vm("moves", hosts=["h1"]), vm("waits", hosts=["h1"], on_drain="stop"), vm("off", state="stopped")]
    sim.play("place", instances=instances).succeeded()
    sim.play("place", instances=[vm("moves", hosts=["h1", "h2", "h3"])]).succeeded()
    sim.play("drain", target="h1").succeeded(changed=True)
    sim.play("drain", target="h1").succeeded(changed=False)
    sim.play("place", instances=[vm("waits", state="running")]).succeeded(changed=False)
    assert "waiting for restore: waits" in sim.play("start").succeeded(changed=False).text
    second = sim.where()["moves"]
    sim.play("drain", target=second).succeeded()
    sim.play("restore", target="h1", check=True).succeeded(changed=True)
    sim.play("restore", target="h1").succeeded()
    sim.play("restore", target=second).succeeded()
    assert sim.where() == {"moves": "h1", "waits": "h1"}
    sim.play("restore", target=["h1", second]).succeeded(changed=False)


def test_a_refused_drain_leaves_the_host_up(sim):
    sim.play("place", instances=[vm("a", hosts=["h1"]), vm("b", home="h1")]).succeeded()
    sim.play("drain", target="h1").failed("a: No valid host", changed=False)
    assert sim.table("hosts")["h1"]["state"] == "up"
    assert sim.where()["b"] == "h1"


def test_a_move_that_fails_leaves_the_guest_running_on_its_source(sim):
    sim.play("place", instances=[vm("a", home="h1", move="cold", storage="local", disk_gb=1)]).succeeded()
    sim.guest("a")["autostart"] = True
    sim.machines["h2"].failing["arrive"] = sim.machines["h3"].failing["receive"] = "no room"
    sim.play("drain", target="h1").failed("arrive failed on h2: no room", "receive failed on h3")
    assert sim.where() == {"a": "h1"}
    assert sim.guest("a")["autostart"]
    assert not sim.machines["h2"].disks
    sim.machines["h3"].failing.clear()
    sim.play("drain", target="h1").succeeded()
    assert sim.where() == {"a": "h3"}
    assert sim.guest("a")["autostart"]


def test_waves_run_in_order(sim):
    group = [{"name": "slow", "policy": "soft-affinity", "max_moving": 1}]
    sim.play("place", groups=group, instances=[vm("a", count=5, groups=["slow"], home="h1")]).succeeded()
    planned = sim.play("drain", target="h1", check=True).succeeded().artifact["plan"]
    assert len(planned["waves"]) == 5
    assert sim.play("drain", target="h1").succeeded().artifact["plan"] == planned


def test_migrate(sim):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.play("migrate").failed("quorate_target: is not set")
    sim.play("migrate", target="b").failed('there is no instance "b"')
    sim.play("migrate", target="a", destination="h3").succeeded(changed=True)
    sim.play("migrate", target="a", destination="h3").succeeded(changed=False)
    assert sim.where() == {"a": "h3"}
    assert sim.play("rebalance").succeeded().artifact["plan"]["assignments"] == {"a": "h1"}
    sim.play("rebalance").succeeded(changed=False)


def test_hooks_run_around_a_drain_that_has_work(sim, hooks):
    calls = []
    sim.on_hook = lambda hook, host, errand: calls.append((hook, host, sim.where()["a"]))
    sim.vars["hooks"] = hooks("before_drain", "after_restore")
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    for job in ("drain", "drain", "restore", "restore"):
        sim.play(job, target="h1").succeeded()
    assert calls == [("before_drain", "h1", "h1"), ("after_restore", "h1", "h1")]


def test_rolling_reboots_every_host_and_a_rerun_goes_on_after_a_failure(sim, hooks):
    sim.vars.update(groups=APART, hooks=hooks("before_drain", "maintain", "after_restore", "health"), max_batch=1)
    pair = vm("db", count=2, groups=["pair"], on_drain="stop")
    sim.play("place", instances=[pair, vm("web", count=3)]).succeeded()
    maintained = []

    def hook(name, host, errand):
        assert {"db-1", "db-2"} & sim.where().keys()
        if name == "maintain":
            assert host not in sim.where().values()
            maintained.append(host)
            sim.power_off(host)
            sim.world.power_on(host)
            return "dpkg was interrupted" if len(maintained) == 2 else None
        return None

    sim.on_hook = hook
    assert len(sim.play("rolling", check=True).succeeded().artifact["plan"]["batches"]) == 3
    sim.play("rolling").failed("The maintain hook failed", "dpkg was interrupted", "goes on with the maintain phase")
    result = sim.play("rolling").succeeded()
    assert maintained[1] == maintained[2]
    assert sorted(maintained[:2] + maintained[3:]) == ["h1", "h2", "h3"]
    assert [batch["hosts"] for batch in result.artifact["plan"]["batches"]] == [[host] for host in maintained[2:]]
    assert len(sim.where()) == 5
    assert {record["state"] for record in sim.table("hosts").values()} == {"up"}
    assert not sim.table("runs")


def test_rolling_refuses_before_the_first_batch(sim, hooks):
    sim.play("place", instances=[vm("pinned", hosts=["h3"])]).succeeded()
    maintained = []
    sim.on_hook = lambda hook, host, errand: maintained.append(host)
    sim.play("rolling", hooks=hooks("maintain")).failed("pinned", changed=False)
    assert not maintained
    sim.play("rolling", hooks=hooks("maintain"), allow_partial=True).succeeded()
    assert sorted(maintained) == ["h1", "h2"]


def test_start_goes_by_priority_and_names_the_rest(sim):
    instances = [vm("app", home="h1"), vm("db", home="h2", priority=9), vm("far", home="h3")]
    sim.play("place", instances=instances).succeeded()
    for host in sim.machines:
        sim.power_off(host)
    sim.play("start").failed("No host answers")
    sim.world.power_on("h1")
    sim.world.power_on("h2")
    assert not sim.where()
    result = sim.play("start").failed("far: its host h3 does not answer")
    assert [[step["instance"] for step in wave] for wave in result.artifact["plan"]["waves"]] == [["db"], ["app"]]


def test_forget(sim):
    sim.play("place", instances=[vm("a", home="h1"), vm("b", home="h2")]).succeeded()
    sim.play("forget", target="h1").failed("h1 still answers")
    sim.power_off("h1")
    sim.play("forget", target="h1").failed("h1 still holds a")
    sim.play("forget", target="a").failed("may still run on the silent host h1")
    sim.play("forget", target="h1,b", confirm="a").succeeded(changed=True)
    sim.play("forget", target="h1,b").succeeded(changed=False)
    assert not (sim.table("instances") or sim.table("definitions"))
    assert sim.table("hosts").keys() == {"h2", "h3"}
    assert sim.guest("b")["running"]
    assert sim.guest("b")["mark"] is None


def test_a_rerun_drains_again_a_host_that_was_restored_meanwhile(sim, hooks):
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    sim.on_hook = lambda hook, host, errand: "no"
    sim.play("rolling", target="h1", hooks=hooks("maintain")).failed()
    assert max(sim.table("history").items())[1]["counts"] == {"migrate": 1}
    sim.play("restore", target="h1").succeeded()
    sim.on_hook = lambda hook, host, errand: "it is not empty" if host in sim.where().values() else None
    sim.play("rolling", target="h1", hooks=hooks("maintain")).succeeded()


@pytest.mark.parametrize("options", [{"job": "drain", "target": "h1"}, {"job": "migrate", "target": "a,b"}])
def test_an_affinity_group_moves_whole_or_not_at_all(sim, options):
    member = {"groups": ["pair"], "home": "h1"}
    instances = [vm("a", **member), vm("b", storage="local", disk_gb=1, **member)]
    sim.play("place", groups=[{"name": "pair", "policy": "affinity"}], instances=instances).succeeded()
    sim.machines["h2"].failing["receive"] = sim.machines["h3"].failing["receive"] = "no room"
    sim.play(**options).failed("no room", "Sent back")
    assert sim.where() == {"a": "h1", "b": "h1"}
    sim.machines["h3"].failing.clear()
    sim.play(**options).succeeded()
    assert sim.where() == {"a": "h3", "b": "h3"}
