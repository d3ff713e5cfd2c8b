"""A primary with disks, files and readers of its own is lost with commits that nobody has, and taken back."""

from lab.harness import wait_until
from lab.master.database import BIN, DATA, SOCKETS, Database

HOME = "/var/lib/postgresql"
OWN = ("conf.d/host.conf", "tls.crt", "tls.key")

_FURNISH = f"""cd {DATA}; mkdir conf.d
echo "cluster_name = '$1'" >conf.d/host.conf
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=$1 -keyout tls.key -out tls.crt
printf '%s\\n' "include_dir 'conf.d'" 'ssl = on' "ssl_cert_file = 'tls.crt'" "ssl_key_file = 'tls.key'" \\
  'wal_level = logical' "synchronous_standby_names = ''" >>postgresql.conf
pg_ctl -D {DATA} -w stop
mv pg_wal {HOME}/wal; ln -s {HOME}/wal pg_wal
pg_ctl -D {DATA} -l {DATA}.log -w start
"""
_MOUNT = f"install -d -o postgres {HOME}/disk {HOME}/slow; mount --bind {HOME}/disk {HOME}/slow"


def test_a_rejoin_keeps_lost_commits_files_and_disks(make_lab):
    lab = make_lab(libvirt=False)
    database = Database(lab)
    for host in lab.hosts:
        lab.on(host, _MOUNT)
        database.as_postgres(host, f"bash -es {host}", stdin=_FURNISH)
    own = {(host, name): lab.path(host, f"{DATA}/{name}").read_text() for host in lab.hosts for name in OWN}
    for chapter in (gain_readers, fail_over, rewind, copy_afresh):
        chapter(lab, database)
    assert {(host, name): lab.path(host, f"{DATA}/{name}").read_text() for host, name in own} == own
    assert all(lab.path(host, f"{DATA}/pg_wal").is_symlink() for host in lab.hosts)


def await_rows(database, host, rows):
    ask = "psql -XAtqc 'select count(*) from slow_rows'"
    wait_until(lambda: database.as_postgres(host, ask, check=False).stdout.strip() == rows, f"{host} to replay")


def gain_readers(lab, database):
    database.sql("h1", f"create tablespace slow location '{HOME}/slow'")
    database.sql("h1", "create table slow_rows tablespace slow as select 1 as id")
    database.sql("h1", "select pg_create_logical_replication_slot('billing', 'pgoutput')")
    reader = f"mkdir /var/tmp/wal; exec {BIN}/pg_receivewal -n -D /var/tmp/wal --synchronous -U postgres -d"
    lab.spawn(f"{reader} 'host={SOCKETS} application_name=archive'", "h1")
    streaming = "select count(*) from pg_stat_replication where flush_lsn is not null"
    wait_until(lambda: database.sql("h1", streaming) == "3", "all to stream")
    for host in ("h2", "h3"):
        await_rows(database, host, "1")
    notes = lab.play("master_init").succeeded().artifact["notes"]
    assert "A change of master would leave behind on h1: the logical slot billing and the replica archive" in notes


def fail_over(lab, database):
    lab.cut("h1")
    for row in (2, 3):
        database.sql("h1", f"insert into slow_rows values ({row})")
    lab.power_off("h1")
    lab.heal()
    outcome = lab.play("master_failover", variables={"quorate_candidate": "h2"}).succeeded()
    notes = " ".join(outcome.artifact["notes"])
    assert "The logical slot billing stays on h1" in notes and "The replica archive of h1 is no voter" in notes


def rewind(lab, database):
    lab.power_on("h1")
    lab.on("h1", _MOUNT)
    foreseen = lab.play("master_rejoin", "--check", variables={"quorate_target": "h1"}).succeeded()
    assert not list(lab.path("h1", HOME).glob("data.diverged-*"))
    outcome = lab.play("master_rejoin", variables={"quorate_target": "h1"}).succeeded()
    (kept,) = lab.path("h1", HOME).glob("data.diverged-*")
    for output in (foreseen.output, outcome.output):
        assert f"with 2 commits, in {HOME}/{kept.name}; it loses the logical slot billing" in output
    await_rows(database, "h1", "1")


def copy_afresh(lab, database):
    database.as_postgres("h3", f"pg_ctl -D {DATA} -w stop")
    lab.on("h3", f"rm -r {DATA}/base/5")
    outcome = lab.play("master_rejoin", variables={"quorate_target": "h3", "quorate_confirm": "h3"}).succeeded()
    await_rows(database, "h3", "1")
    old, new = sorted(lab.path("h3", f"{HOME}/disk").iterdir(), reverse=True)
    assert new.name.startswith("PG_") and (old / new.name).is_dir() and f"{HOME}/slow/{old.name}" in outcome.output
