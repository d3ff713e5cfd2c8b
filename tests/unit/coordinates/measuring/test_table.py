"""Coordinates in a ledger: updates, the index, and the lists by node and by zone."""

import json
import threading
from collections import Counter

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.table import (
    Table,
    forget_coordinates,
    stored_coordinates,
)
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.updates import Update, read_updates
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.zones import Atlas
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.distance import Map
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.checkout import ROOT
from support.networks import entry


@pytest.fixture
def ledger(tmp_path):
    return connect({"quorate_ledger": str(tmp_path / "ledger.db")})


def updates(*entries, zone=None):
    return [Update.of(each, each.node, zone) for each in read_updates(entries, "updates")]


def names(entries):
    return [each["Node"] for each in entries]


def test_reading_and_pretending_make_no_ledger(ledger):
    assert Table(ledger).write(updates(entry("a")), pretend=True).count == 1
    forget_coordinates(ledger, ["a"])
    assert stored_coordinates(ledger) == stored_coordinates(None) == []
    assert ledger.identity() is None


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (entry("b", Error=float("nan")), "invalid coordinate"),
        ({"Node": "b", "Coord": None}, "invalid coordinate"),
        (entry("b", Vec=[0] * 3), "incompatible coordinate: it has 3 dimensions"),
    ],
)
def test_bad_updates(bad, words):
    with pytest.raises(InputError, match=rf"updates\[b\].*{words}"):
        updates(entry("a"), bad)


def test_the_latest_update_for_a_node_and_segment_wins(ledger):
    table = Table(ledger)
    assert table.write(updates(entry("a", 1), entry("a", 2, "x"), entry("a", 3)), batch_size=1).count == 2
    assert table.write(updates(entry("a", 9), entry("a", 3))).count == 0
    assert stored_coordinates(ledger) == [entry("a", 3), entry("a", 2, "x")]
    table.write([Update("a", "", None)])
    assert stored_coordinates(ledger) == [entry("a", 2, "x")]


def test_one_call_writes_five_batches_of_128(ledger):
    many = updates(*(entry(f"n{number:04}") for number in range(1400)))
    written = Table(ledger).write(many)
    assert (written.count, written.batches, written.discarded) == (640, 5, many[640:])
    assert list(Counter(revision for _, revision in ledger.entries("coordinates").values()).values()) == [128] * 5
    assert Table(ledger).write_all(many) == 760
    assert len(stored_coordinates(ledger)) == 1400


def test_two_writers_of_one_node_lose_nothing(ledger):
    first, second = Table(ledger), Table(ledger)
    first.write(updates(entry("a", 1, "x")))
    second.write(updates(entry("a", 2, "y")))
    assert stored_coordinates(ledger) == [entry("a", 1, "x"), entry("a", 2, "y")]


def test_the_index_rises_with_coordinates_alone(ledger):
    empty = Table(ledger).index
    Table(ledger).write(updates(entry("a"), entry("b")), batch_size=1)
    written = Table(ledger).index
    ledger.swap("groups", {"db": {}}, {})
    waiter = Table(ledger)
    waiter.wait_beyond(written, 0.05)
    assert 0 < empty < written == waiter.index

    removal = threading.Timer(0.3, forget_coordinates, (ledger, ["b"]))
    removal.start()
    waiter.wait_beyond(written, 600)
    removal.join()
    assert waiter.index > written and names(Atlas(waiter.nodes).nodes()) == ["a"]


def test_the_first_format_is_read_and_a_newer_one_is_refused(ledger):
    record = json.loads((ROOT / "tests/formats/coordinates-1.json").read_text())
    ledger.swap("coordinates", {"kvm1": record, "damaged": {"format": 1, "entries": [7]}}, {})
    assert stored_coordinates(ledger) == record["entries"]
    assert Table(ledger).nodes["kvm1"].zone == "east"
    ledger.swap("coordinates", {"kvm1": record | {"format": 2}}, {})
    with pytest.raises(Refusal, match="format 2, which is newer"):
        stored_coordinates(ledger)


@pytest.fixture
def zoned(ledger):
    table = Table(ledger)
    table.write(updates(entry("a1.a"), entry("a2.a", 1), entry("a3.a", 99), zone="a"))
    table.write(updates(entry("b1", 100), entry("b2", 0, "x"), zone="b") + updates(entry("c1", 30), entry("loose", 60)))
    ledger.swap("hosts", {"c1": {"keys": {"zone": "c"}}}, {})
    return table.with_zones()


@pytest.mark.parametrize(
    ("origin", "nodes", "zones"),
    [
        ({}, "a1.a a2.a a3.a b1 b2 c1 loose", "a b b c default"),
        ({"near": "ghost"}, "a1.a a2.a a3.a b1 b2 c1 loose", "a b b c default"),
        ({"near": "B1"}, "b1 a3.a loose c1 a2.a a1.a b2", "b b default c a"),
        ({"near": "a"}, "a1.a a2.a a3.a c1 loose b1 b2", "a c default b b"),
        ({"near_zone": "a"}, "a1.a a2.a a3.a c1 loose b1 b2", "a c default b b"),
    ],
)
def test_sorting_by_distance(zoned, origin, nodes, zones):
    atlas = Atlas(zoned, **origin)
    assert names(atlas.nodes()) == nodes.split()
    assert [each["Datacenter"] for each in atlas.datacenters()] == zones.split()


def test_the_list_of_datacenters_is_consuls_and_can_be_read_back(zoned):
    datacenters = Atlas(zoned).datacenters()
    assert datacenters[0] == {
        "Datacenter": "a",
        "AreaID": "wan",
        "Coordinates": [entry("a1"), entry("a2", 1), entry("a3", 99)],
    }
    assert Map(datacenters).estimate_ms("a1.a", "c1") == pytest.approx(30)
    assert [(update.segment, update.zone) for update in updates(*datacenters[1:3])] == [("", "b"), ("x", "b")]
