"""Times the first write after a primary's power cut: under the watcher, and then under Patroni. It needs root.

python tests/benchmarks/against_patroni.py [RUNS]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from _unattended import cut_power, default_watcher, phases, quiet_lab, report
from lab.harness import wait_until
from lab.master.database import BIN, DATA, Database

TARGET = 0.8
LOOP_WAIT = 10  # Patroni's default


class Client:
    """Writes to whichever host takes a write."""

    def __init__(self, lab, environment, name):
        self._lab, self._log = lab, lab.folder / f"{name}.rows"
        script = Path(__file__).parent / "peers/client.py"
        with self._log.open("w") as log:
            lab.spawn([environment / "bin/python", script, self._log, *lab.hosts], stdout=log)
        wait_until(self.writes, "the first write")

    def writes(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def outage(self):
        """Cuts the primary's power. Returns the seconds until another host takes a write."""
        old = self.writes()[-1]["host"]
        cut = cut_power(self._lab, old)
        first = wait_until(lambda: [one for one in self.writes() if one["host"] != old], "a write", 300, 0.5)[0]
        acknowledged = {one["row"] for one in self.writes()}
        select = [f"{BIN}/psql", "-XAt", "-h", first["host"], "-U", "postgres", "-c", "select id from rows"]
        assert acknowledged <= set(map(int, self._lab.controller(select).stdout.split())), "a row is lost"
        self._log.unlink()  # which ends the client
        return first["time"] - cut


def with_the_watcher(lab, environment, phase):
    Database(lab)
    lab.groups = {"quorate_voters": lab.hosts}
    lab.play("master_init").succeeded()
    client = Client(lab, environment, "watcher")
    with default_watcher(lab):
        time.sleep(phase * 60)
        return client.outage()


def with_patroni(lab, environment, phase):
    etcd = f"http://{lab.controller_address}:2379"
    lab.spawn(f"cd {lab.folder}; exec etcd --listen-client-urls {etcd} --advertise-client-urls {etcd} &>etcd.log")
    for host in lab.hosts:
        lab.power_off(host)
        lab.power_on(host)
        lab.on(host, f"rm -r {DATA}; cat >/etc/patroni.yml", stdin=json.dumps(patroni_settings(lab, host)))
        lab.spawn(
            f"cd /; runuser -u postgres {environment}/bin/patroni /etc/patroni.yml &>{lab.folder}/{host}-p.log", host
        )

    def settled():
        answer = lab.controller("curl -s h1:8008/cluster", check=False).stdout
        members = json.loads(answer or "{}").get("members", ())
        roles = {member["role"]: member["name"] for member in members if member["state"] in ("running", "streaming")}
        return roles.keys() == {"leader", "sync_standby", "replica"} and roles["leader"]

    leader = wait_until(settled, "Patroni to settle", 300, 0.5)
    lab.controller([f"{BIN}/psql", "-X", "-h", leader, "-U", "postgres", "-c", "create table rows (id int)"])
    client, log = Client(lab, environment, "patroni"), lab.folder / f"{leader}-p.log"
    loops = log.read_text().count("the leader with the lock")
    wait_until(lambda: log.read_text().count("the leader with the lock") > loops, "the leader to renew its key")
    time.sleep(phase * LOOP_WAIT)
    return client.outage()


def patroni_settings(lab, host):
    address, login = lab.address(host), {"username": "postgres", "password": "lab"}
    return {
        "scope": "db",
        "name": host,
        "restapi": {"listen": f"{address}:8008", "connect_address": f"{address}:8008"},
        "etcd3": {"host": f"{lab.controller_address}:2379"},
        "bootstrap": {"dcs": {"synchronous_mode": True}},
        "watchdog": {"mode": "off"},
        "postgresql": {
            "listen": "*:5432",
            "connect_address": f"{address}:5432",
            "data_dir": DATA,
            "bin_dir": BIN,
            "authentication": {"superuser": login, "replication": {**login, "username": "replicator"}},
            "parameters": {"shared_buffers": "16MB"},
            "pg_hba": ["local all all trust", "host all,replication all all trust"],
        },
    }


def install_patroni(folder):
    """With the system's Python, which the user postgres can run."""
    folder.chmod(0o755)
    subprocess.run(["/usr/bin/python3", "-m", "venv", folder], check=True)
    pip = [folder / "bin/pip", "--quiet", "--quiet", "install", "patroni[etcd3]", "psycopg2-binary"]
    subprocess.run(pip, check=True)
    subprocess.run([folder / "bin/patroni", "--version"], check=True)


def measure(environment, phase):
    with quiet_lab(libvirt=False) as lab:
        return {"watcher": with_the_watcher(lab, environment, phase), "Patroni": with_patroni(lab, environment, phase)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="patroni-") as scratch:
        install_patroni(Path(scratch))
        medians = report([measure(Path(scratch), phase) for phase in phases()])
    ratio = medians["watcher"] / medians["Patroni"]
    print(f"ratio {ratio:.2f}")
    sys.exit(f"missed the target of {TARGET}" if ratio > TARGET else 0)
