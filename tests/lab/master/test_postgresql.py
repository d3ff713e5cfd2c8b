"""One long night with real PostgreSQL, IPMI and a client that never stops writing."""

from lab.master.database import DATA, PASSWORD, Database


def test_a_primary_is_moved_lost_replaced_and_taken_back(make_lab):
    lab = make_lab(libvirt=False)
    database = Database(lab)
    for chapter in (take_over, switch_over, refuse, fail_over, take_back, lose_all_power):
        chapter(lab, database)


def take_over(lab, database):
    started = [database.sql(host, "select pg_postmaster_start_time()") for host in lab.hosts]
    outcome = lab.play("master_init", "-vvv").succeeded()
    assert "secret" not in outcome.output.replace(PASSWORD, "secret")
    assert "cannot ask" not in outcome.output
    assert [database.sql(host, "select pg_postmaster_start_time()") for host in lab.hosts] == started
    assert database.address_holders() == ["h1"]
    database.start_writing()


def switch_over(lab, database):
    outcome = lab.play("master_switchover", variables={"quorate_candidate": "h2"}).succeeded()
    assert outcome.artifact["verdict"]["master"] == "h2"
    database.await_writes()
    assert database.primaries() == database.address_holders() == ["h2"]
    assert not database.lost_rows("h2")
    for host in ("h1", "h3"):
        database.await_replay(host)
    assert database.sql("h1", "select count(*) from pg_replication_slots") == "0"


def refuse(lab, database):
    before = database.votes()

    def refused(*words, **variables):
        outcome = lab.play("master_failover", variables=variables).failed("Nothing was changed", *words)
        assert not outcome.artifact["complete"] and not outcome.artifact["changed"]
        assert database.votes() == before and all(map(lab.powered, lab.hosts))
        assert database.primaries() == database.address_holders() == ["h2"]

    lab.cut("h2", "controller")
    refused("peers still reach it")
    lab.cut("h1", "controller")
    refused("No majority: 1 of the 3 recorded voters")
    lab.heal()

    lab.cut("h1", "h2")  # h1 falls behind, although its name and its priority would win
    lab.host_vars["h1"]["quorate_voter"] = {"priority": 10}
    database.await_writes()
    lab.cut("h2")
    refused("A stale candidate: h1 is behind h3 by", "bytes", "quorate_accept_loss", quorate_candidate="h1")
    lab.host_vars["h2"]["quorate_fence"] = lab.fence("h2", works=False)
    refused("The fence of h2 did not confirm", "quorate_confirm_fenced=h2")
    lab.host_vars["h2"]["quorate_fence"] = lab.fence("h2")


def fail_over(lab, database):
    database.sql("h2", "set synchronous_commit = local; insert into rows values (-1)")  # reaches no standby
    outcome = lab.play("master_failover", "-vvv").succeeded()
    assert lab.bmc_password not in outcome.output
    assert not lab.powered("h2")
    database.await_writes()
    assert database.primaries() == database.address_holders() == ["h3"]
    assert not database.lost_rows("h3")
    database.await_replay("h1")


def take_back(lab, database):
    lab.heal()
    lab.power_on("h2")
    guard = database.guard("h2")
    assert guard.returncode == 1 and "h3 replaced it" in guard.stderr
    assert database.primaries() == database.address_holders() == ["h3"]

    outcome = lab.play("master_rejoin", variables={"quorate_target": "h2"}).succeeded()
    assert "rewound by pg_rewind" in outcome.output
    database.await_replay("h2")
    assert database.sql("h2", "select count(*) from rows where id = -1") == "0"
    assert not database.lost_rows("h3")

    database.as_postgres("h1", f"pg_ctl -D {DATA} -w promote")  # by hand, in a panic
    lab.play("master_check").failed("A dispute", "master_rejoin -e quorate_target=h1", "timeline 4")
    lab.play("master_rejoin", variables={"quorate_target": "h1", "quorate_confirm": "h1"}).succeeded()
    assert database.primaries() == ["h3"]
    assert len(list(lab.path("h1", DATA).parent.glob("data.replaced-*/PG_VERSION"))) == 1
    database.await_replay("h1")


def lose_all_power(lab, database):
    for host in lab.hosts:
        lab.power_off(host)
    lab.power_on("h3")
    assert database.guard("h3").returncode == 75
    assert database.primaries() == database.address_holders() == []
    for host in ("h1", "h2"):
        lab.power_on(host)
    assert [database.guard(host).returncode for host in lab.hosts] == [0, 0, 0]
    database.await_writes()
    assert database.primaries() == database.address_holders() == ["h3"]

    database.as_postgres("h3", f"pg_ctl -D {DATA} -m immediate stop")
    outcome = lab.play("master_failover").succeeded()  # positions of a crashed server, and no fence
    database.await_writes()
    assert database.primaries() == database.address_holders() == [outcome.artifact["master"]]
    assert lab.powered("h3") and not database.lost_rows(outcome.artifact["master"])
