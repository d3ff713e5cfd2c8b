"""Hosts with disks, in memory, that keep the providers' contract. They let a test stop the engine anywhere, quickly.

Each guest writes to its disk all the time that it runs, so a start from an outdated copy shows.
"""

import copy
import json
from dataclasses import dataclass, field

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.base import ACTIONS, Provider
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider

from . import model_hardware

SIZES = ("vcpus", "memory_mb", "disk_gb")
POOL = {"folder": "/nfs", "fault": None, "declared": True, "identity": None, "inode": 1, "empty": False}
POOL |= {"clock": 0, "offers": []}


@dataclass
class Machine:
    guests: dict = field(default_factory=dict)
    disks: dict = field(default_factory=dict)  # the last write that each copy holds, by UUID
    images: set = field(default_factory=set)
    offers: list = field(default_factory=lambda: ["bridge:br0", "bridge:br1", "ability:make disks in pool nfs"])
    to_remove: set = field(default_factory=set)
    boots: int = 0
    on: bool = True
    cut: bool = False
    failing: dict = field(default_factory=dict)  # the error of each operation that fails here
    told: dict = field(default_factory=dict)  # further keys of its observation; a guest may have `told` too
    fault: str | None = None  # of its hypervisor, which then answers nothing
    clock: float = -1e9  # long before the real one, so that the agent never waits

    def pass_time(self, seconds):
        self.clock += seconds
        for guest in self.guests.values():
            guest["cpu_seconds"] = guest.get("cpu_seconds", 0) + seconds * guest.get("load", 0)


class World:
    def __init__(self, names):
        self.machines = {name: Machine() for name in names}
        self.shared = {}
        self.images = set()  # in the shared pool
        self.last_write = {}

    def disks_of(self, machine, guest):
        return machine.disks if guest["definition"]["storage"] == "local" else self.shared

    def add(self, host, name, uuid, running=True, autostart=False, **keys):
        definition = {"name": name, "vcpus": 1, "memory_mb": 1024, "disk_gb": 1, "storage": "nfs", **keys}
        guest = {"definition": definition, "running": running, "mark": None, "autostart": autostart, "starts": 0}
        self.machines[host].guests[uuid] = guest
        self.disks_of(self.machines[host], guest)[uuid] = self.last_write[uuid] = 0
        return guest

    def tick(self):
        """Check the two promises, and let every running guest write."""
        running = [
            (m, uuid, guest) for m in self.machines.values() for uuid, guest in m.guests.items() if guest["running"]
        ]
        assert len({uuid for _, uuid, _ in running}) == len(running), "a guest runs twice"
        for machine, uuid, guest in running:
            disks = self.disks_of(machine, guest)
            assert disks.get(uuid) == self.last_write[uuid], "a guest runs from an outdated disk"
            disks[uuid] = self.last_write[uuid] = disks[uuid] + 1
        for uuid, write in self.last_write.items():
            copies = [disks.get(uuid) for disks in (self.shared, *(m.disks for m in self.machines.values()))]
            assert write in copies, "a disk is lost"

    def power_off(self, host):
        self.machines[host].on = False
        for guest in self.machines[host].guests.values():
            guest.update(running=False, condition=None)

    def power_on(self, host):
        machine = self.machines[host]
        if not machine.on:
            machine.on, machine.cut, machine.boots = True, False, machine.boots + 1
            for guest in machine.guests.values():
                guest["running"] = guest["autostart"]


class ModelProvider(Provider):
    NAME = "model"
    ABILITIES = frozenset(ACTIONS)
    world: World

    compare = staticmethod(LibvirtProvider.compare)
    spec_of = staticmethod(LibvirtProvider.spec_of)

    @staticmethod
    def check_spec(instance, place, creating=False):
        return dict(instance.get("spec") or {})

    @property
    def here(self):
        return self.world.machines[self.request.state_dir.rpartition("/")[2]]

    def observe(self):
        if self.here.fault:
            raise QuorateError(self.here.fault)
        host = {"vcpus": 8, "memory_mb": 8192, "arch": "x86_64", "storage": ["nfs"], "offers": list(self.here.offers)}
        host["networks"] = ["192.0.2.0/24"]
        guests = [_describe(uuid, guest) for uuid, guest in self.here.guests.items()]
        return {"host": host, "left_disk_gb": 0, "guests": guests, **self.here.told}

    def cpu_times(self):
        """Each reading comes a second after the last. A guest keeps its `load` of CPUs busy."""
        if "cpu_times" in self.here.failing:
            raise QuorateError(self.here.failing["cpu_times"])
        self.here.pass_time(1)
        return {
            uuid: {"process": str(guest["starts"]), "clock": self.here.clock, "seconds": guest.get("cpu_seconds", 0)}
            for uuid, guest in self.here.guests.items()
            if guest["running"]
        }

    def create(self, order):
        keys = {key: order["instance"][key] for key in (*SIZES, "address") if key in order["instance"]}
        storage = order["instance"].get("storage", "local")
        guest = self.world.add(self.request.name, order["name"], order["uuid"], False, **{"disk_gb": 0, **keys})
        del self.world.shared[order["uuid"]]
        guest["definition"]["storage"] = storage
        guest["built"] = order["instance"]
        model_hardware.build(guest["definition"], order)
        self.world.disks_of(self.here, guest)[order["uuid"]] = 0
        self._finish(order)

    def restart(self, order):
        fresh = {"definition": json.loads(order["definition"]), "running": False, "starts": 0}
        self.here.guests.setdefault(order["uuid"], fresh)
        self.here.to_remove.discard(order["uuid"])
        self._finish(order)

    arrive = restart

    def _finish(self, order):
        self.mark(order)
        if order["start"]:
            self.start(order)

    def start(self, order):
        guest = self.here.guests[order["uuid"]]
        guest["starts"] += not guest["running"]
        if order.get("revive") or not guest["running"]:
            guest["condition"] = guest.get("relapse")
        guest["running"] = True

    def stop(self, order):
        self.here.guests[order["uuid"]].update(running=False, condition=None)

    def mark(self, order):
        self.here.guests[order["uuid"]].update(mark=order["mark"], autostart=order["autostart"])

    def resize(self, order):
        definition = self.here.guests[order["uuid"]]["definition"]
        definition.update({key: order["instance"][key] for key in ("vcpus", "memory_mb")})
        for change in order.get("devices", ()):
            model_hardware.apply(definition, change)
        self.mark(order)

    def rebuild(self, order):
        guest = self.here.guests[order["uuid"]]
        guest["built"] = order["instance"]
        model_hardware.seed(guest["definition"], order)
        self.resize(order)

    def copy_disks(self, order):
        self.here.guests[order["uuid"]]["copies_in"] = order["storage"]

    def switch_disks(self, order):
        uuid, guest = order["uuid"], self.here.guests[order["uuid"]]
        last_write = self.world.disks_of(self.here, guest).pop(uuid)
        guest["definition"]["storage"] = guest.pop("copies_in")
        self.world.disks_of(self.here, guest)[uuid] = last_write
        if "mark" in self.here.failing:
            raise QuorateError(self.here.failing["mark"])
        self.mark(order)

    def import_image(self, order):
        pool = order["instance"]["storage"]
        (self.world.images if pool else self.here.images).add(order["instance"]["image"])

    def meets(self, need):
        return need.removeprefix("path:") in self.world.images | self.here.images or super().meets(need)

    def delete(self, order):
        if guest := self.here.guests.pop(order["uuid"], None):
            del self.world.disks_of(self.here, guest)[order["uuid"]], self.world.last_write[order["uuid"]]
        return {"kept_disks": []}

    def receive(self, order):
        self.discard(order)
        if order["uuid"] in self.here.disks:
            raise QuorateError("it has that disk already")
        self.here.disks[order["uuid"]] = None
        self.here.to_remove.add(order["uuid"])

    def send(self, order):
        uuid, there = order["uuid"], self.world.machines[order["target"]["name"]]
        guest = self.here.guests[uuid]
        self.here.to_remove.discard(uuid)
        guest["autostart"] = False
        if order["cold"]:
            self.stop(order)
        if not there.on or there.cut:
            raise QuorateError("no route to the target")
        if order["cargo"]:
            there.disks[uuid] = self.here.disks[uuid]
        if not order["cold"]:
            there.guests[uuid] = self.here.guests.pop(uuid)

    def release(self, order):
        if self.here.guests.get(order["uuid"], {}).get("running"):
            raise QuorateError("it runs")
        if self.here.guests.pop(order["uuid"], None) and not order.get("abandoned"):
            self.here.to_remove.discard(order["uuid"])
        if order["disks"]:
            self.here.disks.pop(order["uuid"], None)

    def discard(self, order):
        uuid, here = order["uuid"], self.here
        here.guests.get(uuid, {}).pop("copies_in", None)
        if uuid in here.to_remove and uuid not in here.guests:
            del here.disks[uuid]
        here.to_remove.discard(uuid)


def provider_in(world):
    return type("ModelProvider", (ModelProvider,), {"world": world})


def _describe(uuid, guest):
    definition = guest["definition"]
    return {
        **{key: definition[key] for key in ("name", "storage", *SIZES)},
        **dict.fromkeys(("arch", "immovable", "cold_only")),
        "uuid": uuid,
        "state": "running" if guest["running"] else "stopped",
        "condition": guest.get("condition"),
        "cpu_features": [],
        "needs": [],
        "autostart": guest["autostart"],
        "addresses": [definition["address"].partition("/")[0]] if "address" in definition else [],
        "live_limits": {"vcpus": 4, "memory_mb": 4096},
        "mark": copy.deepcopy(guest["mark"]),
        "cargo": [{"kind": "disk", "path": f"/{uuid}"}] if definition["storage"] == "local" else [],
        "hardware": {**model_hardware.describe(uuid, definition), **guest.get("hardware", {})},
        "definition": json.dumps(definition, sort_keys=True),
        **guest.get("told", {}),
    }
