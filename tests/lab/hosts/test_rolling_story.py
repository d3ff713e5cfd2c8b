"""Every host is restarted in turn, under a pair of guests that cannot move."""

import json


def test_a_round_of_reboots_that_fails_halfway_is_finished_by_a_rerun(lab):
    guests = [lab.guest("db1", "h1", shared=False), lab.guest("db2", "h2", shared=False), lab.guest("web", "h3")]
    for host in lab.hosts:
        lab.host_vars[host]["quorate_libvirt"]["shutdown_timeout"] = 0  # these guests ignore the power button
    rebooted, fixed = lab.folder / "rebooted", lab.folder / "fixed"
    rebooted.touch()
    cycle = f"{lab.power_cycle_command('{{ inventory_hostname }}')}; echo {{{{ inventory_hostname }}}} >>{rebooted}"
    maintain = [
        {"name": "Fail in the second batch", "shell": f"test ! -s {rebooted} || test -e {fixed}"},
        {"name": "Reboot", "shell": cycle, "delegate_to": "localhost"},
        {"meta": "reset_connection"},
    ]
    (lab.folder / "maintain.yml").write_text(json.dumps(maintain))
    lab.vars["quorate_hooks"] = {"maintain": str(lab.folder / "maintain.yml")}
    lab.vars["quorate_groups"] = {"db": {"policy": "anti-affinity"}}
    lab.vars["quorate_instances"] = {"db1": {"groups": "db"}, "db2": {"groups": "db"}}
    lab.play("adopt").succeeded()

    def boots():
        return {lab.on(host, "cat /proc/sys/kernel/random/boot_id").stdout for host in lab.hosts}

    before, census = boots(), lab.folder / "census"
    lab.spawn(f"while sleep .2; do pgrep -cf 'guest=db[12],' || :; done >{census}")

    lab.play("rolling").failed("maintain", "quorate.cluster.rolling again")
    assert len(rebooted.read_text().split()) == 2  # side by side, or the later one would have failed

    fixed.touch()
    lab.play("rolling").succeeded()
    assert sorted(rebooted.read_text().split()) == lab.hosts and not boots() & before
    assert min(map(int, census.read_text().split())) == 1
    assert [guest.running_on() for guest in guests] == [["h1"], ["h2"], ["h3"]]
    assert lab.on("h3", "virsh domstate --reason web").stdout.strip() == "running (migrated)"
