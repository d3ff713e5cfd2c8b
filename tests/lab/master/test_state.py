"""What a look says of real servers, in the states in which a wrong answer would cost commits."""

import pytest
from lab.master.node import replicating

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import state, wal
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql.service import PostgreSQL
from support.servers import wait_until

FILL = "select pg_logical_emit_message(true, 'x', repeat('x', 300000)) from generate_series(1, 10)"


@pytest.fixture
def pair():
    with replicating() as nodes:
        yield nodes


def position(node):
    return node.service.look().position


def await_stream(master, standby):
    goal = position(master)
    wait_until(lambda: position(standby) >= goal, f"{standby.name} to catch up")
    return goal


def configure(node, *lines):
    with (node.data / "conf.d/host.conf").open("a") as file:
        file.writelines(f"{line}\n" for line in lines)
    node.service.server.reload()


def test_a_standby_that_crashes_soon_after_a_change_of_master_has_all_that_it_received(pair):
    """Its control file still points at a segment of the earlier timeline."""
    a, b = pair
    b.service.stop()
    a.sql(FILL)
    a.crash()
    a.shell("touch data/standby.signal")
    a.service.promote()
    b.shell("echo 'bgwriter_lru_maxpages = 0' >>data/conf.d/host.conf")
    b.service.follow(a.lead("b"))
    a.sql("insert into rows values (2)")
    goal = await_stream(a, b)
    b.crash()
    assert b.service.server.control()["Min recovery ending loc's timeline"] == "1"
    assert goal <= position(b) <= position(a)


@pytest.mark.parametrize("last", [FILL, "select pg_switch_wal()"])
def test_a_crashed_master_is_where_it_was_seen(pair, last):
    a, b = pair
    b.service.stop()
    a.sql(FILL)
    a.sql(last)
    seen = position(a)
    a.crash()
    assert seen <= position(a) < (1, seen[1] + 8192)


@pytest.mark.parametrize("damage", ["rm wal/0*", "for file in wal/0*; do shred -n 0 -z $file; done"])
def test_a_master_that_has_lost_its_wal_has_no_position(pair, damage):
    a, __ = pair
    a.crash()
    a.shell(damage)
    with pytest.raises(QuorateError, match="WAL cannot be read"):
        position(a)


def test_a_stopped_standby_with_nothing_left_to_replay_has_a_position_until_its_wal_is_gone(pair):
    a, b = pair
    a.sql("insert into rows values (2)")
    a.service.stop()
    b.await_rows("{1,2}")
    b.service.stop()
    assert position(b) == position(a)
    b.shell("rm wal/0*")
    with pytest.raises(QuorateError, match="WAL cannot be read"):
        position(b)


def test_only_the_end_of_a_long_log_is_printed(pair, monkeypatch):
    """Printing the gigabytes since a busy server's last checkpoint would outlast the deadline of a look."""
    a, b = pair
    b.service.stop()
    a.sql("insert into rows select generate_series(1, 100000)")
    a.crash()
    printed, run = [], a.service.server.run

    def watched(*arguments, **options):
        printed.append(run(*arguments, **options))
        return printed[-1]

    monkeypatch.setattr(a.service.server, "run", watched)
    wal.position_at_rest(a.service.server)
    assert sum(done.output.count("rmgr:") for done in printed) == 1


def test_a_standby_that_would_stop_at_a_recovery_target_says_so(pair):
    a, b = pair
    configure(b, "recovery_target_name = 'noon'")
    b.service.stop()
    b.service.start_follower()
    a.sql("select pg_create_restore_point('noon')")
    a.sql("insert into rows values (2)")
    await_stream(a, b)
    assert b.service.look().replication["target"] == "recovery_target_name"
    b.service.stop()
    assert b.service.look().replication["target"] == "recovery_target_name"


def test_the_limits_that_a_server_has_and_needs(pair):
    def connections(node):
        told = node.service.look().replication
        return told["limits"]["max_connections"], told["needed_limits"].get("max_connections")

    a, b = pair
    for node in pair:
        configure(node, "max_connections = 150")
    assert (connections(a), connections(b)) == ((150, None), (100, 100))  # only a starts anew before it follows
    a.service.stop()
    a.service.promote()
    wait_until(lambda: connections(b) == (100, 150), "b to meet the higher limit")
    b.service.stop()
    assert connections(b) == (150, 150)


def test_the_timeouts_and_functions_of_the_application_do_not_reach_our_sessions(pair):
    a, __ = pair
    a.sql("create function unnest(text[]) returns setof text language sql as 'select (1 / 0)::text'")
    assert a.service.look().serving
    a.sql("alter database postgres set statement_timeout = 20")
    assert a.service.server.sql("select 1 from pg_sleep(0.1)") == ["1"]


def test_a_standby_that_is_only_next_in_line_is_not_listened_for(pair):
    a, b = pair
    configure(b, "wal_receiver_status_interval = 1")
    configure(a, "wal_receiver_status_interval = 1", "synchronous_standby_names = 'head, *'")
    assert a.service.listen(10) == ["b"]
    login = f"-h {a.folder} -p {a.port} -d application_name=head"
    first = a.shell(f"mkdir first; pg_receivewal -n -D first --synchronous {login} >first.log 2>&1 & echo $!")
    try:
        wait_until(lambda: a.service.look().replication["awaited"] == ["head"], "the first standby to take over")
        a.shell(f"kill -STOP {first}")
        wait_until(lambda: a.service.listen(2) == [], "its last reply")
    finally:
        a.shell(f"kill -KILL {first}")


def test_a_look_does_not_wait_on_commits_that_have_no_standby(pair, monkeypatch):
    """As between a promotion and the repointing of the followers, where each second adds to the outage."""
    a, b = pair
    b.service.stop()
    configure(a, "synchronous_standby_names = '*'")
    waiting = "select count(*) from pg_stat_activity where wait_event = 'SyncRep'"
    insert = f"psql -h {a.folder} -p {a.port} -c 'insert into rows values (2)' &>/dev/null &"
    wait_until(lambda: a.shell(insert) or a.sql(waiting) != "0", "a commit to wait")
    monkeypatch.setattr(state, "wait_for", lambda *arguments: pytest.fail("it waited"))
    assert a.service.look().replication["standbys"] == []


def test_the_name_that_a_standby_will_have_is_that_of_conninfo(pair):
    __, b = pair
    options = b.service.options
    renaming = PostgreSQL({**options, "conninfo": {"application_name": "East"}}, b.service.context)
    told = renaming.look().replication
    assert (told["name"], told["next_name"]) == ("b", "east")


def test_the_level_of_commits_is_the_weaker_of_the_running_one_and_that_of_the_files(pair):
    a, _b = pair

    def level():
        return a.service.look().replication["rule"]["level"]

    configure(a, "synchronous_standby_names = 'b'", "synchronous_commit = local")
    wait_until(lambda: a.service.server.sql("show synchronous_commit") == ["local"], "the reload")
    with (a.data / "conf.d/host.conf").open("a") as file:
        file.write("synchronous_commit = on\n")
    assert level() == "local"
    configure(a)
    wait_until(lambda: level() == "on", "the reload")
