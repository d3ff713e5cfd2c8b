"""Hosts and guests that are neither well nor dead."""

from lab.harness import wait_until

PANIC = bytes.fromhex("ba0505b001eef4ebfd")  # mov dx,505h; mov al,1; out dx,al; L: hlt; jmp L
WRITE_A_SECTOR = bytes.fromhex("b80103b9280030f6bb007ccd13")  # int 13h, to sector 40, which is a hole in the file


def messages(status):
    return {(one["kind"], one["subject"]): one["message"] for one in status.succeeded().artifact["findings"]}


def run_first(lab, host, guest, code):
    disk = lab.path(host, guest.disk)
    image = disk.read_bytes()
    disk.write_bytes((code + image)[:510] + image[510:])
    return image


def await_state(lab, host, name, state):
    wait_until(
        lambda: lab.on(host, ["virsh", "domstate", "--reason", name]).stdout.strip() == state, f"{name}: {state}"
    )


def test_degraded_hosts_keep_their_power_and_hold_up_no_rescue(make_lab):
    lab = make_lab(hosts=7)
    sick = {host: lab.guest(f"on-{host}", host) for host in ("h2", "h3")}
    victim = lab.guest("victim", "h1")
    lab.play("adopt").succeeded()
    lab.vars["quorate_observe_timeout"] = 15
    lab.on("h2", "kill -STOP $(cat /run/libvirtd.pid)")
    lab.on("h3", "kill -KILL $(cat /run/libvirtd.pid)")
    lab.on("h4", "mount --bind -o ro /var/lib/quorate /var/lib/quorate")
    lab.on("h5", "cd /var/lib; cp quorate/stamp.json .; mount -t tmpfs -o size=16k none quorate; cp stamp.json quorate")
    lab.on("h5", "cat /dev/zero >/var/lib/quorate/filler", check=False)
    lab.host_vars["h6"]["ansible_python_interpreter"] = "/usr/bin/no-such-python"
    lab.power_off("h1")
    causes = {
        "h2": "libvirt hangs",
        "h3": "libvirt does not answer",
        "h4": "Read-only",
        "h5": "No space",
        "h6": "python",
    }

    status = lab.play("status")
    found = messages(status)
    assert all(cause in found["host_degraded", host] for host, cause in causes.items()), found
    assert ("host_unknown", "h1") in found and not any(f"ok: [{host}]" in status.output for host in causes)

    rescue = lab.job("evacuate", target=["h1", *causes]).failed(*(f"quorate_confirm={host}" for host in causes))
    assert all(cause in rescue.output for cause in causes.values())
    victim.wait_counting("h7")
    assert all(map(lab.powered, causes))
    for host, guest in sick.items():
        guest.wait_counting(host)

    lab.on("h2", "kill -CONT $(cat /run/libvirtd.pid)")
    rescue = lab.job("evacuate", target="h3", confirm="h3").succeeded()
    assert not lab.powered("h3") and "h2 is degraded" not in rescue.output
    sick["h3"].wait_counting(rescue.artifact["plan"]["assignments"]["on-h3"])


def test_sick_guests_are_findings_and_start_deals_with_each(make_lab):
    lab = make_lab(hosts=2)
    rebooted = lab.guest("rebooted", "h1")
    killed, paused = lab.guest("killed", "h2"), lab.guest("paused", "h2")
    iso = "/var/lib/libvirt/images/tools.iso"
    lab.on("h2", f"truncate -s 1M {iso}")
    lab.guest(
        "with-cd", "h2", devices=f"<disk type='file' device='cdrom'><source file='{iso}'/><target dev='hdc'/></disk>"
    )

    panicked = lab.guest("panicked", "h2", start=False, devices="<panic model='isa'/>")
    lab.on("h2", "virsh dumpxml panicked | sed 's/<on_crash>destroy/<on_crash>preserve/' | virsh define /dev/stdin")
    sound_image = run_first(lab, "h2", panicked, PANIC)
    frozen = lab.guest("frozen", "h2", start=False, shared=False)
    run_first(lab, "h2", frozen, WRITE_A_SECTOR)
    lab.on(
        "h2",
        f"""mkdir /run/small; mount -t tmpfs -o size=64k none /run/small
        cp --sparse=always {frozen.disk} /run/small/disk
        mount --bind /run/small/disk {frozen.disk}; cat /dev/zero >/run/small/filler || true
        virsh start frozen; virsh start panicked""",
    )
    lab.play("adopt").succeeded()
    lab.power_off("h1")
    lab.power_on("h1")
    lab.on("h2", "virsh suspend paused; kill -KILL $(cat /run/libvirt/qemu/killed.pid)")
    for name, state in {
        "killed": "shut off (crashed)",
        "frozen": "paused (I/O error)",
        "panicked": "crashed (panicked)",
    }.items():
        await_state(lab, "h2", name, state)

    expected = {
        ("not_running", "rebooted"): "since its host rebooted",
        ("not_running", "killed"): "has crashed",
        ("paused", "paused"): "by a person",
        ("panicked", "panicked"): "has panicked",
        ("io_error", "frozen"): "no space for its disk vda",
        ("not_restartable", "with-cd"): "eject its CD",
    }
    found = messages(lab.play("status"))
    assert found.keys() == expected.keys() and all(words in found[key] for key, words in expected.items()), found

    lab.play("start").failed("frozen: ", "no space for its disk vda", "panicked: ", "had panicked, and was forced off")
    for guest, host in ((rebooted, "h1"), (killed, "h2"), (paused, "h2")):
        guest.wait_counting(host)
    lab.on("h2", "rm /run/small/filler")
    lab.path("h2", panicked.disk).write_bytes(sound_image)
    await_state(lab, "h2", "panicked", "crashed (panicked)")
    assert "reboot panicked on h2 (it has panicked)" in lab.play("start").succeeded().output
    frozen.wait_counting("h2")
    panicked.wait_counting("h2")

    lab.host_vars["h1"]["quorate_libvirt"]["shutdown_timeout"] = 1
    stopped = lab.job("place", instances={"rebooted": {"state": "stopped"}}).succeeded()
    assert "rebooted did not shut down within 1 s, and was forced off on h1." in stopped.output


def test_a_host_that_lets_us_log_in_is_degraded_even_if_the_agent_never_starts(make_lab):
    lab = make_lab(hosts=4, libvirt=False)
    hanging = lab.folder / "hanging-python"
    hanging.write_text("#!/bin/sh\nexec sleep 3600\n")
    hanging.chmod(0o755)
    lab.host_vars["h1"]["ansible_python_interpreter"] = str(hanging)
    lab.host_vars["h2"] |= {"ansible_pipelining": False, "ansible_remote_tmp": "/proc/no-room"}
    lab.host_vars["h3"] |= {"ansible_become": True, "ansible_become_user": "nobody", "ansible_become_exe": "false"}
    lab.host_vars["h4"] |= {"ansible_connection": "local", "ansible_python_interpreter": "/bin/false"}
    found = messages(lab.job("status", observe_timeout=1))
    assert found.keys() == {*(("host_degraded", host) for host in ("h1", "h2", "h3")), ("host_unknown", "h4")}, found
    assert "did not end within 26 s" in found["host_degraded", "h1"]
