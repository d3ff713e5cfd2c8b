"""Guests made by hand go through a drain, their host's death, and the loss of the ledger."""

from lab.harness import write_counter_image


def test_adopt_place_drain_evacuate_and_restore(lab):
    ledger = lab.folder / "ledger" / "cluster.db"
    ledger.parent.mkdir()
    lab.vars["quorate_ledger"] = str(ledger)
    one, two = lab.guest("one", "h1"), lab.guest("two", "h2")  # shareable, so no image lock hides a second copy
    lab.on("h1", "virsh autostart one")

    def run_ids():
        return [lab.on(host, f"virsh domid {name}").stdout for host, name in (("h1", "one"), ("h2", "two"))]

    before = run_ids()
    lab.play("adopt").succeeded()
    assert run_ids() == before

    new = lab.guest("new")
    write_counter_image(lab.shared / "counter.img")
    spec = {"virt_install_args": ["--serial", f"file,path={new.count_file}"]}
    asked = {"vcpus": 1, "memory_mb": 64, "image": "counter.img", "storage": "shared", "spec": spec}
    lab.vars["quorate_groups"] = {"apart": {"policy": "anti-affinity"}}
    lab.vars["quorate_instances"] = {"one": {"groups": "apart"}, "two": {}, "new": asked | {"groups": "apart"}}
    lab.play("place").succeeded()
    new.wait_counting("h3")
    assert run_ids() == before

    lab.play("drain", variables={"quorate_target": "h3"}).succeeded()
    assert new.moved_live("h3", "h2") and new.defined_on() == ["h2"]
    lab.play("restore", variables={"quorate_target": "h3"}).succeeded()
    assert new.moved_live("h2", "h3") and new.defined_on() == ["h3"]

    lab.cut("h1")
    lab.host_vars["h1"]["quorate_fence"] = lab.fence("h1", works=False)
    lab.play("evacuate", variables={"quorate_target": "h1"}).failed("h1", "fence")
    assert one.running_on() == one.defined_on() == ["h1"]

    # Its BMC shares its cable, and has gone with it. The lab's BMC stands for a power strip.
    dead = lab.fence("h1") | {"timeout": 3}
    dead["options"]["ip"] = lab.address("h1")
    lab.host_vars["h1"]["quorate_fence"] = [dead, lab.fence("h1", via="peer")]
    evacuated = lab.play("evacuate", variables={"quorate_target": "h1"}).succeeded()
    assert not lab.powered("h1") and lab.bmc_password not in evacuated.output
    assert "entry 1, fence_ipmilan on the controller: fence_ipmilan did not finish" in evacuated.output
    assert "h1 is fenced by entry 2, fence_ipmilan on h2: its power is off" in evacuated.output
    one.wait_counting("h2")

    lab.heal()
    lab.power_on("h1")
    assert (one.running_on(), one.defined_on()) == (["h2"], ["h1", "h2"])

    # From here on, only the hosts know of the group.
    for file in ledger.parent.iterdir():
        file.unlink()
    del lab.vars["quorate_groups"], lab.vars["quorate_instances"]
    lab.play("start").failed("quorate.cluster.adopt")
    lab.play("adopt").succeeded()
    lab.play("migrate", variables={"quorate_target": "one", "quorate_destination": "h3"}).failed("group apart")
    assert (one.running_on(), one.defined_on()) == (["h2"], ["h1", "h2"])

    lab.play("restore", variables={"quorate_target": "h1"}).succeeded()
    assert one.moved_live("h2", "h1")
    assert [(guest.running_on(), guest.defined_on()) for guest in (one, two, new)] == [
        ([host], [host]) for host in lab.hosts
    ]
