"""PostgreSQL as Debian lays it out and systemd runs it, on two servers and a witness, with no setting given."""

from lab.harness import wait_until
from lab.master.manager import UNITS, Managers

DATA = "/var/lib/postgresql/15/main"
UNIT = "postgresql@15-main"

_CREATE = f"""
cp /lib/systemd/system/postgresql@.service {UNITS}
install -d -o postgres /etc/postgresql /var/log/postgresql
pg_createcluster 15 main -o "listen_addresses=*" -o wal_log_hints=on -o wal_keep_size=256MB -- --no-sync
echo 'host all,replication postgres samenet trust' >>/etc/postgresql/15/main/pg_hba.conf
systemctl enable {UNIT}
"""


def test_debians_unit_and_folders_are_found_and_guarded(make_lab):
    lab = make_lab(libvirt=False)
    lab.vars["quorate_master"] = {"service": "postgresql"}
    lab.host_vars["h3"]["quorate_voter"] = {"witness": True}

    def sql(host, statement):
        return lab.on(host, f"cd /; runuser -u postgres -- psql -XAtqc '{statement}'", check=False).stdout.strip()

    with Managers(lab) as managers:
        for host in ("h1", "h2"):
            lab.on(host, _CREATE)
        lab.on("h1", f"systemctl start {UNIT}")
        lab.on("h2", f"cd /; rm -r {DATA}; runuser -u postgres -- pg_basebackup -h h1 -D {DATA} -R -c fast -N")
        lab.on("h2", f"systemctl start {UNIT}")
        lab.play("master_init").succeeded()

        lab.power_off("h1")
        lab.play("master_failover").succeeded()
        sql("h2", "create table later as select 7")

        lab.power_on("h1")
        managers.boot("h1")
        lab.on("h1", f"systemctl start {UNIT}")
        assert managers.state("h1", UNIT) == "inactive"
        lab.play("master_rejoin", variables={"quorate_target": "h1"}).succeeded()
        assert managers.state("h1", UNIT) == "active"
        wait_until(lambda: sql("h1", "table later") == "7", "h1 to replay")
