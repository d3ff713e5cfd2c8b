"""Agreement with real Consul agents on loopback, in both directions."""

import itertools
import json
import os
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from lab.harness import TOOLS

from ansible_collections.quorate.cluster.plugins.filter.coordinates import fit_coordinates, nearest, rtt
from support.networks import Sites, entry
from support.servers import free_ports, wait_until

CONSUL = shutil.which("consul") or TOOLS / "consul/bin/consul"


class Agent:
    def __init__(self):
        self.ports = dict(zip(("http", "server", "serf_lan", "serf_wan"), free_ports(4), strict=True))
        self._address = f"127.0.0.1:{self.ports['http']}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self._address}/v1/{path}", data, method="PUT" if data else "GET")
        with self._opener.open(request, timeout=60) as response:
            return response.read().decode()

    def leads(self):
        with suppress(OSError):
            return json.loads(self.call("catalog/nodes"))

    def printed_rtt(self, *arguments):
        command = [CONSUL, "rtt", f"-http-addr={self._address}", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.defpath})
        return done.stdout.partition("rtt: ")[2].partition(" ms")[0] if done.returncode == 0 else None


@contextmanager
def running_agent(folder, datacenter):
    agent, config = Agent(), folder / f"{datacenter}.json"
    settings = {"datacenter": datacenter, "node_name": "server", "bind_addr": "127.0.0.1"}
    settings |= {"disable_update_check": True, "gossip_wan": {"probe_interval": "3s", "probe_timeout": "2s"}}
    config.write_text(json.dumps({**settings, "ports": {**agent.ports, "dns": -1, "grpc": -1}}))
    with subprocess.Popen([CONSUL, "agent", "-dev", "-log-level=warn", f"-config-file={config}"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or agent.leads(), "Consul to start")
            assert process.poll() is None
            yield agent
        finally:
            process.kill()


@pytest.fixture(scope="module")
def consul(tmp_path_factory):
    with running_agent(tmp_path_factory.mktemp("consul"), "east") as agent:
        yield agent


def test_consul_takes_our_fit_and_both_print_the_same_digits(consul):
    fitted = fit_coordinates([*Sites(6, 3, 1).samples(6), {"source": "n0", "target": "off", "rtt_ms": None}])
    corners = [entry("lifted", 3, Height=0.002, Adjustment=0.0007), entry("sunk", 1, Adjustment=-5)]
    ours = [*fitted, *corners, entry("apart", segment="x")]
    names = [each["Node"] for each in ours]
    for each in ours:
        consul.call("catalog/register", {"Node": each["Node"], "Address": "127.0.0.1"})
        consul.call("coordinate/update", {key: each[key] for key in ("Node", "Segment", "Coord")})

    def listed():
        return [each for each in json.loads(consul.call("coordinate/nodes")) if each["Node"] in names]

    wait_until(lambda: len(listed()) == len(ours), "Consul to write its batch")
    assert {each["Node"]: each["Coord"] for each in listed()} == {each["Node"]: each["Coord"] for each in ours}

    as_it_comes = consul.call("coordinate/nodes")
    for a, b in [*itertools.combinations(names[:-1], 2), ("n1", "n1")]:
        assert f"{rtt(as_it_comes, a, b):.3f}" == consul.printed_rtt(a, b)
    assert consul.printed_rtt("n1", "apart") is None
    theirs = [each["Node"] for each in json.loads(consul.call("catalog/nodes?near=n1"))]
    assert nearest(listed(), "n1") == [name for name in theirs if name not in ("n1", "server")]


def test_coordinates_that_two_datacenters_gossiped(consul, tmp_path):
    def steady_reading():
        before = consul.call("coordinate/datacenters")
        servers = [server for area in json.loads(before) for server in area["Coordinates"] or ()]
        if len(servers) == 2 and all(any(server["Coord"]["Vec"]) for server in servers):
            printed = consul.printed_rtt("-wan", "server.east", "server.west")
            return consul.call("coordinate/datacenters") == before and (before, printed)
        return None

    with running_agent(tmp_path, "west") as west:
        consul.call(f"agent/join/127.0.0.1:{west.ports['serf_wan']}?wan=1", {})
        as_it_comes, printed = wait_until(steady_reading, "the agents to measure each other")
    assert f"{rtt(as_it_comes, 'server.east', 'server.west'):.3f}" == printed
