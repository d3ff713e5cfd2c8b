"""What every ledger must do, whatever its store. A subclass gives the fixture `settings`, naming an empty ledger."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import Conflict, LeaseLost, Ledger
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.records import IDENTITY
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import Change, LedgerError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect, locate
from support.servers import wait_until

PLACE = {"job": "place", "inventory": "east"}
DRAIN = {"job": "drain", "inventory": "west", "user": "ops", "controller": "bastion"}


def race(settings, act, runners=6):
    def run(index):
        with connect(settings) as ledger:
            return act(ledger, index)

    with ThreadPoolExecutor(runners) as pool:
        return list(pool.map(run, range(runners)))


class LedgerContract:
    @pytest.fixture
    def ledger(self, settings):
        with connect(settings) as ledger:
            yield ledger

    @pytest.fixture
    def token(self, ledger):
        ledger.create()
        return ledger.acquire(PLACE)

    def test_reading_creates_nothing(self, ledger):
        assert ledger.read("hosts").tables == {"hosts": {}}
        assert (ledger.lease(), ledger.get("hosts", ["a"]), ledger.entries("hosts")) == (None, {}, {})
        assert ledger.identity() is None
        with pytest.raises(LedgerError, match=r"does not exist.*adopt"):
            ledger.acquire(PLACE)

    def test_the_location_survives_pickling_and_printing(self, settings):
        location = locate(Variables(settings))
        assert pickle.loads(pickle.dumps(location)) == location
        assert locate(Variables(settings | {"quorate_ledger": str(location)})) == location

    def test_racers_make_one_ledger_and_one_takes_the_lease(self, settings):
        outcomes = race(settings, lambda ledger, index: (ledger.create().id, ledger.acquire({"pid": index})))
        assert len({ledger_id for ledger_id, _ in outcomes}) == 1
        assert [token["number"] for _, token in outcomes if token] == [1]

    def test_tokens_rise_and_are_remembered(self, ledger, token):
        ledger.release(token)
        ledger.count_from(41)
        ledger.count_from(7)
        second = ledger.acquire(DRAIN)
        assert (second["number"], ledger.identity().issued) == (42, [token, second])
        ledger.retire(second, [token])
        assert ledger.identity().issued == [second]

    def test_a_replaced_holder_changes_nothing(self, ledger, token):
        assert ledger.acquire(DRAIN) is None
        second = ledger.acquire(DRAIN, replacing=token)
        assert ledger.acquire(PLACE, replacing=token) is None
        for attempt in (
            lambda: ledger.write(token, [("hosts", "a", {})]),
            lambda: ledger.write(token, ()),
            lambda: ledger.retire(token, [second]),
        ):
            with pytest.raises(LeaseLost, match="drain from inventory west by ops on bastion"):
                attempt()
        ledger.release(token)
        assert (ledger.lease().token, ledger.lease().holder) == (second, DRAIN)
        assert ledger.read("hosts").tables["hosts"] == {}

    def test_an_expired_lease_stays_its_holders(self, ledger):
        hasty = Ledger(ledger.store, ledger.cluster, lease_seconds=2)
        hasty.create()
        token = hasty.acquire(PLACE)
        wait_until(lambda: ledger.lease().expired, "the lease to expire")
        assert ledger.acquire(DRAIN) is None
        ledger.write(token, [("hosts", "a", {})])
        assert not ledger.lease().expired

    def test_changes_apply_in_order_and_names_stay_text(self, ledger, token):
        names = ["a/b", "é ü", "'; DROP TABLE records; --", "{{ x }}", "007", "a"]
        ledger.write(token, [("hosts", name, {"name": name}) for name in names] + [("hosts0", "z", {})])
        before = ledger.read("hosts")
        assert before.tables["hosts"] == {name: {"name": name} for name in names}
        ledger.write(
            token, [("hosts", "a", None), ("hosts", "a", {"n": 2}), ("hosts", "007", {}), ("hosts", "007", None)]
        )
        assert ledger.get("hosts", ["a", "007", "absent"]) == {"a": {"n": 2}}
        assert ledger.read("hosts").revision > before.revision

    def test_many_records_and_a_large_one(self, ledger, token):
        records = {f"vm-{index}": {"index": index} for index in range(700)} | {"big": {"members": ["web"] * 500_000}}
        ledger.write(token, [("instances", name, record) for name, record in records.items()])
        assert ledger.read("instances").tables["instances"] == records
        assert ledger.get("instances", records) == records

    @pytest.mark.parametrize("text", ["{", "{},{}", "{}]"])
    def test_a_damaged_record_is_named_among_sound_ones(self, ledger, token, text):
        ledger.write(token, [("hosts", name, {"name": name}) for name in "ac"])
        ledger.store.commit([], [Change("hosts", "b", text)])
        with pytest.raises(LedgerError, match="the record b in hosts cannot be read"):
            ledger.read("hosts")

    def test_a_reader_never_sees_half_a_write(self, settings, token):
        def act(ledger, index):
            for turn in range(8):
                if index == 0:
                    ledger.write(token, [(table, str(n), {"turn": turn}) for table in "ab" for n in range(25)])
                tables = ledger.read("a", "b").tables
                assert len({record["turn"] for table in tables.values() for record in table.values()}) <= 1

        race(settings, act, runners=2)

    def test_swap_loses_no_update(self, settings, ledger):
        def add_one(ledger, _index):
            while True:
                record, revision = ledger.entries("statuses").get("sum", ({"n": 0}, 0))
                try:
                    return ledger.swap("statuses", {"sum": {"n": record["n"] + 1}}, {"sum": revision})
                except Conflict:
                    continue

        revisions = race(settings, add_one, runners=4)
        assert ledger.entries("statuses") == {"sum": ({"n": 4}, max(revisions))}

    def test_a_swap_of_128_is_all_or_nothing(self, ledger):
        nodes = {f"node{index}": {"index": index} for index in range(128)}
        revision = ledger.swap("coordinates", {"node127": {}}, {})
        with pytest.raises(Conflict):
            ledger.swap("coordinates", nodes, dict.fromkeys(nodes, 0))
        assert list(ledger.entries("coordinates")) == ["node127"]
        assert ledger.entries("coordinates", "node0") == {}
        ledger.swap("coordinates", nodes, dict.fromkeys(nodes, 0) | {"node127": revision})
        assert ledger.read("coordinates").tables["coordinates"] == nodes

    @pytest.mark.parametrize(
        ("identity", "words"),
        [
            ('{"format": 2}', "newer than this release.*upgrade"),
            ('{"format": 1, "id"', "is damaged.*ledger_copy.*adopt"),
            ('{"format": 1}', "is damaged.*ledger_copy.*adopt"),
            ('{"format": 1, "id": "x", "cluster": "other", "counter": 0, "issued": []}', 'the cluster "other"'),
        ],
    )
    def test_an_unfit_ledger_is_refused_and_left_alone(self, ledger, identity, words):
        ledger.store.commit([], [Change(*IDENTITY, identity)])
        before = ledger.store.read(None, ()).tables
        for attempt in (ledger.create, lambda: ledger.acquire(PLACE), lambda: ledger.swap("t", {"a": {}}, {})):
            with pytest.raises(LedgerError, match=words):
                attempt()
        assert ledger.store.read(None, ()).tables == before
