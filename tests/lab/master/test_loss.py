"""PostgreSQL in the states in which commits get lost or hang: three servers and two witnesses."""

from lab.harness import wait_until
from lab.master.database import BIN, DATA, Database

CONNECTIONS = 6


def test_no_commit_is_lost_in_silence_and_a_master_is_left(make_lab):
    lab = make_lab(hosts=5, libvirt=False)
    database = Database(lab)
    for chapter in (
        set_up,
        refuse_a_switchover_that_nobody_could_follow,
        switch_over_beside_a_hung_archiver_and_a_delayed_standby,
        leave_a_full_primary_alone,
        find_that_commits_hang,
        replace_a_frozen_primary,
        wait_for_the_only_standby_that_acknowledged,
        refuse_a_standby_that_was_stopped_while_the_primary_wrote,
    ):
        chapter(lab, database)


def configure(database, host, *lines, action="reload"):
    database.lab.on(host, f"cat >>{DATA}/postgresql.conf", stdin="".join(f"{line}\n" for line in lines))
    pg_ctl(database, host, action)


def pg_ctl(database, host, action):
    database.as_postgres(host, f"pg_ctl -D {DATA} -l {DATA}.log -w {action}")


def await_streams(database, host, count):
    streams = "select count(*) from pg_stat_replication where flush_lsn = pg_current_wal_flush_lsn()"
    wait_until(lambda: database.sql(host, streams) == str(count), f"{count} standbys to catch up with {host}")


def processes(lab, host):
    postmaster = f"$(head -1 {DATA}/postmaster.pid)"
    return lab.on(host, f"echo {postmaster} $(pgrep -P {postmaster})").stdout.strip()


def kinds(outcome):
    return {(one["kind"], one["subject"]) for one in outcome.artifact["findings"]}


def set_up(lab, database):
    for host in ("h4", "h5"):
        pg_ctl(database, host, "stop")
        database.sql("h1", f"select pg_drop_replication_slot('{host}')")
        lab.host_vars[host]["quorate_voter"] = {"witness": True}
    configure(database, "h1", "archive_mode = on", "archive_command = 'sleep 900'", action="restart")
    configure(database, "h3", "recovery_min_apply_delay = '1h'")
    lab.host_vars["h3"]["quorate_voter"] = {"priority": 10}
    await_streams(database, "h1", 2)
    assert not kinds(lab.play("master_init").succeeded())


def refuse_a_switchover_that_nobody_could_follow(lab, database):
    rules = lab.path("h2", f"{DATA}/pg_hba.conf")
    allowed = rules.read_text()
    rules.write_text(f"host replication all {lab.address('h1')}/32 reject\n{allowed}")
    pg_ctl(database, "h2", "reload")
    lab.play("master_switchover").failed("h1 could not follow h2", "pg_hba.conf rejects", "Nothing was changed")
    rules.write_text(allowed)
    pg_ctl(database, "h2", "reload")


def switch_over_beside_a_hung_archiver_and_a_delayed_standby(lab, database):
    database.sql("h1", "insert into rows values (1)")
    database.sql("h1", "select pg_switch_wal()")
    output = lab.play("master_switchover").succeeded().output
    assert "Stopped h1 by an immediate shutdown" in output and "no write was lost" in output
    assert "h3 follows h2 (not waited for, as its replay is delayed by 1h" in output
    assert database.primaries() == database.address_holders() == ["h2"]
    assert [database.sql(host, "select count(*) from rows") for host in ("h2", "h3")] == ["1", "0"]
    configure(database, "h1", "archive_command = 'true'")
    configure(database, "h3", "recovery_min_apply_delay = 0", action="restart")
    del lab.host_vars["h3"]["quorate_voter"]


def leave_a_full_primary_alone(lab, database):
    configure(database, "h2", f"max_connections = {CONNECTIONS}", action="restart")
    before = processes(lab, "h2").split()[0]
    sleep = [f"{BIN}/psql", "-Xq", "-h", lab.address("h2"), "-U", "postgres", "-c", "select pg_sleep(900)"]
    for _client in range(CONNECTIONS):
        lab.spawn(sleep)
    sleepers = f"pgrep -P {before} -f SELECT"
    wait_until(lambda: len(lab.on("h2", sleepers, check=False).stdout.split()) == CONNECTIONS, "a full server")
    lab.play("master_failover").failed("left alone", "too many clients", "Nothing was changed")
    assert processes(lab, "h2").split()[0] == before and database.address_holders() == ["h2"]
    configure(database, "h2", "max_connections = 100", action="restart")
    await_streams(database, "h2", 2)


def find_that_commits_hang(lab, database):
    """h3 is stopped, and h1 is cut off, but still counts as connected."""
    configure(database, "h2", "wal_sender_timeout = 0")
    pg_ctl(database, "h3", "stop")
    lab.cut("h1", "h2")
    lab.cut("h1", "controller")
    lab.play("master_check").failed("no commit can complete", "Listening for the standbys")
    lab.heal()
    lab.cut("h1", "h2")
    lab.spawn([f"{BIN}/psql", "-Xq", "-h", lab.address("h2"), "-U", "postgres", "-c", "insert into rows values (2)"])
    waiting = "select count(*) from pg_stat_activity where wait_event = 'SyncRep'"
    wait_until(lambda: database.sql("h2", waiting) == "1", "a commit to wait")
    outcome = lab.play("master_check").failed("no commit can complete", "synchronous standby that is connected")
    assert kinds(outcome) >= {("commits_blocked", "db"), ("stream_broken", "h3"), ("slot_inactive", "h2")}
    lab.heal()
    pg_ctl(database, "h1", "restart")
    pg_ctl(database, "h3", "start")
    await_streams(database, "h2", 2)


def replace_a_frozen_primary(lab, database):
    frozen = processes(lab, "h2")
    lab.on("h2", f"kill -STOP {frozen}")
    lab.host_vars["h3"]["quorate_voter"] = {"promotable": "no", "priority": 10}
    outcome = lab.play("master_failover").succeeded()
    lab.on("h2", f"kill -CONT {frozen}", check=False)
    assert "Stopped h2 by a kill" in outcome.output and lab.powered("h2")
    assert not lab.on("h2", "pgrep -x -r DRST postgres", check=False).stdout
    assert database.primaries() == database.address_holders() == ["h1"]
    del lab.host_vars["h3"]["quorate_voter"]
    lab.play("master_rejoin", variables={"quorate_target": "h2"}).succeeded()


def wait_for_the_only_standby_that_acknowledged(lab, database):
    await_streams(database, "h1", 2)
    lab.cut("h3", "h1")
    database.sql("h1", "insert into rows values (3)")
    lab.power_off("h1")
    lab.power_off("h2")
    lab.heal()
    lab.play("master_failover").failed("only other standbys acknowledged", "h2 is silent", "quorate_accept_loss")
    assert database.primaries() == []
    lab.power_on("h2")
    assert "No acknowledged commit is missing" in lab.play("master_failover").succeeded().output
    assert database.primaries() == ["h2"] and database.sql("h2", "select count(*) from rows") == "3"


def refuse_a_standby_that_was_stopped_while_the_primary_wrote(lab, database):
    configure(database, "h2", "synchronous_standby_names = ''")
    pg_ctl(database, "h3", "stop")
    database.sql("h2", "insert into rows select generate_series(1, 50000)")
    lab.play("master_check", variables={"quorate_fail_on_findings": "replication_lag"}).failed("counts replication_lag")
    lab.power_off("h2")
    pg_ctl(database, "h3", "start")
    lab.play("master_failover").failed("h3 has not streamed since it started", "max_lag is 1,048,576")
    output = lab.play("master_failover", variables={"quorate_accept_loss": True}).succeeded().output
    assert "Writes may be lost" in output and "The last transaction that h3 replayed" in output
    assert "Commits on h3 do not complete" in output and database.primaries() == ["h3"]
