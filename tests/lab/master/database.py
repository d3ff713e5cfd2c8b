"""PostgreSQL as a user would have set it up by hand, and a client that writes through the master's address."""

import json
import os
import shlex

from lab.harness import wait_until

BIN = os.environ.get("POSTGRESQL_BIN") or "/usr/lib/postgresql/15/bin"
DATA = "/var/lib/postgresql/data"
SOCKETS = "/run/postgresql"  # a build from source has them in /tmp, which the lab's hosts share
FOLDER = "/var/lib/quorate/masters/db"
ADDRESS = "192.0.2.100"
PASSWORD = "it's a secret"

_WRITER = """
for ((row = 1; ; row++)); do
  PGCONNECT_TIMEOUT=2 timeout 3 {bin}/psql -Xq -h {address} -U postgres -c "insert into rows values ($row)" &&
    echo "$row $EPOCHREALTIME" >>{log}
  sleep 0.1
done 2>/dev/null
"""


class Database:
    """h1 is the primary. Each commit waits for one standby, and the standbys log in with a password."""

    def __init__(self, lab):
        self.lab = lab
        self._log = lab.folder / "acknowledged"
        self._log.touch()
        self._create_primary("h1")
        for host in lab.hosts[1:]:
            self._create_standby(host, "h1")
        self.sql("h1", "create table rows (id int)")
        login = {"user": "replicator", "password": PASSWORD}
        master = {"name": "db", "service": "postgresql", "address": f"{ADDRESS}/24", "data_dir": DATA}
        lab.vars["quorate_master"] = {**master, "bin_dir": BIN, "conninfo": login}

    def as_postgres(self, host, line, **options):
        return self.lab.on(
            host, f"cd /; runuser -u postgres -- env PATH={BIN}:/usr/bin PGHOST={SOCKETS} {line}", **options
        )

    def sql(self, host, statement):
        return self.as_postgres(host, f"psql -XAtq -c {shlex.quote(statement)}").stdout.strip()

    def primaries(self):
        ask = "psql -XAtqc 'select pg_is_in_recovery()'"
        powered = filter(self.lab.powered, self.lab.hosts)
        return [host for host in powered if self.as_postgres(host, ask, check=False).stdout.strip() == "f"]

    def address_holders(self):
        powered = filter(self.lab.powered, self.lab.hosts)
        return [host for host in powered if f"{ADDRESS}/24" in self.lab.on(host, "ip address").stdout]

    def votes(self):
        records = (json.loads(self.lab.path(host, f"{FOLDER}/vote.json").read_text()) for host in self.lab.hosts)
        return [(record["master"], record["epoch"], record["promises"]) for record in records]

    def guard(self, host):
        return self.lab.on(host, f"{FOLDER}/guard", check=False)

    def start_writing(self):
        self.lab.spawn(_WRITER.format(bin=BIN, address=ADDRESS, log=self._log).replace("\nfor", "set +e\nfor"))
        self.await_writes()

    def acknowledged(self):
        """Each row, and when its commit was acknowledged."""
        lines = self._log.read_text().split("\n")[:-1]
        return {int(row): float(when) for row, when in map(str.split, lines)}

    def await_writes(self):
        before = len(self.acknowledged())
        wait_until(lambda: len(self.acknowledged()) >= before + 3, "the client to write")

    def lost_rows(self, host):
        acknowledged = set(self.acknowledged())
        return acknowledged - set(map(int, self.sql(host, "select id from rows").split()))

    def await_replay(self, host):
        last = max(self.acknowledged())
        wait_until(lambda: self.sql(host, f"select count(*) from rows where id = {last}") == "1", f"{host} to replay")

    def _create_primary(self, host):
        self.as_postgres(host, f"initdb -N -A trust -D {DATA}")
        settings = "listen_addresses = '*'\nwal_log_hints = on\nwal_keep_size = 256MB\nshared_buffers = 16MB\n"
        settings += f"synchronous_standby_names = 'ANY 1 (*)'\nunix_socket_directories = '{SOCKETS}'\n"
        rules = f"host all,replication replicator {self.lab.network} scram-sha-256\n"
        rules += f"host all postgres {self.lab.controller_address}/32 trust\n"
        self.lab.on(host, f"cat >>{DATA}/postgresql.conf", stdin=settings)
        self.lab.on(host, f"cat >>{DATA}/pg_hba.conf", stdin=rules)
        self._start(host)
        self.sql(host, f"set synchronous_commit = local; create user replicator superuser password $${PASSWORD}$$")

    def _create_standby(self, host, primary):
        copy = f"pg_basebackup -h {self.lab.address(primary)} -U replicator -D {DATA} -R -c fast -N -C -S {host}"
        self.as_postgres(host, f"PGPASSWORD={shlex.quote(PASSWORD)} {copy}")
        self._start(host)

    def _start(self, host):
        self.as_postgres(host, f"pg_ctl -D {DATA} -l {DATA}.log -w start")
