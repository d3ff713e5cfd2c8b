import socket
import threading

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.module_utils.probe import Peer, measure, read_peers
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.inventory import endpoint_of
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Transport
from support.networks import open_and_closed_port


def test_a_refusal_is_no_round_trip_unless_accepted():
    with open_and_closed_port() as (listening, closed):
        peers = [Peer("127.0.0.1"), Peer("shut", "127.0.0.1", closed), Peer("own", "127.0.0.1", closed, True)]
        reached, refused, accepted = measure("me", peers, listening, 3, 60)
    assert (reached["source"], reached["target"]) == ("me", "127.0.0.1")
    assert reached["rtt_ms"] > 0 and accepted["rtt_ms"] > 0
    assert (refused["rtt_ms"], refused["error"]) == (None, f"127.0.0.1 port {closed}: connection refused")


def test_the_deadline_ends_a_look_up_that_hangs(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait() and [])
    (sample,) = measure("me", [Peer("slow")], 22, 3, 0.05)
    released.set()
    assert (sample["rtt_ms"], sample["error"]) == (None, "slow port 22: the name was not resolved in time")


def test_a_name_with_two_addresses_is_reached_at_the_second(monkeypatch):
    with open_and_closed_port() as ports:
        routes = [(socket.AF_INET, 0, 0, "", ("127.0.0.1", port)) for port in reversed(ports)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: routes)
        assert measure("me", [Peer("twin")], 22, 1, 60)[0]["rtt_ms"] > 0


def test_peers_as_people_type_them():
    assert read_peers("a, b:2222\r\n[::1]:80,::1,,a", "peers") == [
        Peer("a"),
        Peer("b:2222", "b", 2222),
        Peer("[::1]:80", "::1", 80),
        Peer("::1"),
    ]
    assert read_peers({"address": "b", "port": "80", "accept_refusal": "yes"}, "peers") == [Peer("b", "b", 80, True)]


@pytest.mark.parametrize(
    ("peers", "words"),
    [
        (["a:ssh"], "not a number"),
        (["a:65536"], "at most 65535"),
        ([{"adress": "a"}], "did you mean address"),
        ([{"port": 22}], "neither a name nor an address"),
        (list(range(513)), "more than 512"),
    ],
)
def test_bad_peers(peers, words):
    with pytest.raises(InputError, match=words):
        read_peers(peers, "peers")


LOCAL = {"ansible_connection": "local"}


@pytest.mark.parametrize(
    ("target", "prober", "expected"),
    [
        ({}, {}, ("h", 22, False)),
        ({"ansible_host": "192.0.2.7", "ansible_port": "2222"}, LOCAL, ("192.0.2.7", 2222, False)),
        ({"ansible_host": "mgmt", "quorate_probe": {"address": "data", "port": 80}}, {}, ("data", 80, False)),
        (LOCAL, LOCAL, ("127.0.0.1", 22, True)),
        (LOCAL | {"ansible_host": "127.0.0.1"}, {}, ("h", 22, False)),
    ],
)
def test_where_a_host_is_probed(target, prober, expected):
    ssh = Transport("ssh", None)
    there, here = (endpoint_of(Variables({"inventory_hostname": "h", **own}), ssh) for own in (target, prober))
    assert there.seen_from(here) == Peer("h", *expected)
