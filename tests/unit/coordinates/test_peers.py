"""The job's decisions: whom to probe, what to hold out, what to store and what to tell."""

import itertools
from collections import Counter

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates import quality, updates
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.conclusion import Probes, conclude
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.peers import far_peers, near_peers
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.records import listed
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.samples import Sample, links_of
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.distance import Map
from support.networks import Sites


def probed(network, peers):
    return [Sample(**network.probe(host, peer)) for host in peers for peer in peers[host]]


def run(hosts, rtt, stored=None, silent=()):
    """Probe all pairs; returns the conclusion, and the table afterwards."""
    samples = [Sample(a, b, rtt(a, b)) for a, b in itertools.permutations(hosts, 2) if a not in silent]
    failures = {sample[:2]: "no answer" for sample in samples if sample.rtt_ms is None}
    stored = stored or {}
    conclusion = conclude(dict.fromkeys(hosts), Probes(samples, failures, dict.fromkeys(silent, "timed out")), stored)
    return conclusion, stored | updates.applied(conclusion.updates, stored)


def in_a_row(a, b):
    return 5.0 * abs(ord(a) - ord(b))


def findings(conclusion):
    return [(finding["kind"], finding["subject"]) for finding in conclusion.facts["findings"]]


@pytest.mark.parametrize("bound", [2, 3, 16])
@pytest.mark.parametrize("count", [2, 4, 5, 17, 18, 19, 200])
def test_far_peers_connect_all_hosts_and_share_the_load(count, bound):
    hosts = [f"h{number}" for number in range(count)]
    peers = far_peers(hosts, bound)
    assert peers == far_peers(hosts[::-1], bound)
    assert all(host not in own and len(set(own)) == len(own) <= bound for host, own in peers.items())
    assert len(set(Counter(itertools.chain(*peers.values())).values())) == 1
    assert links_of(Sample(a, b, 1) for a in peers for b in peers[a]).islands() == [sorted(hosts)]


def test_near_peers_are_new_pairs_within_the_site_and_the_bound():
    network = Sites(200, 4, 3)
    far = far_peers(network.hosts, 16)
    first = probed(network, far)
    near = near_peers(set(network.hosts) - {"n0"}, first, 16)
    second = probed(network, near)
    assert "n0" not in near and len(second) > 1000
    assert all(len(far[host]) + len(near[host]) <= 16 for host in near)
    assert max(Counter(sample.target for sample in second).values()) <= 16
    assert len({sample.pair for sample in first + second}) == len(first + second)
    assert sum(network.site[a] == network.site[b] for a, b, _ in second) > 0.95 * len(second)


def test_a_small_cluster_needs_one_round():
    network = Sites(17, 2, 1)
    assert near_peers(network.hosts, probed(network, far_peers(network.hosts, 16)), 16) == {}


def test_held_out_pairs_are_really_unseen_and_cut_no_host_off():
    network = Sites(30, 1, 1)
    links = links_of([*(Sample(**probe) for probe in network.samples(10)), Sample("leaf", "n1", 3)])
    held = quality.hold_out(links)
    assert len(held) == pytest.approx(len(links.rtts) / 10, abs=1) and ("leaf", "n1") not in held
    links.rtts.update({pair: rtt * 2 for pair, rtt in held.items()})
    assert quality.held_out_error(links)["median"] == pytest.approx(0.5, abs=0.05)
    assert quality.held_out_error(links_of([Sample("a", "b", 1)])) is None


def test_jitter_changes_nothing_and_a_slower_link_does():
    _, stored = run("abcd", in_a_row)
    assert run("abcd", lambda a, b: in_a_row(a, b) * 1.03, stored)[1] == stored
    slower = run("abcd", lambda a, b: in_a_row(a, b) + 40 * ("b" in (a, b)), stored)[1]
    assert Map(listed(slower.values())).nearest("a") == ["c", "d", "b"]


def test_broken_links_are_reported_and_leave_no_old_distance():
    def broken(a, b):
        lost = "e" in (a, b) or {a, b} == {"a", "b"} or (a, b) == ("c", "d") or (a in "fg") != (b in "fg")
        return None if lost else in_a_row(a, b)

    conclusion, stored = run("abcdefg", broken, run("abcdefg", in_a_row)[1], silent="e")
    expected = {("host_unknown", "e"), ("isolated", "e"), ("unreachable", "a,b"), ("one_way", "c,d"), ("island", "f")}
    assert expected <= set(findings(conclusion)) and conclusion.failure is None
    assert "  a and b could not reach each other (no answer), and have no distance." in conclusion.summary()
    known = Map(listed(stored.values()))
    assert [peer for peer in "bcdefg" if known.rtt_ms("a", peer) is not None] == ["c", "d"]


def test_a_silent_host_that_its_peers_reach_gets_a_coordinate():
    conclusion, stored = run("abc", in_a_row, silent="c")
    assert findings(conclusion) == [("host_unknown", "c")]
    assert Map(listed(stored.values())).rtt_ms("a", "c") == pytest.approx(10, rel=0.02)


def test_the_fits_of_two_inventories_do_not_compare():
    conclusion, stored = run("xy", in_a_row, run("ab", in_a_row)[1])
    known = Map(listed(stored.values()))
    assert findings(conclusion) == [("not_measured", "a")]
    assert [known.rtt_ms(*pair) is None for pair in ("ab", "xy", "ax")] == [False, False, True]
    assert {entry["Segment"] for entry in listed(run("abxy", in_a_row, stored)[1].values())} == {""}


def test_the_job_fails_only_if_it_could_measure_nothing():
    _, stored = run("ab", in_a_row)
    conclusion, after = run("ab", in_a_row, stored, silent="ab")
    assert "No host answered" in conclusion.failure and after == stored
    conclusion, after = run("ab", lambda a, b: None, stored)
    assert "No host reached another" in conclusion.failure and listed(after.values()) == []
    assert run("a", in_a_row)[0].failure is None
