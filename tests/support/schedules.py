"""Seeded interleavings of two runs, with deaths, lost messages, power cuts and the guard.

Hosts and runs are deterministic, so each distinct step is worked out once by the real code, and then remembered.
"""

import random
from collections import Counter
from functools import cache

from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election import machine
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.run import Run

from .world import Host, World, carry_out, job, run_guard

SILENCE = {"silent": "timed out"}


class TwoMasters(AssertionError):
    pass


class _Interned:
    """Numbers for values, since a number is quick to hash."""

    def __init__(self):
        self.values, self._numbers = [], {}

    def number(self, value, key):
        number = self._numbers.setdefault(key, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


class _Node:
    """A run after some rounds."""

    __slots__ = ("children", "job", "orders", "parent", "replies", "steps")

    def __init__(self, its_job, parent=None, replies=None):
        self.job, self.parent, self.replies = its_job, parent, replies
        self.children, self.steps = {}, None

    def resume(self):
        """A generator that has got this far: the one left here, or one that is played again."""
        steps, self.steps = self.steps, None
        if steps is None:
            steps = self.parent.resume() if self.parent else machine.steps(Run(self.job))
            steps.send(self.replies)
        return steps


def _scenarios():
    """Each is the hosts at the start, and the jobs from which two are drawn."""
    three, two, four, growing = (World.founded(names) for names in ("abc", "ab", "abcd", "abc"))
    growing.hosts.update(d=Host("d"), e=Host("e"))
    failovers = [("failover", "abc", {}), *(("failover", "abc", {"candidate": name}) for name in "bc")]
    others = [("switchover", "abc", {"candidate": name}) for name in "bc"] + [("rejoin", "abc", {"targets": ("c",)})]
    forced = {"override_quorum": True, "accept_loss": True}
    return [
        *[(three, failovers)] * 9,
        *[(three, failovers + others)] * 4,
        *[(two, [("failover", "ab", forced)])] * 2,
        (four, [("failover", "abcd", forced)]),
        (growing, [("init", "ade", {}), ("failover", "abc", {}), ("failover", "ade", {})]),
        (World(map(Host, "abc")), [("init", "abc", {"candidate": name}) for name in "ab"]),
    ]


class Explorer:
    def __init__(self, scenarios=None):
        self._hosts, self._orders, self._replies = _Interned(), _Interned(), _Interned()
        self._silence = self._replies.number(SILENCE, "silence")
        self._scenarios = [
            (
                {name: self._host(host) for name, host in world.hosts.items()},
                [[self._grown(_Node(job(kind, voters, run, **more))) for kind, voters, more in jobs] for run in "12"],
            )
            for world, jobs in scenarios or _scenarios()
        ]
        for name in ("_deliver", "_guard", "_off", "_booted", "_rerun"):
            setattr(self, name, cache(getattr(self, name)))
        self.events = Counter()

    def explore(self, seed, rerun=True):
        chance = random.Random(seed)
        start, roots = chance.choice(self._scenarios)
        schedule = self._schedule(chance, dict(start))
        schedule.play([chance.choice(nodes) for nodes in roots])
        if rerun:
            self._rerun(tuple(self._rested(number) for number in schedule.hosts.values()))

    def _schedule(self, chance, hosts):
        return Schedule(self, chance, hosts)

    def _host(self, host):
        return self._hosts.number(host, host)

    def _grown(self, node):
        steps = node.parent.resume() if node.parent else machine.steps(Run(node.job))
        try:
            orders = steps.send(node.replies).by_host
        except StopIteration:
            node.orders = ()
        else:
            node.orders = tuple((name, self._orders.number(order, repr(order))) for name, order in orders.items())
            node.steps = steps
        return node

    def _next(self, node, replies):
        if replies not in node.children:
            named = {name: self._replies.values[reply] for (name, _), reply in zip(node.orders, replies, strict=True)}
            node.children[replies] = self._grown(_Node(node.job, node, named))
        return node.children[replies]

    def _deliver(self, host, order):
        states, reply, fenced = carry_out(self._hosts.values[host], self._orders.values[order])
        return [self._host(state) for state in states], self._replies.number(reply, repr(reply)), fenced

    def _guard(self, host, peers):
        heard = [self._hosts.values[peer] for peer in peers]
        return self._host(run_guard(self._hosts.values[host], {p.name: p.record for p in heard if p.record}))

    def _off(self, host):
        return self._host(self._hosts.values[host].switched_off())

    def _booted(self, host):
        return self._host(self._hosts.values[host].booted())

    def _rested(self, number):
        return self._hosts.values[number]._replace(on=True, boot=0)

    def _rerun(self, hosts):
        """With every host back, one more run must end with one master, which all can then rejoin."""
        world = World(hosts)
        records = [host.record for host in hosts if host.record]
        newest = max(records, key=lambda record: record.epoch, default=None)
        if newest and newest.master:
            its_job = job("failover", newest.voters, accept_loss=True)
        else:
            its_job = job("init", world.hosts, candidate=world.serving() or "a")
        run = world.finish(its_job)
        assert not run.faults, (run.faults, hosts)
        (master,) = world.serving()
        assert [name for name, host in world.hosts.items() if host.address] == [master], hosts
        voters = world.hosts[master].record.voters
        assert world.finish(job("rejoin", voters, targets=voters)).faults == [], hosts
        assert {world.hosts[name].record.master for name in voters} == {master}, hosts


class Schedule:
    def __init__(self, explorer, chance, hosts):
        self.explorer, self.chance, self.hosts = explorer, chance, hosts
        self.names = list(hosts)
        self.values = explorer._hosts.values
        self.guards = {}  # by host, what its guard heard before it paused

    def play(self, nodes):
        chance = self.chance
        if chance.random() < 0.5:
            self._power_cut("a")
        runs = [self._run(node) for node in nodes]
        while runs:
            run = chance.choice(runs)
            # Bursts, because most faults need one run to pause for long at one point.
            if not all(next(run, False) for _step in range(chance.choice((1, 2, 3, 5, 8, 13, 30)))):
                runs.remove(run)
            elif chance.random() < 0.08:
                self.explorer.events["deaths"] += 1
                runs.remove(run)
            if chance.random() < 0.6:
                self._accident()
        for name in self.names:
            self._finish_guard(name)

    def _run(self, node):
        """Each run has its own hosts that it cannot reach."""
        explorer, chance = self.explorer, self.chance
        cut = chance.sample(self.names, chance.choice((0, 1, 1, len(self.names) // 2)))
        while node.orders:
            replies, count = [explorer._silence] * len(node.orders), len(node.orders)
            first = int(chance.random() * count)
            for turn in range(first, first + count):
                name, order = node.orders[turn % count]
                if name not in cut and self.values[self.hosts[name]].on:
                    replies[turn % count] = self._order(name, order)
                    yield True
            node = explorer._next(node, tuple(replies))

    def _order(self, name, order):
        explorer = self.explorer
        states, reply, fenced = explorer._deliver(self.hosts[name], order)
        luck = self.chance.random()
        if luck < 0.01:  # the action, or its host, dies between two writes
            explorer.events["half done"] += 1
            self._set(name, self.chance.choice(states))
            if luck < 0.005:
                self._power_cut(name)
            return explorer._silence
        self._set(name, states[-1])
        for victim in fenced:
            explorer.events["fences"] += 1
            self._power_cut(victim)
        return explorer._silence if luck > 0.995 else reply

    def _accident(self):
        off = [name for name in self.names if not self.values[self.hosts[name]].on]
        if off and self.chance.random() < 0.8:
            self._boot(self.chance.choice(off))
        elif self.guards:
            self._finish_guard(self.chance.choice(list(self.guards)))
        elif self.chance.random() < 0.15:
            self._power_cut(self.chance.choice(self.names))

    def _power_cut(self, name):
        self.hosts[name] = self.explorer._off(self.hosts[name])
        self.guards.pop(name, None)

    def _boot(self, name):
        self.explorer.events["boots"] += 1
        self.hosts[name] = self.explorer._booted(self.hosts[name])
        reached = [peer for peer in self.names if peer != name and self.chance.random() < 0.7]
        self.guards[name] = tuple(self.hosts[peer] for peer in reached if self.values[self.hosts[peer]].on)
        if self.chance.random() < 0.5:
            self._finish_guard(name)

    def _finish_guard(self, name):
        if name in self.guards:
            self._set(name, self.explorer._guard(self.hosts[name], self.guards.pop(name)))

    def _set(self, name, number):
        was, self.hosts[name] = self.values[self.hosts[name]], number
        now = self.values[number]
        if now.serving > was.serving or now.address > was.address:
            self.explorer.events["promotions"] += 1
            hosts = [self.values[host] for host in self.hosts.values()]
            if sum(host.serving or host.address for host in hosts) > 1:
                raise TwoMasters(hosts)
