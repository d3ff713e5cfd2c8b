"""What a copy between two stores must do. A subclass gives `here` and `there`, two ledgers that do not exist yet."""

from contextlib import suppress
from itertools import count

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import Ledger
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import Change, LedgerError
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.transfer import Transfer
from support.ledger_contract import DRAIN, PLACE
from support.servers import wait_until

TABLES = ("instances", "steps", "statuses")


class Killed(Exception):
    pass


def job(ledger, *changes):
    ledger.create()
    token = ledger.acquire(PLACE)
    ledger.write(token, changes)
    ledger.release(token)


def transfer(source, target, wait_for=None, **options):
    return Transfer(source, target, wait_for or (lambda lease: pytest.fail(f"waited for {lease}")), **options)


def contents(ledger):
    identity = ledger.identity()
    return identity.id, identity.counter, identity.issued, ledger.read(*TABLES).tables


def is_open(ledger):
    with suppress(LedgerError):
        return ledger.identity() is not None
    return False


def before_each_commit(patch, act, *ledgers):
    for store in (ledger.store for ledger in ledgers):
        patch.setattr(store, "commit", lambda *args, commit=store.commit: (act(), commit(*args))[1])


def before_next_commit(patch, act, ledger):
    pending = [act]
    before_each_commit(patch, lambda: pending and pending.pop()(), ledger)


class TransferContract:
    @pytest.fixture
    def source(self, here):
        job(here, *[("instances", f"vm-{index}", {"index": index}) for index in range(300)])
        return here

    def test_a_backup_follows_its_source_and_never_writes_to_it(self, source, there):
        before = source.store.read(None, ()).tables
        assert transfer(source, there).copy(check=True).changed
        assert there.identity() is None
        assert transfer(source, there).copy().records == {"instances": 300}
        assert contents(there) == contents(source)
        assert not transfer(source, there).copy().changed
        assert source.store.read(None, ()).tables == before
        job(source, ("instances", "vm-1", None), ("instances", "vm-2", {"index": -2}))
        assert transfer(source, there).copy().changed
        assert contents(there) == contents(source)

    def test_a_ledger_that_was_used_is_overwritten_only_on_request(self, source, there):
        transfer(source, there).copy()
        job(source, ("instances", "new", {}))
        with pytest.raises(Refusal, match=r"has been used.*quorate_overwrite"):
            transfer(there, source).copy()
        token = source.acquire(DRAIN)
        with pytest.raises(Refusal, match="in use by drain from inventory west"):
            transfer(there, source, overwrite=True).copy()
        source.release(token)
        assert source.get("instances", ["new"])
        transfer(there, source, overwrite=True).copy()
        assert contents(source) == contents(there)

    def test_a_copy_waits_for_the_end_of_a_job(self, source, there):
        token = source.acquire(DRAIN)

        def finish(lease):
            assert lease.holder == DRAIN
            source.write(token, [("instances", "late", {})])
            source.release(token)

        transfer(source, there, finish).copy()
        assert (there.get("instances", ["late"]), there.lease()) == ({"late": {}}, None)

    def test_a_move_and_back_leaves_one_ledger_open(self, source, there):
        expected = contents(source)
        assert transfer(source, there).move().changed
        assert contents(there) == expected
        with pytest.raises(LedgerError, match="has moved to"):
            source.acquire(PLACE)
        job(there, ("instances", "vm-1", None))
        expected = contents(there)
        assert not transfer(source, there).move().changed
        transfer(there, source).move()
        assert (contents(source), is_open(there)) == (expected, False)

    def test_a_move_takes_along_what_is_written_meanwhile(self, source, there, monkeypatch):
        late = [
            lambda: job(source, ("instances", "late", {})),
            lambda: source.swap("statuses", {"late": {}}, {}),
        ]

        def write_late():
            if late:
                late.pop(0)()

        before_each_commit(monkeypatch, write_late, there)
        transfer(source, there).move()
        assert not late
        assert there.get("instances", ["late"]) == there.get("statuses", ["late"]) == {"late": {}}

    def test_a_move_killed_at_each_write_is_finished_by_the_next(self, source, there, monkeypatch):
        for fatal in count():
            job(source, *[("instances", f"vm-{index}", {"turn": fatal}) for index in range(300)])
            expected, commits = contents(source), count()

            def die(commits=commits, fatal=fatal):
                if next(commits) == fatal:
                    raise Killed

            with monkeypatch.context() as patch, suppress(Killed):
                before_each_commit(patch, die, source, there)
                transfer(source, there).move()
                break
            assert not is_open(there)
            transfer(source, there).move()
            assert (contents(there), is_open(source)) == (expected, False)
            transfer(there, source).move()
        assert fatal >= 3

    def test_open_steps_go_into_a_backup_and_hold_a_move_up(self, source, there):
        hasty = Ledger(source.store, source.cluster, lease_seconds=1)
        token = hasty.acquire(DRAIN)
        hasty.write(token, [("steps", "vm-1", {"action": "migrate"})])
        wait_until(lambda: source.lease().expired, "the lease to expire")
        transfer(source, there).copy()
        assert (there.lease().token, there.lease().expired) == (token, True)
        assert list(there.read("steps").tables["steps"]) == ["vm-1"]
        transfer(source, there, lambda _lease: source.release(token)).move()
        assert there.lease() is None

    def test_damage_does_not_reach_a_backup(self, source, there):
        transfer(source, there).copy()
        expected = contents(there)
        source.store.commit([], [Change("instances", "vm-7", "{broken")])
        with pytest.raises(LedgerError, match=r"is damaged .*vm-7"):
            transfer(source, there).copy()
        assert contents(there) == expected
        transfer(there, source, overwrite=True).copy()
        assert contents(source) == expected

    def test_a_job_that_wakes_behind_the_seal_writes_no_step(self, source, there, monkeypatch):
        token = Ledger(source.store, source.cluster, lease_seconds=1).acquire(DRAIN)
        wait_until(lambda: source.lease().expired, "the lease to expire")
        before_next_commit(monkeypatch, transfer(source, there).move, source)
        with pytest.raises(LedgerError, match="has moved to"):
            source.write(token, [("steps", "vm-1", {"action": "migrate"})])
        assert "steps" not in source.store.read(["steps"], ()).tables

    def test_a_write_without_the_lease_is_not_lost_behind_the_seal(self, source, there, monkeypatch):
        before_next_commit(monkeypatch, transfer(source, there).move, source)
        with pytest.raises(LedgerError, match="has moved to"):
            source.swap("statuses", {"late": {}}, {"late": 0})
