"""A unit that runs on the master alone, under a real systemd, with an IPv6 address."""

from lab.harness import wait_until
from lab.master.manager import UNITS, Managers

UNIT = """[Service]
ExecStart=/bin/sh -c 'echo started >>/var/log/starts; exec sleep infinity'
[Install]
WantedBy=multi-user.target
"""
ADDRESS = "2001:db8::100"
GUARD = "quorate-guard-clock"
NO_STATE = "[Service]\nInaccessiblePaths=/var/lib/quorate\n"  # stands in for a policy that shuts systemd out


def test_the_guard_keeps_a_replaced_master_down_at_boot(make_lab):
    lab = make_lab(libvirt=False)
    lab.vars["quorate_master"] = {"name": "clock", "service": "systemd", "unit": "clock", "address": f"{ADDRESS}/64"}
    lab.host_vars["h3"]["quorate_voter"] = {"witness": True}
    lab.controller("ip address add 2001:db8::1/64 dev br0 nodad")

    def join_network(host):
        lab.on(host, f"ip address add 2001:db8::1{host[1]}/64 dev br0 nodad")

    def address_leads_to(host):
        mac = lab.on(host, "ip -brief link show br0").stdout.split()[2]
        return mac in lab.controller(f"ip neigh show {ADDRESS}").stdout

    def reboot(host):
        lab.power_off(host)
        lab.power_on(host)
        join_network(host)
        lab.on(host, "mount -o remount,bind,noexec /var/lib")
        managers.boot(host)

    with Managers(lab) as managers:
        for host in ("h1", "h2"):
            join_network(host)
            lab.on(host, f"cat >{UNITS}/clock.service; systemctl enable clock", stdin=UNIT)
        lab.on("h2", f"mkdir {UNITS}/run-.service.d; cat >{UNITS}/run-.service.d/no.conf", stdin=NO_STATE)
        outcome = lab.play("master_init", variables={"quorate_candidate": "h1"})
        outcome.failed("not installed on h2", "systemd cannot run it")
        assert not lab.path("h2", f"{UNITS}/clock.service.d").exists()
        lab.on("h2", f"rm -r {UNITS}/run-.service.d")
        assert "cannot ask" not in lab.play("master_init").succeeded().output
        lab.controller(f"ping -c 1 -w 60 {ADDRESS}")
        assert address_leads_to("h1")

        lab.power_off("h1")
        lab.play("master_failover").succeeded()
        assert managers.state("h2", "clock") == "active" and address_leads_to("h2")

        reboot("h1")
        ended = ["systemctl", "show", "--value", "-p", "SubState", GUARD]
        wait_until(lambda: lab.on("h1", ended).stdout.strip() == "exited", "the guard to decide")
        lab.on("h1", "systemctl start clock")
        assert managers.state("h1", "clock") == "inactive"
        assert lab.path("h1", "/var/log/starts").read_text() == "started\n"

        reboot("h2")
        wait_until(lambda: ADDRESS in lab.on("h2", "ip address").stdout, "the guard to take the address")
        assert managers.state("h2", "clock") == "active"
