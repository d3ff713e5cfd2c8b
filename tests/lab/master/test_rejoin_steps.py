"""The rejoin of real servers on loopback, without Ansible, so that it can be killed at every step."""

import fcntl
import json
import os
import re
from contextlib import suppress

import pytest
from lab.master.node import replicating

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import journal, layout
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql.service import PostgreSQL
from support.servers import wait_until


class Killed(BaseException):
    pass


@pytest.fixture
def pair():
    """a has crashed with the rows 2 and 3, which b, the new master, lacks."""
    with replicating() as (a, b):
        _diverge(a, b)
        yield a, b


def _diverge(a, b):
    b.service.promote()
    a.sql("insert into rows values (2)")
    a.sql("select pg_switch_wal()")
    a.sql("insert into rows values (3)")
    a.crash()
    b.sql("insert into rows values (4)")


def rejoin_killed_at_each_step(node, leader, recopy, monkeypatch, spare):
    """Each attempt dies just after a change that no earlier one has made, unless `spare` says otherwise."""
    seen = set()

    def watch(owner, name):
        function = getattr(owner, name)

        def dying(*arguments):
            outcome = function(*arguments)
            change = f"{name} {arguments[0].step if owner is journal.Journal else arguments[0]}"
            if change not in seen and not spare(change):
                seen.add(change)
                raise Killed
            return outcome

        patch.setattr(owner, name, dying)

    with monkeypatch.context() as patch:
        for owner, name in ((os, "rename"), (layout, "remove"), (layout, "copy"), (journal.Journal, "write")):
            watch(owner, name)
        while True:
            with suppress(Killed):
                return node.service.rejoin(leader, recopy), len(seen)
            if journal.read(node.service.context.folder).step != "whole":
                assert not node.service.starts_as_follower()
                with pytest.raises(QuorateError, match="run master_rejoin"):
                    node.service.look()


def test_a_rewind_keeps_the_wal_and_its_own_files_wherever_it_is_killed(pair, monkeypatch):
    a, b = pair
    own, leader = a.own(), b.lead()
    foreseen = a.service.foresee_rejoin(leader, False)
    assert "with 2 commits" in foreseen and not list(a.folder.glob("data.diverged*"))

    how, kills = rejoin_killed_at_each_step(a, leader, False, monkeypatch, lambda change: change == "write rewinding")
    a.await_rows("{1,4}")
    assert a.own() == own and kills > 20 and not (a.folder / "data.own-files").exists()
    (kept,) = a.folder.glob("data.diverged-*")
    assert f"with 2 commits, in {kept}" in how and str(kept) in foreseen
    first, *_, last = sorted(path.name for path in kept.glob("0" * 7 + "1" + "?" * 16))
    assert a.shell(f"pg_waldump -p {kept} -r Heap {first} {last} | grep -c 'desc: INSERT.*rel 16' || true") >= "2"
    assert a.service.rejoin(leader, False) is None


def test_a_fresh_copy_keeps_the_old_data_whole_wherever_it_is_killed(pair, monkeypatch):
    a, b = pair
    a.shell(f"mv data/pg_xact xact; ln -s {a.folder}/xact data/pg_xact")
    own, leader = a.own(), b.lead()

    def spare(change):  # each death before the copy is whole costs another copy
        return journal.read(a.folder / "voter").step == "whole"

    how, kills = rejoin_killed_at_each_step(a, leader, True, monkeypatch, spare)
    a.await_rows("{1,4}")
    assert a.own() == own and kills > 40 and (a.data / "pg_xact").is_symlink()
    asides = sorted(a.folder.glob("*.replaced-*"))
    assert len(asides) == 4 and all(str(path) in how for path in asides) and "with 2 commits" in how
    assert not list(a.folder.glob(f"*/{layout.STAGING}"))

    old = a.shell(f"rm {asides[0]}/standby.signal; postgres --single -D {asides[0]} postgres <<<'table rows'")
    assert re.findall(r'id = "(\d)"', old) == ["1", "2", "3"]
    b.sql("insert into rows values (5)")
    a.await_rows("{1,4,5}")


def test_a_rewind_that_fails_is_harmless_or_is_followed_by_a_fresh_copy(pair):
    a, b = pair
    own, leader = a.own(), b.lead()
    b.sql("alter user postgres password 'another'")
    with pytest.raises(QuorateError, match=r"with 2 commits, in .*password authentication failed.*quorate_confirm=a"):
        a.service.rejoin(leader, False)
    assert a.own() == own and a.service.starts_as_follower()
    b.sql("alter user postgres password 'secret'")

    with (a.folder / "voter/postgresql-rejoin.lock").open() as lock:  # as a pg_rewind that outlived its run holds it
        fcntl.flock(lock, fcntl.LOCK_EX)
        impatient = PostgreSQL(a.service.options, a.service.context._replace(timeout=0.1))
        with pytest.raises(QuorateError, match="another run has held"):
            impatient.rejoin(leader, False)

    b.shell("echo >data/unreadable; chmod 0 data/unreadable")
    with pytest.raises(QuorateError, match="Permission denied"):
        a.service.rejoin(leader, False)
    assert a.own() == own and not a.service.starts_as_follower()
    (b.data / "unreadable").unlink()
    assert "stopped half way" in a.service.foresee_rejoin(leader, False)
    assert "copied afresh" in a.service.rejoin(leader, False)
    a.await_rows("{1,4}")
    assert a.own() == own


def test_slots_and_a_second_primary_on_the_masters_timeline(pair):
    a, b = pair
    left = {"conf.d/host.conf": (a.data / "conf.d/host.conf").read_text() + "primary_slot_name = a\n"}
    (a.folder / "voter/postgresql-settings.json").write_text(json.dumps(left))  # by a killed rejoin of release 1
    assert "slot" not in a.service.rejoin(b.lead("a", "silent"), False)  # it had only those of voters

    a.crash()
    b.sql("alter system set max_slot_wal_keep_size = 0")
    b.sql("select pg_reload_conf()")
    b.shell("echo 'wal_keep_size = 0' >>data/conf.d/host.conf; pg_ctl -D data reload")

    def is_invalidated():
        b.sql("select pg_logical_emit_message(false, 'x', 'x'), pg_switch_wal()")
        b.sql("checkpoint")
        return b.sql("select wal_status from pg_replication_slots where slot_name = 'a'") == "lost"

    wait_until(is_invalidated, "the slot to be invalidated")
    b.sql("alter system reset max_slot_wal_keep_size")
    b.sql("select pg_reload_conf()")
    a.service.rejoin(b.lead("a"), True)
    assert b.sql("select wal_status || active from pg_replication_slots where slot_name = 'a'") == "reservedtrue"

    b.sql("select pg_create_physical_replication_slot('reporting')")
    b.service.stop()
    a.service.promote()
    b.service.follow(leader := a.lead("b"))
    assert b.sql("select array_agg(slot_name) from pg_replication_slots") == "{reporting}"

    b.service.stop()
    (b.data / "standby.signal").unlink()
    with pytest.raises(QuorateError, match=r"cannot tell where they parted.*quorate_confirm=b"):
        b.service.rejoin(leader, False)
    assert "loses the slot reporting" in b.service.rejoin(leader, True)
