"""A cluster of local hosts on the process provider, run through ansible-playbook."""

import json
from collections import defaultdict

from local_host import LocalHost

from .playbook import Run

SLEEP = {"command": ["sleep", "3600"]}
HOST = {"vcpus": 8, "memory_mb": 8192, "storage": ["nfs"]}


def instance(name, **keys):
    return {"name": name, "vcpus": 1, "memory_mb": 1024, "storage": "nfs", "spec": SLEEP, **keys}


class Cluster:
    """Edit `vars` and `host_vars` between runs. As a context manager, it ends its instances at the end."""

    def __init__(self, folder, hosts=3, **variables):
        self.folder = folder
        self.hosts = {f"h{number}": LocalHost(folder / f"h{number}") for number in range(1, hosts + 1)}
        self.host_vars = {name: {**host.create(), "quorate_host": dict(HOST)} for name, host in self.hosts.items()}
        self.ledger = folder / "ledger.db"
        self.vars = {"quorate_provider": "process", "quorate_ledger": str(self.ledger), **variables}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for host in self.hosts.values():
            host.power_off()

    def inventory(self, name="inventory", hosts=None, **variables):
        """Write an inventory, of some of the hosts and with variables of its own if need be."""
        listed = {host: self.host_vars[host] for host in hosts or self.host_vars}
        path = self.folder / f"{name}.json"
        text = json.dumps({"all": {"vars": {**self.vars, **variables}}, "quorate_hosts": {"hosts": listed}})
        path.with_suffix(".new").write_text(text)
        return path.with_suffix(".new").replace(path)

    def start(self, job, *arguments, inventory=None, **variables):
        """`job` is a job's name or a playbook's file. Each of the variables gets the prefix quorate_."""
        extra = {f"quorate_{name}": value for name, value in variables.items()}
        return Run(job, inventory or self.inventory(), *arguments, folder=self.folder, variables=extra)

    def play(self, job, *arguments, **variables):
        return self.start(job, *arguments, **variables).wait()

    def running(self):
        """The hosts on which each instance's process runs."""
        found = defaultdict(list)
        for name, host in self.hosts.items():
            for guest in host.running():
                found[guest].append(name)
        return dict(found)

    def where(self):
        running = self.running()
        assert all(len(hosts) == 1 for hosts in running.values()), running
        return {name: hosts[0] for name, hosts in running.items()}
