"""Hosts in memory, on which the real state machine and the real voter's code run.

A host is an immutable value. An order gives every state through which the host passes, so that a test can cut the
power between any two writes.
"""

import json
from contextlib import nullcontext, suppress
from typing import NamedTuple

from ansible_collections.quorate.cluster.plugins.module_utils import register
from ansible_collections.quorate.cluster.plugins.module_utils.encoding import decoded, encoded
from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError, Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.services.base import Health, Service
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import standby_names
from ansible_collections.quorate.cluster.plugins.module_utils.voter import guard
from ansible_collections.quorate.cluster.plugins.module_utils.voter.record import DamagedRecord, Record
from ansible_collections.quorate.cluster.plugins.module_utils.voter.voter import Voter
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election import machine
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.report import report
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.request import MasterRequest, Member
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.run import Run

ADDRESS = "192.0.2.100/24"
DAMAGED = "damaged"


class Host(NamedTuple):
    name: str
    record: Record | str | None = None
    on: bool = True
    boot: int = 0
    serving: bool = False
    address: bool = False
    position: int | None = 0
    broken: tuple[str, ...] = ()  # of promote, stop, follow, login, look, serving, address and disk
    last_seen: str | None = None  # as JSON, since a host must be hashable
    synchronous: str | None = None  # synchronous_standby_names; None for a service that tells nothing of replication
    witness: bool = False
    streamed: bool = True  # since its boot
    more: str = "{}"  # other keys of its replication, or of its rule for commits

    def switched_off(self):
        return self._replace(on=False, serving=False, address=False)

    def booted(self):
        return self.switched_off()._replace(on=True, boot=self.boot + 1, streamed=self.synchronous is None)


class _Parts(Service):
    """The store, the service and the address of one host."""

    read_options = None

    def __init__(self, host):
        self.states = [host]
        self.fenced = []
        self.voter = Voter(host.name, str(host.boot), self, self, _Address(self), self.fenced.append, host.witness)

    @property
    def host(self):
        return self.states[-1]

    def require(self, action):
        if action in self.host.broken:
            raise QuorateError(f"{action} is broken")

    def change(self, action=None, **changes):
        self.require(action)
        self.states.append(self.host._replace(**changes))

    def locked(self, _timeout):
        return nullcontext()

    def read(self):
        if self.host.record == DAMAGED:
            raise DamagedRecord("the record is damaged")
        return self.host.record

    def write(self, record):
        self.change("disk", record=record)

    def why_unwritable(self):
        return "its disk is full" if "disk" in self.host.broken else None

    def read_last_seen(self):
        return self.host.last_seen and {"seen": json.loads(self.host.last_seen), "age": 0}

    def write_last_seen(self, seen):
        self.change("disk", last_seen=json.dumps(seen))

    def set_aside(self):
        self.change(record=None)

    def is_serving(self):
        self.require("serving")
        return self.host.serving

    def look(self):
        self.require("look")
        position = None if self.host.position is None else (0, self.host.position)
        return Health(self.host.serving, position, measured=True, replicates=True, replication=self._replication())

    def _replication(self):
        host, more = self.host, json.loads(self.host.more)
        if host.synchronous is None:
            return None
        rule = None
        if host.synchronous:
            count, names = standby_names.parse(host.synchronous)
            rule = {"setting": host.synchronous, "count": count, "names": names}
            rule |= {"level": more.pop("level", "on"), "waived": more.pop("waived", False)}
        own = {
            "name": host.name,
            "next_name": host.name,
            "rule": rule,
            "started": str(host.boot),
            "streamed": host.streamed,
        }
        calm = {"delay": None, "paused": False, "last_transaction": "noon", "inactive_slots": [], "stalled": False}
        calm |= {"limits": {}, "needed_limits": {}}
        return own | calm | {"standbys": [], "awaited": [], "quiet": False, "target": None} | more

    def promote(self):
        self.change("promote", serving=True)

    def stop(self):
        self.change("stop", serving=False)

    def follow(self, _leader):
        self.change("follow")


class _Address:
    def __init__(self, parts):
        self._parts = parts

    def look(self):
        return {"has_address": self._parts.host.address, "networks": ["192.0.2.0/24"]}

    def take(self):
        self._parts.change("address", address=True)

    def release(self):
        self._parts.change(address=False)


def carry_out(host, order):
    """The host's states from first to last, its reply, and the hosts that it switched off."""
    parts = _Parts(host)
    try:
        if order["op"] in ("reach", "install_guard", "validate_fences"):
            reply = {"automatic": True, "unit": "db.service", "unheard": {}}
        elif order["op"] == "remember":
            reply = parts.voter.remember(order["seen"]) or {}
        elif order["op"] == "foresee_rejoin":
            reply = {"how": parts.foresee_rejoin(order["leader"], order["recopy"])}
        elif order["op"] == "listen":
            reply = {"heard": json.loads(host.more).get("heard")}
        elif order["op"] == "try_login":
            reply = parts.require("login") or {}
        else:
            reply = parts.voter.look() if order["op"] == "look" else parts.voter.carry_out(order)
    except QuorateError as error:
        reply = {"refused" if isinstance(error, Refusal) else "failed": str(error)}
    return parts.states, reply, parts.fenced


def run_guard(host, answers):
    parts = _Parts(host)
    with suppress(QuorateError):
        guard.admit(parts.voter, lambda: answers, start=True)
    return parts.host


def job(kind, voters, run="run", members=None, **options):
    members = {name: Member(name, **(members or {}).get(name, {})) for name in voters}
    return MasterRequest(kind, run, "cluster", "db", members, ADDRESS, **options)


class World:
    """For one job at a time."""

    def __init__(self, hosts):
        self.hosts = {host.name: host for host in hosts}
        self.silent = set()
        self.shares = {}
        self.members = {}  # the keys of each voter that has any
        self.before = lambda name, order: None  # may return a reply in the host's place

    @classmethod
    def founded(cls, names="abc", witnesses="", **state):
        """The first host is the master."""
        world = cls(Host(name, witness=name in witnesses, **state) for name in (*names, *witnesses))
        world.members = {name: {"witness": True} for name in witnesses}
        assert world.play("init", candidate=names[0]).facts["complete"]
        return world

    def edit(self, name, **changes):
        self.hosts[name] = self.hosts[name]._replace(**changes)

    def tell(self, name, **replication):
        self.edit(name, more=json.dumps(json.loads(self.hosts[name].more) | replication))

    def serving(self):
        return "".join(name for name, host in self.hosts.items() if host.serving)

    def play(self, kind, voters=None, **options):
        return report(self.finish(job(kind, voters or self.hosts, **{"members": self.members, **options})))

    def finish(self, its_job):
        run = Run(its_job)
        steps, replies = machine.steps(run), None
        try:
            while True:
                replies = {name: self.deliver(name, order) for name, order in steps.send(replies).by_host.items()}
        except StopIteration:
            return run

    def keep_record(self, call):
        """The reply to an order for the record of heal."""
        if call.host in self.silent or not self.hosts[call.host].on:
            return Silence("timed out")
        share = register.after(
            self.shares.get(call.host, register.blank()), decoded(call.arguments["request"])["order"]
        )
        self.shares[call.host] = share
        return {"reply": encoded(share)}

    def deliver(self, name, order):
        if reply := self.before(name, order):
            return reply
        if name in self.silent or not self.hosts[name].on:
            return {"silent": "timed out"}
        states, reply, fenced = carry_out(self.hosts[name], order)
        self.hosts[name] = states[-1]
        for victim in fenced:
            self.hosts[victim] = self.hosts[victim].switched_off()
        masters = sum(host.serving for host in self.hosts.values())
        assert masters <= 1 or states[0].serving >= states[-1].serving, f"two masters: {self.hosts}"
        return reply


def done(world, kind, **options):
    report = world.play(kind, **options)
    assert report.facts["complete"], report.summary
    return report


def refused(world, kind, *words, **options):
    """Also checks that the service and the votes are as they were."""

    def state():
        return [(h.on, h.serving, h.address, getattr(h.record, "answer", str)()) for h in world.hosts.values()]

    before = state()
    report = world.play(kind, **options)
    assert not report.facts["complete"] and not report.facts["changed"], report.summary
    assert all(word in report.facts["reason"] for word in words), report.summary
    assert state() == before


def on(world, op, reply, host=None):
    world.before = lambda name, order: reply if order["op"] == op and host in (None, name) else None
