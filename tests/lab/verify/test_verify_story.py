"""`verify` passes on a sound cluster, and finds each fault that is planted in it."""

import os
import signal

from lab.harness import wait_until
from lab.master.manager import UNITS, Managers

UNIT = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
# That guard knew no `trial`, and its units named no interpreter.
AS_FIRST_RELEASED = f"""sed -i 's/== "trial"/== "xxxxx"/' /var/lib/quorate/masters/clock/guard
sed -i 's|"/usr/bin/python3" "-I" ||' {UNITS}/quorate-guard-clock.service; systemctl daemon-reload"""


def traces(lab, hosts):
    """All that a run might leave: files in the pool, listeners, and changes to the hosts' records."""
    command = "ss -Hltn sport ge 49152; find /var/lib/quorate -type f -printf '%p %T@\\n' | sort"
    return sorted(os.listdir(lab.shared)), [lab.on(host, command).stdout for host in hosts]


def reject(lab, host, rule):
    chain = f"chain input {{ type filter hook input priority 0; {rule} reject with tcp reset; }};"
    lab.on(host, ["nft", f"table inet firewall {{ {chain} }}"])


def message(outcome, kind):
    return " ".join(one["message"] for one in outcome.artifact["findings"] if one["kind"] == kind)


def test_a_sound_cluster_passes_and_each_fault_is_found(lab):
    lab.vars["quorate_master"] = {"name": "clock", "service": "systemd", "unit": "clock"}
    lab.vars["quorate_ledger"] = ledger = lab.folder / "ledger.db"
    lab.guest("web", "h1")
    with Managers(lab):
        for host in lab.hosts:
            lab.on(host, f"cd {UNITS}; tee clock.service >libvirt-guests.service", stdin=UNIT)
            lab.on(host, "systemctl enable clock libvirt-guests")
        # Harmless while the service is disabled.
        lab.on("h2", "echo ON_BOOT=start >/etc/default/libvirt-guests; systemctl disable libvirt-guests")
        lab.job("master_init", candidate="h1").succeeded()
        lab.on("h3", AS_FIRST_RELEASED)
        before = traces(lab, lab.hosts)

        killed = lab.start("verify")
        wait_until(lambda: len(list(lab.shared.glob(".quorate-verify-*"))) == 3, "the samples")
        os.killpg(killed.process.pid, signal.SIGKILL)
        killed.wait()
        assert traces(lab, lab.hosts) != before

        sound = lab.job("verify", "-v").succeeded()
        proved = [line.split()[0] for line in sound.artifact["summary"][2:]]
        assert proved == ["Boot:", "Fences:", "Ledger:", "Master", "Migration:", "Pool"], sound.output
        assert sound.findings == set() and not sound.artifact["changed"] and lab.bmc_password not in sound.output
        assert traces(lab, lab.hosts) == before and not ledger.exists()

        lab.vars["quorate_ledger"] = "h2:/var/lib/ledger.db"
        lab.job("adopt").succeeded()
        lab.on("h1", "virsh autostart web")
        lab.on("h2", "systemctl enable libvirt-guests")
        lab.host_vars["h1"]["quorate_fence"] = lab.fence("h1", works=False)
        lab.on("h3", "mount --bind /dev/null $(command -v ipmitool)")  # only a failover would run an agent there
        lab.on("h3", f"mount -t tmpfs -o mode=755 none {lab.shared}")
        lab.on("h2", "sed -i '/IdentityFile/d' /etc/ssh/ssh_config")
        reject(lab, "h1", "tcp dport 49152-49215")
        lab.on("h1", f"sed -i 's|/usr/bin/python3|/usr/bin/python3.8|' {UNITS}/quorate-guard-clock.service")
        lab.on("h3", f"rm -r {UNITS}/clock.service.d; systemctl daemon-reload")
        before = traces(lab, lab.hosts)
        found = lab.job("verify", "--check").failed("verify --check: ", "Fix: ")
        assert found.findings == {
            ("autostart_on", "web"),
            ("libvirt_guests_starts", "h2"),
            ("ledger_at_risk", "h2"),
            ("fence_failed", "h1"),
            ("fence_failed", "h2"),
            ("pool_unavailable", "h3"),
            ("pool_not_shared", "h3"),
            ("migration_failed", "h2"),
            ("migration_port_closed", "h1"),
            ("guard_broken", "h1"),
            ("guard_unheard", "h2"),
            ("guard_broken", "h3"),
        }, found.output
        assert "The fence of h2 gives no status from h3:" in message(found, "fence_failed")
        assert "python3.8" in message(found, "guard_broken") and "without asking" in message(found, "guard_broken")
        assert all(one["mend"] for one in found.artifact["findings"]) and "Proved:" not in found.output
        assert traces(lab, lab.hosts) == before and lab.on("h3", f"ls -A {lab.shared}").stdout == ""
        assert all(map(lab.powered, lab.hosts))


def test_faults_that_hide_beside_a_dead_and_a_hung_host(make_lab):
    lab = make_lab(hosts=5)
    del lab.groups["quorate_voters"]
    lab.guest("web", "h1", start=False)
    closed = lab.folder / "closed"
    closed.mkdir(mode=0o750)
    for host in lab.hosts:
        lab.host_vars[host]["quorate_libvirt"]["pools"]["closed"] = str(closed)
    lab.power_off("h4")
    lab.on("h5", "kill -STOP $(</run/libvirtd.pid)")
    lab.on("h3", f"mount --bind -o ro {lab.shared} {lab.shared}")
    lab.host_vars["h1"]["quorate_fence"] = lab.fence("h4")
    lab.host_vars["h2"]["quorate_fence"] = lab.fence("h2", via="h2")
    lab.host_vars["h3"]["quorate_fence"] = {"agent": "manual"}
    del lab.host_vars["h4"]["quorate_fence"]
    lab.host_vars["h3"]["quorate_libvirt"]["migration_uri"] = "qemu+ssh://h1/system"
    # A login that never ends. Only the controller's go through.
    hang = f"Match Address {lab.address('h1')},{lab.address('h3')}\nForceCommand sleep 600\n"
    lab.on("h2", "cat >>/etc/ssh/sshd_config; kill -HUP $(pgrep -of 'sshd -D')", stdin=hang)

    found = lab.job("verify", observe_timeout=12).failed()
    assert found.findings == {
        ("host_unknown", "h4"),
        ("host_degraded", "h5"),
        ("fence_misdirected", "h1"),
        ("fence_on_victim", "h2"),
        ("fence_missing", "h3"),
        ("fence_missing", "h4"),
        ("migration_failed", "h2"),
        ("migration_failed", "h3"),
        *(("pool_denied", host) for host in ("h1", "h2", "h3")),
    }, found.output
    assert "12 s" in message(found, "migration_failed") and "another machine" in message(found, "migration_failed")
    assert "Permission denied for QEMU" in message(found, "pool_denied")
    assert "h3 cannot write in the pool shared" in message(found, "pool_denied")
    assert os.listdir(lab.shared) == ["web.img"] and os.listdir(closed) == []
    assert lab.on("h1", "pgrep -x ssh", check=False).stdout == ""
