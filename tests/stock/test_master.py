"""PostgreSQL under Debian's own units and the system's systemd, on h1 and h2, with nas as the witness."""

from lab.harness import wait_until

DATA = "/var/lib/postgresql/15/main"
UNIT = "postgresql@15-main"
GUARD = "quorate-guard-default"
ADDRESS = "192.0.2.100"

_PREPARE = """
cd /etc/postgresql/15/main
printf '%s\\n' "listen_addresses = '*'" 'wal_log_hints = on' 'wal_keep_size = 256MB' \\
  "synchronous_standby_names = '*'" >conf.d/replication.conf
echo 'host all,replication postgres samenet trust' >>pg_hba.conf
mkdir -p /var/lib/quorate
echo '/var/lib/quorate /var/lib/quorate none bind,noexec' >>/etc/fstab
mount /var/lib/quorate
systemctl -q enable postgresql
"""


def test_a_failover_and_the_guard_under_debians_units(lab):
    lab.groups = {"quorate_voters": list(lab.machines)}
    lab.vars["quorate_master"] = {"service": "postgresql", "address": f"{ADDRESS}/24"}
    lab.vars["quorate_fence"]["via"] = "localhost"  # the power switches are on the controller
    lab.host_vars["nas"]["quorate_voter"] = {"witness": True}

    def sql(host, statement, server="/run/postgresql"):
        line = f"cd /; runuser -u postgres -- psql -h {server} -XAtqc '{statement}'"
        return lab.on(host, line, check=False).stdout.strip()

    def show(host, unit, key):
        return lab.on(host, ["systemctl", "show", "--value", "-p", key, unit]).stdout.strip()

    lab.on_hosts(_PREPARE)
    lab.on("h1", f"systemctl start {UNIT}")
    lab.on("h2", f"cd /; rm -r {DATA}; runuser -u postgres -- pg_basebackup -h h1 -D {DATA} -R -c fast")
    lab.on("h2", f"systemctl start {UNIT}")
    assert "cannot ask" not in lab.play("master_init").succeeded().output
    sql("nas", "create table rows as select 1 as id", ADDRESS)
    lab.on_hosts("sync")

    lab.controller("ip link set h1 nomaster")
    lab.controller(["ssh", "-F", lab.folder / "ssh_config", "-O", "exit", "ops@h1"])  # or Ansible would wait on it
    lab.play("master_failover").succeeded()
    assert not lab.powered("h1")
    assert sql("nas", "select pg_is_in_recovery(), id from rows", ADDRESS) == "f|1"

    lab.controller("ip link set h1 master br0")
    lab.power_on("h1")
    wait_until(lambda: show("h1", GUARD, "SubState") == "exited", "the guard to decide")
    assert "h2 replaced it" in lab.on("h1", f"journalctl -b -u {GUARD}").stdout
    lab.on("h1", f"systemctl start postgresql {UNIT}")
    assert show("h1", UNIT, "ActiveState") == "inactive"

    assert "rewound by pg_rewind" in lab.play("master_rejoin", variables={"quorate_target": "h1"}).succeeded().output
    assert show("h1", UNIT, "ActiveState") == "active"
    sql("nas", "insert into rows values (2)", ADDRESS)
    wait_until(lambda: sql("h1", "select sum(id) from rows") == "3", "h1 to replay")

    lab.power_off("h2")
    lab.power_on("h2")
    ask = "select pg_is_in_recovery(), sum(id) from rows"
    wait_until(lambda: sql("nas", ask, ADDRESS) == "f|3", "the guard to start h2 and take the address")
    assert show("h2", UNIT, "ActiveState") == "active"
