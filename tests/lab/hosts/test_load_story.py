"""A rebalance by the load that libvirt reports."""


def test_two_busy_guests_are_parted_and_then_left_alone(lab):
    for host in lab.hosts:
        lab.host_vars[host]["quorate_host"]["vcpus"] = 1
    guests = [lab.guest(name, "h1", busy=True) for name in ("one", "two")]
    idle = lab.guest("idle", "h3")
    lab.play("adopt").succeeded()
    lab.guest("unmanaged", "h2", busy=True)

    first = lab.play("rebalance", variables={"quorate_by": "load"}).succeeded()
    assert sorted(guest.running_on() for guest in guests) == [["h1"], ["h3"]], first.output
    [moved] = first.artifact["plan"]["assignments"]
    assert lab.guest(moved).moved_live("h1", "h3") and idle.running_on() == ["h3"]

    # With no rest, only the load keeps them where they are.
    second = lab.play("rebalance", variables={"quorate_by": "load", "quorate_rest": 0}).succeeded()
    assert not second.artifact["changed"], second.output
