import json
import math
import subprocess
import sys

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.quorate.cluster.plugins.filter.coordinates import nearest, rtt
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.distance import Map
from support.checkout import COLLECTIONS
from support.networks import entry

DATACENTERS = [
    {"Datacenter": "east", "AreaID": "wan", "Coordinates": [entry("s1.east"), entry("s2", 1)]},
    {"Datacenter": "west", "AreaID": "wan", "Coordinates": [entry("s1.west", 70)]},
    {"Datacenter": "moon", "AreaID": "private", "Coordinates": [entry("m1", 5)]},
    {"Datacenter": "empty", "AreaID": "wan", "Coordinates": None},
]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (entry("a", Height=0.001, Adjustment=0.0005), entry("b", Vec=[0.003, 0.004, *[0] * 6], Height=0.002), 8.5),
        (entry("a", Adjustment=-0.002), entry("b", 5), 3),
        (entry("a", Adjustment=-0.005), entry("b", 5), 5),
        (entry("a", Height=0.001), entry("b", Height="1e-3"), 2),
        (entry("a"), entry("b", 0.0000019), 0.000001),
    ],
)
def test_serfs_formula(a, b, expected):
    assert rtt([a, b], "a", "B") == rtt(json.dumps([a, b]), "b", "a") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [({"": 0, "x": 0}, {"": 1, "x": 2}, 1), ({"x": 0}, {"": 1, "x": 2}, 2), ({"": 0, "x": 0}, {"x": 2}, 2)],
)
def test_consuls_choice_of_a_segment(first, second, expected):
    entries = [entry(node, ms, name) for node, ours in (("a", first), ("b", second)) for name, ms in ours.items()]
    assert rtt(entries, "a", "b") == expected


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([entry("a", Height=math.inf), entry("b")], r"coordinates\[a\].Coord.Height: invalid coordinate"),
        ([entry("a", Vec=[math.nan] * 8), entry("b")], "invalid coordinate"),
        ([entry("a", Hight=1), entry("b")], "did you mean Height"),
        ([entry("a", Vec=[0, 0]), entry("b")], "incompatible coordinates: a has 2 dimensions and b has 8"),
        ([entry("a", segment="x"), entry("b", segment="y")], "a is in 'x' and b is in 'y'"),
        ([entry("a"), entry("b") | {"Unreachable": ["a"]}], "could not reach each other"),
        ([entry("a"), {"Node": "b", "Coord": None}], '"b" has no coordinate'),
        ([entry("a"), {"Name": "b"}], r"coordinates\[1\].*write \{Node, Coord\}"),
        ("<html>", "is not JSON"),
    ],
)
def test_no_distance_is_an_error_that_says_why(entries, words):
    with pytest.raises(AnsibleFilterError, match=words):
        rtt(entries, "a", "b")


def test_a_list_of_datacenters():
    assert rtt(DATACENTERS, "s2", "s1.west") == pytest.approx(69)
    assert nearest(DATACENTERS, "s1.west") == ["s2", "s1.east", "m1"]
    with pytest.raises(AnsibleFilterError, match=r"write one of s1\.east, s1\.west"):
        rtt(DATACENTERS, "s1", "s2")
    with pytest.raises(AnsibleFilterError, match="within one area"):
        rtt(DATACENTERS, "m1", "s2")


def test_nearest_is_stable_and_puts_nodes_with_no_distance_last():
    origin = entry("a") | {"Unreachable": ["cut"]}
    entries = [entry("other", segment="x"), entry("cut"), entry("z", 2), origin, entry("y", -2), entry("x", 1)]
    assert nearest(entries, "A") == ["x", "z", "y", "other", "cut"]
    assert nearest(entries, "ghost") == [each["Node"] for each in entries]


def test_for_ranking_a_host_is_nearest_to_itself():
    known = Map([entry("a", Height=1), entry("b")])
    assert known.by_distance("a", ["ghost", "b", "a"]) == ["a", "b", "ghost"]


def test_only_fitting_needs_numpy():
    script = (
        "import sys; sys.modules['numpy'] = None\n"
        "from ansible_collections.quorate.cluster.plugins.filter.coordinates import *\n"
        f"print(rtt({[entry('a'), entry('b', 2)]}, 'a', 'b'))\n"
        "fit_coordinates([])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=COLLECTIONS, capture_output=True, text=True)
    assert done.stdout == "2.0\n"
    assert "needs the Python library numpy" in done.stderr
