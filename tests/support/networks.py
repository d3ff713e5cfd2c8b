"""Invented networks for tests of coordinates, and ports on loopback to probe."""

import math
import random
import socket
from contextlib import contextmanager


class Sites:
    """Hosts in racks at sites, some milliseconds apart. Routes between sites detour, and each probe has jitter."""

    def __init__(self, hosts, sites, seed, jitter=0.03):
        self._chance = chance = random.Random(seed)
        self._jitter = jitter
        self.hosts = [f"n{number}" for number in range(hosts)]
        self.site = {host: chance.randrange(sites) for host in self.hosts}
        self._rack = {host: (self.site[host], chance.randrange(4)) for host in self.hosts}
        self._access = {host: chance.uniform(0.04, 0.1) for host in self.hosts}
        places = [(chance.uniform(0, 80), chance.uniform(0, 80)) for _ in range(sites)]
        self._routes = {
            (a, b): math.dist(places[a], places[b]) * chance.uniform(1, 1.2)
            for a in range(sites)
            for b in range(a, sites)
        }

    def rtt(self, a, b):
        route = self._routes[tuple(sorted((self.site[a], self.site[b])))]
        return route + self._access[a] + self._access[b] + 0.2 * (self._rack[a] != self._rack[b])

    def probe(self, source, target):
        rtt = self.rtt(source, target) * self._chance.lognormvariate(0, self._jitter)
        return {"source": source, "target": target, "rtt_ms": rtt}

    def samples(self, peers):
        return [self.probe(a, b) for a in self.hosts for b in self._chance.sample(self.hosts, peers) if a != b]

    def pairs(self, count):
        return [self._chance.sample(self.hosts, 2) for _ in range(count)]


def entry(node, ms=0, segment="", **coord):
    """In Consul's shape, `ms` along the first axis."""
    plain = {"Vec": [ms / 1000, *[0] * 7], "Error": 0.2, "Adjustment": 0, "Height": 0}
    return {"Node": node, "Segment": segment, "Coord": plain | coord}


@contextmanager
def open_and_closed_port():
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as server, socket.socket() as idle:
        idle.bind(("127.0.0.1", 0))
        yield server.getsockname()[1], idle.getsockname()[1]
