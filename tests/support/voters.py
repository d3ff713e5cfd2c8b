"""Voters that share this machine, with a service made of files."""

import json

from local_host import PYTHON

from . import playbook
from .fence_agent import Agent

COMMANDS = {
    "promote": 'cd "$FOLDER" && test ! -e broken && touch "serving-$QUORATE_NAME"',
    "stop": 'rm -f "$FOLDER/serving-$QUORATE_NAME"',
    "serving": 'test -e "$FOLDER/serving-$QUORATE_NAME"',
    "position": 'cat "$FOLDER/position"',
    "follow": 'echo "$QUORATE_MASTER" >"$FOLDER/follows-$QUORATE_NAME"',
}


class Voters:
    def __init__(self, folder, hosts=("n1", "n2", "n3"), masters=("db",)):
        self.folder = folder
        self.group = list(hosts)
        commands = {key: f"FOLDER={folder}/$QUORATE_HOST; {line}" for key, line in COMMANDS.items()}
        declared = [{"name": name, "service": "command", "commands": commands} for name in masters]
        self.vars = {"quorate_master": declared if len(declared) > 1 else declared[0]}
        self.host_vars = {}
        for host in hosts:
            self.add(host)

    def add(self, host):
        (self.folder / host).mkdir()
        self.write(host, "position", 100)
        agent = Agent(self.folder / host / "bmc", first="[[ -e ../bmc-down ]] && exit 1; rm -f ../serving-*")
        self.host_vars[host] = {
            "ansible_connection": "local",
            "ansible_python_interpreter": PYTHON,
            "quorate_state_dir": str(self.folder / host / "state"),
            "quorate_fence": {"agent": agent.path, "options": {"password": "bmc-secret"}},
        }

    def write(self, host, name, content=""):
        (self.folder / host / name).write_text(f"{content}\n")

    def silence(self, host):
        self.host_vars[host]["ansible_python_interpreter"] = str(self.folder / "no-python")

    def revive(self, host):
        self.host_vars[host]["ansible_python_interpreter"] = PYTHON

    def serving(self, name="db"):
        return sorted(path.parent.name for path in self.folder.glob(f"*/serving-{name}"))

    def follows(self, host, name="db"):
        return (self.folder / host / f"follows-{name}").read_text().strip()

    def state(self, host, name="db"):
        return self.folder / host / "state" / "masters" / name

    def play(self, name, *arguments, **variables):
        group = {"hosts": dict.fromkeys(self.group)}
        inventory = {"all": {"vars": self.vars, "hosts": self.host_vars, "children": {"quorate_voters": group}}}
        (self.folder / "inventory.json").write_text(json.dumps(inventory))
        variables = {f"quorate_{key}": value for key, value in variables.items()}
        return playbook.run(name, self.folder / "inventory.json", *arguments, folder=self.folder, variables=variables)
