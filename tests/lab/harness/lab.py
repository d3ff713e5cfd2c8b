"""A controller and its hosts, and what a test does to them."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support import playbook
from support.checkout import ROOT

from . import cuts, site
from .guests import Guest
from .waiting import wait_until

TOOLS = ROOT / ".cache" / "lab"  # what install.sh unpacks

_HOST_OWNED = ("/etc", "/var/lib", "/var/log", "/var/cache", "/var/tmp")


class Lab:
    """A context manager. Hosts are named h1, h2 and so on."""

    network = site.NETWORK
    controller_address = site.CONTROLLER
    bmc_password = site.BMC_PASSWORD
    address = staticmethod(site.address)

    def __init__(self, hosts=3, libvirt=True):
        assert os.geteuid() == 0, "the lab needs root; run make test-lab"
        assert hosts <= site.MAX_HOSTS
        self.hosts = [f"h{number}" for number in range(1, hosts + 1)]
        self.folder = Path(tempfile.mkdtemp(prefix="quorate-lab-"))
        self.folder.chmod(0o755)  # PostgreSQL does not run as root
        self.shared = self.folder / "shared"
        self.shared.mkdir()
        site.write(self.folder, self.hosts, libvirt)
        self._cuts = []
        # The inventory, which a test may edit between playbooks.
        self.groups = {"quorate_hosts": list(self.hosts), "quorate_voters": list(self.hosts)}
        self.vars = {}
        self.host_vars = {host: self._default_variables(host) for host in self.hosts}

    def __enter__(self):
        with (self.folder / "controller.log").open("w") as log:
            self._process = subprocess.Popen(
                self._machines("run"), stdin=subprocess.PIPE, stdout=log, stderr=log, cwd="/", start_new_session=True
            )
        try:
            wait_until(lambda: (self.folder / "ready").exists() or self._process.poll() is not None, "the controller")
            assert self._process.poll() is None, "the lab did not start; run tests/lab/install.sh"
            init = _only_child(_only_child(self._process.pid))
            self.prefix = ["nsenter", "--target", str(init), "--net", "--mount", "--pid", "--uts", "--ipc"]
            for host in self.hosts:
                self.controller(self._machines("await_host", host))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for log in sorted(self.folder.glob("*.log")):  # pytest shows these if the test failed
            print(f"--- {log.name}", *log.read_text(errors="replace").splitlines()[-8:], sep="\n")
        self._process.stdin.close()
        self._process.wait(120)

    def controller(self, command, *, check=True, stdin="", timeout=300):
        """Run a shell line, or a list of arguments, on the controller. Returns a CompletedProcess with text."""
        done = subprocess.run(
            [*self.prefix, *_arguments(command)], input=stdin, capture_output=True, text=True, timeout=timeout
        )
        assert done.returncode == 0 or not check, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def on(self, host, command, **options):
        """Like `controller`, at a host's console: it works while the host is cut off."""
        return self.controller(self._machines("enter", host, *_arguments(command)), **options)

    def spawn(self, command, host=None, **options):
        """Start a command on the controller, or on a host. Returns a Popen; the process ends with its machine."""
        arguments = self._machines("enter", host, *_arguments(command)) if host else _arguments(command)
        return subprocess.Popen([*self.prefix, *arguments], **{"stdin": subprocess.DEVNULL, **options})

    def path(self, host, path):
        """Where the test finds a host's file, also while the host is off."""
        owned = any(Path(path).is_relative_to(folder) for folder in _HOST_OWNED)
        return self.folder / host / str(path).lstrip("/") if owned else Path(path)

    def files(self, host, folder):
        return sorted(path.name for path in self.path(host, folder).glob("*"))

    def start(self, name, *arguments, variables=None, inventory=None, env=None):
        """Start a job, or a playbook's file, on the controller. Returns a support.playbook.Run."""
        return playbook.Run(
            name,
            inventory or self.write_inventory(),
            *arguments,
            folder=self.folder,
            variables=variables,
            prefix=[*self.prefix, "env", "-C", str(self.folder)],
            env={**self.ansible_environment, **(env or {})},
        )

    def play(self, name, *arguments, **options):
        """Like `start`, but waits. Returns a support.playbook.Outcome."""
        return self.start(name, *arguments, **options).wait()

    def job(self, name, *arguments, **variables):
        """Like `play`, with variables that go without their prefix."""
        return self.play(name, *arguments, variables={f"quorate_{key}": value for key, value in variables.items()})

    @property
    def ansible_environment(self):
        return {
            "HOME": f"{self.folder}/controller/home",
            "ANSIBLE_TIMEOUT": "5",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": "/run/ansible-ssh",
        }

    def write_inventory(self, name="inventory"):
        groups = {group: {"hosts": dict.fromkeys(members)} for group, members in self.groups.items()}
        content = {"all": {"vars": self.vars, "hosts": self.host_vars, "children": groups}}
        path = self.folder / f"{name}.json"
        with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as draft:  # another run may be reading
            json.dump(content, draft, default=str)
        os.replace(draft.name, path)
        return path

    def fence(self, host, *, works=True, via=None):
        """A value for quorate_fence. One that does not work has a wrong password."""
        options = {"ip": site.BMC, "ipport": site.bmc_port(host), "username": "admin", "lanplus": 1, "cipher": 3}
        options |= {"password": site.BMC_PASSWORD if works else "not-the-secret", "power_wait": 0}
        return {"agent": "fence_ipmilan", "options": options, **({"via": via} if via else {})}

    def powered(self, host):
        return (self.folder / host / "pid").exists()

    def times_fenced(self, host):
        """How often its BMC was told to switch it off."""
        log = self.folder / host / "switched"
        return len(log.read_text().split()) if log.exists() else 0

    def power_off(self, host):
        self.controller(self._machines("power_off", host))

    def power_on(self, host):
        """Switch it on, unless a fence agent has, and wait until it has booted."""
        self.controller(self._machines("power_on", host))
        self.controller(self._machines("await_host", host))

    def power_cycle_command(self, host):
        """A shell line for the controller, such as a playbook's task may run."""
        return " && ".join(" ".join(self._machines(step, host)) for step in ("power_off", "power_on", "await_host"))

    def cut(self, host, *peers):
        """Cut a host off from hosts or from "controller". With no peer: from all, its guests and the BMCs too."""
        assert {host, *peers} <= {*self.hosts, "controller"}
        self._cuts += [(host, peer) for peer in peers or [None]]
        self.controller("nft -f -", stdin=cuts.rules(self._cuts))

    def heal(self, host=None):
        """Undo the cuts that name a host, or all."""
        self._cuts = [cut for cut in self._cuts if host and host not in cut]
        self.controller("nft -f -", stdin=cuts.rules(self._cuts))
        self.controller("ip neigh flush all")

    def delay(self, host, ms):
        """Delay each direction of a host's link, for the rest of the lab's life."""
        self.controller(self._machines("delay", host, ms))

    def guest(self, name, host=None, **options):
        """A view of a guest. Given a host, first make it there by hand: see Guest.create."""
        return Guest(self, name).create(host, **options) if host else Guest(self, name)

    def _default_variables(self, host):
        return {
            "ansible_python_interpreter": "/usr/bin/python3",  # the one that has libvirt's binding
            "quorate_fence": self.fence(host),
            # Each host would report the whole machine, and libvirt cannot tell that a plain folder is shared.
            "quorate_host": {"vcpus": 4, "memory_mb": 4096},
            "quorate_libvirt": {"migration_flags": ["unsafe"], "pools": {"shared": str(self.shared)}},
        }

    def _machines(self, *arguments):
        return ["bash", str(self.folder / "machines.sh"), *map(str, arguments)]


def _arguments(command):
    return ["bash", "-ec", command] if isinstance(command, str) else [str(argument) for argument in command]


def _only_child(pid):
    return int(subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=True).stdout)
