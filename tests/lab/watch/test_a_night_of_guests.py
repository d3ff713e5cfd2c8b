"""A bad night for four hosts, with the real watcher and nobody at the keyboard. h5 is a second controller."""

import json
import subprocess
from contextlib import contextmanager

from lab.harness import wait_until
from lab.harness.watcher import Watcher
from lab.master.manager import UNITS, Managers
from lab.watch.notices import Notices

from support import playbook

LONG, SHORT = 120, 2  # graces. A run ends early once the host answers, so a long one costs nothing
UNIT = "quorate-watch-default.service"


class Night:
    def __init__(self, lab):
        self.lab, self.hosts, self.notices = lab, lab.hosts[:4], Notices(lab.folder)
        self.guests = {host: lab.guest(f"guest-of-{host}", host) for host in self.hosts}
        lab.groups = {"quorate_hosts": self.hosts}
        lab.vars["quorate_ledger"] = f"etcd://{lab.controller_address}:2379"
        lab.vars["quorate_hooks"] = {"notify": str(self.notices.hook)}
        lab.vars["quorate_heal"] = {"grace": LONG, "restarts": 1, "max_fences": 3}
        self.start_etcd()
        lab.play("adopt").succeeded()

    def start_etcd(self):
        url = f"http://{self.lab.controller_address}:2379"
        command = f"cd {self.lab.folder}; exec etcd --listen-client-urls {url} --advertise-client-urls {url}"
        self.lab.spawn(f"echo $$ >/run/etcd.pid; {command}", stderr=subprocess.DEVNULL)
        wait_until(lambda: "true" in self.lab.controller(["curl", "-s", f"{url}/health"], check=False).stdout, "etcd")

    @contextmanager
    def without_ledger(self):
        self.lab.controller("kill -KILL $(cat /run/etcd.pid)")
        yield
        self.start_etcd()

    def set_grace(self, seconds):
        self.lab.vars["quorate_heal"]["grace"] = seconds
        self.lab.write_inventory()

    def kill_qemu(self, host):
        self.lab.on(host, f"kill -KILL $(cat /run/libvirt/qemu/{self.guests[host].name}.pid)")

    def starts_of(self, guest):
        logs = (self.lab.path(host, f"/var/log/libvirt/qemu/{guest.name}.log") for host in self.hosts)
        return sum(log.read_text().count(": starting up ") for log in logs if log.exists())

    def fences(self):
        return {host: count for host in self.hosts if (count := self.lab.times_fenced(host))}


def test_a_night_of_guests(make_lab):
    night = Night(make_lab(hosts=5))
    a_guest_keeps_crashing(night)
    a_host_reboots_and_a_link_drops(night)
    nothing_is_fenced_in_doubt(night)
    two_watchers_act_once(night)
    a_watcher_is_killed_in_the_middle(night)


def a_guest_keeps_crashing(night):
    guest = night.guests["h4"]
    with Watcher(night.lab, "--interval=2") as watcher:
        night.kill_qemu("h4")
        wait_until(lambda: night.notices.all(), "the notice of the restart")
        guest.wait_counting("h4")
        night.kill_qemu("h4")
        watcher.await_log("heal exited 2")
    assert night.notices.of_problem(guest.name, "restarted it 1 time")
    assert guest.running_on() == [] and night.starts_of(guest) == 2


def a_host_reboots_and_a_link_drops(night):
    lab = night.lab
    with Watcher(lab) as watcher:
        assert "restarted it 1 time" in watcher.log and len(night.notices.all()) == 2  # it is told once
        lab.power_off("h3")
        watcher.await_log("h3 port 22 is silent")
        lab.power_on("h3")
        wait_until(night.guests["h3"].running_on, "its guest to return")
        night.guests["h3"].wait_counting("h3")

        lab.cut("h1")  # for less than the grace
        watcher.await_log("h1 port 22 is silent")
        watcher.after(lab.heal, "h1 port 22 is open", "heal exited")
    assert night.starts_of(night.guests["h4"]) == 2 and night.starts_of(night.guests["h3"]) == 2
    assert not night.fences()


def nothing_is_fenced_in_doubt(night):
    """Each fault is there before the watcher starts, as a port that changes this often would have to wait its turn."""
    lab = night.lab
    night.set_grace(SHORT)

    def heal_says(words):
        with Watcher(lab) as watcher:
            assert words in watcher.log
        assert not night.fences()

    lab.cut("h1", "controller")
    heal_says("can still reach it")
    for host in ("h1", "h2", "h3"):
        lab.cut(host)
    heal_says("only 1 of the 4 hosts answer")
    for host in ("h2", "h3"):
        lab.heal(host)
    with night.without_ledger():
        heal_says("etcd")
    lab.job("pause", reason="new switches").succeeded()
    heal_says("new switches")
    lab.heal()
    lab.job("resume").succeeded()

    away, back = lab.folder / "away", lab.folder / "back"
    off, on, booted = lab.power_cycle_command("h4").split(" && ")
    reboot = f"{off}; touch {away}; until [ -e {back} ]; do sleep .2; done; {on}; {booted}"
    maintain = [{"name": "Reboot", "shell": reboot, "delegate_to": "localhost"}, {"meta": "reset_connection"}]
    (lab.folder / "maintain.yml").write_text(json.dumps(maintain))
    lab.vars["quorate_hooks"]["maintain"] = str(lab.folder / "maintain.yml")
    rolling = lab.start("rolling", variables={"quorate_target": "h4"})
    wait_until(lambda: away.exists() or rolling.process.poll() is not None, "the reboot")
    heal_says("is left alone, since it is in maintenance")
    back.touch()
    rolling.wait().succeeded()


def two_watchers_act_once(night):
    lab, guest, log = night.lab, night.guests["h1"], "/var/log/watcher"
    settings = {name: its for name, its in playbook.environment(lab.folder).items() if name.startswith("ANSIBLE_")}
    lab.groups["quorate_watchers"] = ["h5"]
    lab.vars["quorate_watch"] = {"ansible_playbook": playbook.BIN / "ansible-playbook", "environment": settings}
    with Watcher(lab) as watcher, Managers(lab, ["h5"]):
        lab.on(
            "h5",
            f"mkdir {UNITS}/{UNIT}.d; cat >{UNITS}/{UNIT}.d/log.conf",
            stdin=f"[Service]\nStandardOutput=file:{log}",
        )
        lab.play("watch").succeeded()

        def has_ended(runs):
            return lab.path("h5", log).read_text().count("heal exited") >= runs

        wait_until(lambda: has_ended(1), "the service's first run")
        watcher.after(lambda: lab.cut("h1"), "h1 port 22 is silent", "heal exited")
        wait_until(lambda: has_ended(2) and night.notices.of_fence("h1"), "the service's run, and a notice")
        assert "h1 port 22 is silent" in lab.path("h5", log).read_text()
    (target,) = guest.running_on()
    guest.wait_counting(target)
    assert night.fences() == {"h1": 1} and night.starts_of(guest) == 2 and len(night.notices.of_fence("h1")) == 1


def a_watcher_is_killed_in_the_middle(night):
    lab, guest = night.lab, night.guests["h2"]
    fence = lab.host_vars["h2"]["quorate_fence"]["options"]
    fence["power_wait"] = 15  # the agent is still at work when the host is off
    with Watcher(lab) as watcher:
        lab.cut("h2")
        wait_until(lambda: not lab.powered("h2"), "the fence")
        watcher.kill()
    assert guest.running_on() == []
    fence["power_wait"] = 0
    with Watcher(lab):
        (target,) = wait_until(guest.running_on, "the next watcher to finish")
    guest.wait_counting(target)
    assert night.starts_of(guest) == 2 and night.fences().keys() == {"h1", "h2"}
