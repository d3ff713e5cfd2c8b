"""Real servers on loopback, driven without Ansible."""

import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from lab.master.database import BIN

from ansible_collections.quorate.cluster.plugins.module_utils.services.base import Context
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql.service import PostgreSQL
from support.servers import free_ports, wait_until

SETTINGS = """listen_addresses = '127.0.0.1'
unix_socket_directories = '{folder}'
port = {port}
wal_log_hints = on
wal_keep_size = 32MB
shared_buffers = 2MB
fsync = off
"""


class Node:
    """A server with its WAL and a tablespace behind links, and files of its own of every sort."""

    def __init__(self, root, name):
        self.name, self.folder, self.data = name, root / name, root / name / "data"
        (self.port,) = free_ports(1)
        self.shell(f"mkdir -p {self.folder}/voter {self.folder}/slow=disk {self.folder}/scratch", cwd="/")
        login = {"user": "postgres", "passfile": "secrets/pgpass"}
        self.service = PostgreSQL(
            {"data_dir": str(self.data), "bin_dir": BIN, "conninfo": login},
            Context(name, "db", str(self.folder / "voter"), 60),
        )

    def shell(self, line, cwd=None):
        command = ["runuser", "-u", "postgres", "--", "env", f"PATH={BIN}:/usr/bin", "bash", "-ec", line]
        done = subprocess.run(command, cwd=cwd or self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sql(self, statement):
        return self.shell(f"psql -XAtq -h {self.folder} -p {self.port} -c {shlex.quote(statement)}")

    def furnish(self):
        self.shell(f"""umask 077; cd data; rm -rf conf.d secrets log tls.* only-on-* base/pgsql_tmp
            mkdir conf.d secrets log
            echo "include_dir 'conf.d'" >postgresql.conf
            echo "{SETTINGS.format(folder=self.folder, port=self.port)}" >conf.d/host.conf
            echo 'local all,replication all trust' >pg_hba.conf
            echo 'host all,replication all 127.0.0.1/32 scram-sha-256' >>pg_hba.conf
            echo '*:*:*:postgres:secret' >secrets/pgpass
            for file in log/old.log tls.key only-on-{self.name} ../real.crt ../slow=disk/README; do
              echo {self.name} >$file
            done
            chmod 640 tls.key; ln -s ../real.crt tls.crt; ln -s {self.folder}/scratch base/pgsql_tmp""")
        shutil.chown(self.data / "tls.key", "root", "postgres")

    def own(self):
        paths = [path for name in ("conf.d", "secrets", "log") for path in (self.data / name).iterdir()]
        paths += [*self.data.glob("tls.*"), *self.data.glob("only-on-*"), *self.data.glob("p*[fl].conf")]
        paths += [*self.data.glob("pg_tblspc/*"), self.data / "pg_wal", self.data / "base/pgsql_tmp"]
        paths += [self.folder / "slow=disk/README", self.data / "pg_hba.conf"]
        return {
            path: (path.readlink() if path.is_symlink() else path.read_bytes(), path.lstat()[0], path.lstat().st_uid)
            for path in paths
        }

    def lead(self, *followers):
        details = [{"slot": slot, "conninfo": {}} for slot in followers]
        self.service.prepare(details)
        health = self.service.look()
        place = {"host": self.name, "address": "127.0.0.1", "position": health.position}
        return {**place, "details": health.details, "followers": details}

    def crash(self):
        self.shell("pg_ctl -D data -m immediate stop")

    def await_rows(self, rows):
        wait_until(lambda: self.sql("select array_agg(id order by id) from rows") == rows, f"{self.name} to replay")


@contextmanager
def replicating():
    """b follows a, and both have the row 1. A segment has 1 MiB."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root:
        shutil.chown(root, "postgres")
        nodes = Node(Path(root), "a"), Node(Path(root), "b")
        try:
            _set_up(*nodes)
            yield nodes
        finally:
            for node in nodes:
                node.service.server.stop()


def _set_up(a, b):
    a.shell(f"initdb -N -A trust -D data -X {a.folder}/wal --wal-segsize 1")
    a.furnish()
    a.service.server.start()
    a.sql(f"create tablespace slow location '{a.folder}/slow=disk'")
    a.sql("alter user postgres password 'secret'; create table rows tablespace slow as select 1 as id")
    mapping = f"'{a.folder}/slow\\=disk={b.folder}/slow\\=disk'"
    b.shell(f"pg_basebackup -h {a.folder} -p {a.port} -D data --waldir {b.folder}/wal -T {mapping} -c fast -N")
    b.furnish()
    b.shell("""echo "primary_slot_name = 'b'" >data/postgresql.auto.conf""")
    b.service.follow(a.lead("b", "silent"))
    b.await_rows("{1}")
