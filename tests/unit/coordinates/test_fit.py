import itertools
import math
import random
import statistics

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.filter.coordinates import fit_coordinates, nearest, rtt
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates import samples as reader
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.distance import Map
from support.networks import Sites


def samples(*rows):
    return [dict(zip(("source", "target", "rtt_ms"), row, strict=True)) for row in rows]


def errors(network, probes, pairs):
    known = Map(fit_coordinates(probes))
    return [abs(known.estimate_ms(a, b) / network.rtt(a, b) - 1) for a, b in pairs]


@pytest.mark.parametrize("seed", range(3))
def test_sixteen_probes_a_host_predict_the_rest_even_if_a_tenth_are_wild(seed):
    network, chance = Sites(150, 5, seed), random.Random(seed)
    probes = network.samples(16)
    for probe in chance.sample(probes, len(probes) // 10):
        probe["rtt_ms"] *= chance.uniform(3, 30)
    found = errors(network, probes, network.pairs(1000))
    assert statistics.median(found) < 0.03
    assert statistics.quantiles(found, n=10)[-1] < 0.32  # the target on real round trips


@pytest.mark.parametrize("seed", range(20))
def test_a_small_cluster_in_two_rooms_keeps_every_measured_round_trip(seed):
    network = Sites(2 + seed % 9, 2, seed, jitter=0)
    pairs = list(itertools.combinations(network.hosts, 2))
    assert max(errors(network, [network.probe(*pair) for pair in pairs], pairs)) < 0.1


@pytest.mark.parametrize("ms", [0.004, 0.3, 9000])
def test_the_shape_is_consuls_at_any_scale(ms):
    fitted = fit_coordinates(samples(("a", "b", ms)))
    assert rtt(fitted, "a", "b") == pytest.approx(ms, rel=0.01)
    for entry in fitted:
        assert list(entry) == ["Node", "Segment", "Coord"] and entry["Segment"] == ""
        assert list(entry["Coord"]) == ["Vec", "Error", "Adjustment", "Height"]
        assert len(entry["Coord"]["Vec"]) == 8 and entry["Coord"]["Height"] >= 0.00001


def test_neither_order_nor_spelling_matters():
    probes = Sites(40, 3, 1).samples(8)
    typed = [{**probe, "source": f" {probe['source']}", "rtt_ms": f"{probe['rtt_ms']} ms"} for probe in probes]
    assert fit_coordinates([None, *reversed(typed)]) == fit_coordinates(probes)


def test_a_pair_counts_by_the_median_of_its_successes():
    probes = samples(("a", "b", 2), ("b", "a", 900), ("a", "b", 3), ("b", "a", None), ("a", "a", 50))
    assert rtt(fit_coordinates(probes), "a", "b") == pytest.approx(3, rel=0.01)


def test_what_was_not_reached_is_never_close():
    linked = samples(("a", "hub", 1), ("b", "hub", 1), ("far", "hub", 80), ("x", "y", 1))
    fitted = fit_coordinates(linked + samples(("a", "b", None), ("a", "dead", None)))
    assert nearest(fitted, "a") == ["hub", "far", "b", "x", "y"]
    assert rtt(fitted, "x", "y") == pytest.approx(1, rel=0.01)
    for peer, words in (("b", "could not reach"), ("dead", "no coordinate"), ("x", "one segment")):
        with pytest.raises(AnsibleFilterError, match=words):
            rtt(fitted, "a", peer)
    assert fit_coordinates([]) == fit_coordinates(samples(("a", "b", None))) == []


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.sampled_from("abcdefg")] * 2, st.none() | st.floats(0, 10000)), max_size=25))
def test_any_samples_give_valid_coordinates_and_a_distance_for_each_measured_pair(rows):
    known = Map(fit_coordinates(samples(*rows)))
    assert all(known.estimate_ms(a, b) > 0 for a, b, ms in rows if a != b and ms is not None)


@pytest.mark.parametrize(
    ("probes", "words"),
    [
        *((samples(("a", "b", ms)), r"samples\[0\].rtt_ms") for ms in (-1, 10001, math.nan, "fast", True, [1])),
        (samples(("a", None, 1)), r"samples\[0\].target"),
        ([{"source": "a", "target": "b", "rtt": 1}], "did you mean rtt_ms"),
        ([{"source": "a", "target": "b"}], "has no rtt_ms"),
        ([samples(("a", "b", 1))], "flatten"),
        (7, "is not a list"),
    ],
)
def test_bad_samples(probes, words):
    with pytest.raises(AnsibleFilterError, match=words):
        fit_coordinates(probes)


def test_too_many_samples():
    with pytest.raises(AnsibleFilterError, match="more than 2,000,000"):
        fit_coordinates([None] * (reader.MAX_SAMPLES + 1))
