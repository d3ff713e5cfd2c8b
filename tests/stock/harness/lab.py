"""What a test does to the stock hosts."""

import json
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.harness import wait_until

from support import playbook

from . import site
from .guests import Guest

_NOISE = re.compile(r'Not locking "\S+" on the host')  # at every opening of a shared disk


class Lab:
    """One story's view of the running lab in `folder`, with an inventory and a ledger of its own."""

    hosts = ("h1", "h2")
    machines = ("nas", *hosts)
    network = site.NETWORK

    def __init__(self, folder):
        self.folder = Path(folder)
        assert (self.folder / "enter").exists(), f"no lab runs in {folder}"
        self.story = Path(tempfile.mkdtemp(prefix="story-", dir=folder))
        self.vars = {
            "ansible_user": "ops",
            "ansible_become": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            "quorate_ledger": str(self.story / "ledger.db"),
            "quorate_fence": {"agent": f"{folder}/fence_stock", "options": {"plug": "{{ inventory_hostname }}"}},
        }
        self.host_vars = {host: {} for host in self.machines}
        self.groups = {"quorate_hosts": list(self.hosts)}

    def controller(self, command, *, check=True, stdin="", timeout=300):
        """Run a shell line, or a list of arguments, on the controller. Returns a CompletedProcess with text."""
        done = subprocess.run(
            [self.folder / "enter", *_arguments(command)], input=stdin, capture_output=True, text=True, timeout=timeout
        )
        assert done.returncode == 0 or not check, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def on(self, host, command, **options):
        """Like `controller`, as root on a host or on nas."""
        ssh = ["ssh", "-F", self.folder / "ssh_config", f"root@{host}"]
        return self.controller([*ssh, shlex.join(_arguments(command))], **options)

    def on_hosts(self, command, **options):
        """Like `on`, on h1 and h2 at once. Returns what each printed."""
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda host: self.on(host, command, **options).stdout, self.hosts))

    def files(self, host, folder):
        return sorted(self.on(host, ["ls", "-A", folder]).stdout.splitlines())

    def start(self, name, *arguments, variables=None, env=None):
        """Start a job, or a playbook's file, on the controller. Returns a support.playbook.Run."""
        inventory = self.story / "inventory.json"
        groups = {
            group: {"hosts": {host: self.host_vars[host] for host in members}, "vars": self.vars}
            for group, members in self.groups.items()
        }
        inventory.write_text(json.dumps(groups))
        return playbook.Run(
            name,
            inventory,
            *arguments,
            folder=self.story,
            variables=variables,
            prefix=[self.folder / "enter", "env", "-C", self.story],
            env={**self.ansible_environment, **(env or {})},
        )

    @property
    def ansible_environment(self):
        return {"ANSIBLE_SSH_ARGS": f"-F {self.folder}/ssh_config", "ANSIBLE_TIMEOUT": "30"}

    def play(self, name, *arguments, **options):
        """Like `start`, but waits. Returns a support.playbook.Outcome."""
        return self.start(name, *arguments, **options).wait()

    def reinstall(self, bare=()):
        """Boot every machine from a new copy of the image, with blank disks beside it. `bare` hosts have no libvirt."""
        self.controller([self.folder / "machines.sh", "reinstall", *bare])
        for machine in self.machines:
            self.power_on(machine)

    def powered(self, host):
        return (self.folder / f"{host}.pid").exists()

    def power_off(self, host):
        self.controller([self.folder / "machines.sh", "power_off", host])

    def power_on(self, host):
        """Switch it on, unless a fence agent has, and wait until it has booted."""
        self.controller([self.folder / "machines.sh", "power_on", host])

        def booted():
            assert self.powered(host), f"{host} has stopped:\n{self.console(host)[-4000:]}"
            state = self.on(host, "systemctl is-system-running --wait", check=False, timeout=600).stdout
            return state.strip() in ("running", "degraded")

        wait_until(booted, f"{host} to boot", timeout=600, interval=1)

    def guest(self, name):
        return Guest(self, name)

    def console(self, host):
        """What the kernel and systemd have printed in all boots since `reinstall`, also while the host is off."""
        printed = (self.folder / f"{host}.log").read_text(errors="replace")
        return "\n".join(line for line in printed.splitlines() if line and not _NOISE.fullmatch(line))

    def apparmor_denials(self, host):
        """From the console, since a power cut loses the journal's last lines."""
        return [line for line in self.console(host).splitlines() if 'apparmor="DENIED"' in line]


def _arguments(command):
    return ["bash", "-ec", command] if isinstance(command, str) else [str(argument) for argument in command]
