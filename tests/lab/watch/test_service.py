"""The job `watch` under a real systemd. h2 is the controller, and h1 the cluster."""

import json
import shutil
import sysconfig

from ansible.parsing.vault import VaultLib, VaultSecret
from lab.harness import wait_until
from lab.master.manager import UNITS, Managers

from support.checkout import ROOT
from support.playbook import Outcome

UNIT = "quorate-watch-default.service"
SECRET = "hush-hush"
KEY = "/var/lib/ops/key"  # outside the project, whose name ssh would expand
# Users other than root may be unable to reach the tests' own Python.
ANSIBLE = '#!/bin/sh\nPYTHONPATH=/run/packages exec /usr/bin/python3 -m ansible playbook "$@"\n'


class Project:
    """A folder with a name that systemd would take apart, with the collection and a vault in it."""

    def __init__(self, lab):
        self.lab = lab
        self.folder = lab.folder / 'it\'s 100%h "${odd}"'
        for part in ("extensions", "meta", "playbooks", "plugins", "roles"):
            shutil.copytree(ROOT / part, self.folder / "collections/ansible_collections/quorate/cluster" / part)
        lab.groups = {"quorate_hosts": ["h1"]}
        lab.vars |= {"quorate_provider": "process", "quorate_ledger": "h1:/var/lib/ledger.db"}
        lab.vars["quorate_inventory"] = "{{ vaulted_name }}"
        lab.host_vars["h1"]["quorate_fence"]["options"]["password"] = "{{ lookup('env', 'BMC_PASSWORD') }}"
        vaulted = VaultLib().encrypt("vaulted_name: prod", VaultSecret(b"sesame")).decode()
        settings = "[defaults]\ncollections_path = collections\ninternal_poll_interval = 0.01\npipelining = true\n"
        files = {"group_vars/all.yml": vaulted, "password": "sesame", "ansible.cfg": settings}
        files["bin/ansible-playbook"] = ANSIBLE
        files |= dict.fromkeys(("prod.json", "other.json"), lab.write_inventory().read_text())
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        (self.folder / "bin/ansible-playbook").chmod(0o755)
        lab.on("h2", ["mount", "--mkdir", "--bind", sysconfig.get_path("purelib"), "/run/packages"])
        lab.on("h2", "useradd --create-home --home-dir /var/lib/ops ops")
        lab.on("h2", ["install", "--owner=ops", "--mode=600", lab.folder / "key", KEY])

    def watch(self, *arguments, user="root", inventory="prod.json", **keys):
        keys = {"environment": {"BMC_PASSWORD": SECRET}, **keys}
        command = ["runuser", "-u", user, "--", "env", "-C", self.folder, f"BMC_PASSWORD={SECRET}"]
        command += [f"PATH={self.folder}/bin:/usr/bin", "ansible-playbook", "quorate.cluster.watch", "-i", inventory]
        command += ["--vault-password-file", "password", "-e", json.dumps({"quorate_watch": keys}), *arguments]
        done = self.lab.on("h2", command, check=False)
        assert SECRET not in done.stdout + done.stderr
        return Outcome(done.returncode, done.stdout + done.stderr, {})

    def watchers(self):
        """The user of each, by its process id."""
        lines = self.lab.on("h2", "ps -ww -eo pid,user,args").stdout.splitlines()
        assert SECRET not in "".join(lines)
        return dict(line.split()[:2] for line in lines if "watcher.py" in line)


def test_the_life_of_the_service(make_lab):
    lab = make_lab(hosts=2, libvirt=False)
    project, unit_file = Project(lab), lab.path("h2", f"{UNITS}/{UNIT}")
    with Managers(lab, ["h2"]) as managers:
        project.watch("--check", environment={}).failed("differ in their quorate_fence", "quorate_watch.environment")
        assert "would be installed" in project.watch("--check").succeeded().output and not unit_file.exists()

        said = project.watch("-e", f"token={SECRET}", check=True).succeeded().output
        assert "acts on nothing" in said and "logged in to 1 of 1 host" in said and "says: Probing 1 port\n" in said
        (first,) = project.watchers()
        assert SECRET not in unit_file.read_text()
        assert lab.path("h2", "/etc/quorate/watch-default.json").stat().st_mode & 0o777 == 0o600
        assert "changed=0" in project.watch("-e", f"token={SECRET}", check=True).succeeded().output
        project.watch(inventory="other.json", state="absent").failed("watches another inventory", "prod.json")
        assert list(project.watchers()) == [first]

        lab.on("h2", ["kill", "-KILL", first])
        wait_until(lambda: project.watchers().keys() - {first}, "systemd to start it again")

        # From another machine, as a system unit that runs as a user.
        lab.groups["quorate_watchers"] = ["h2"]
        there = {"folder": project.folder, "inventory": "prod.json", "user": "ops"}
        there |= {"ansible_playbook": project.folder / "bin/ansible-playbook", "arguments": "--vault-id password"}
        lab.vars |= {"vaulted_name": "prod", "quorate_watch": there}
        lab.play("watch").failed("could log in to no host", "Permission denied")
        there["arguments"] += f" --private-key {KEY}"
        assert lab.play("watch").succeeded().artifact["watchers"]["h2"]["change"] == "updated"
        assert list(project.watchers().values()) == ["ops"]
        project.watch(user="ops", state="absent").failed("run this job with become")
        assert "was removed" in project.watch(state="absent").succeeded().output
        assert not project.watchers() and not unit_file.exists() and lab.files("h2", "/etc/quorate") == []

        # As a user's unit. The lab has no logind, which would let the user linger.
        managers.log_in("h2", "ops")
        project.watch(f"--private-key={KEY}", user="ops").failed("would end at logout", "loginctl enable-linger ops")
        lab.on("h2", "mkdir -p /var/lib/systemd/linger; touch /var/lib/systemd/linger/ops")
        assert "journalctl --user" in project.watch(f"--private-key={KEY}", user="ops").succeeded().output
        assert list(project.watchers().values()) == ["ops"]
        assert lab.path("h2", f"/var/lib/ops/.config/systemd/user/default.target.wants/{UNIT}").is_symlink()
        project.watch(user="ops", state="absent").succeeded()
        assert not project.watchers()
