"""Instances that are plain commands. A guest is one record; nothing but `start` ever restarts it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, cast

from ...errors import InputError, QuorateError, present
from ...host import machine, records
from ...values import MAX_NUMBER, MIB, keys
from ..arguments import words
from ..base import ACTIONS, Provider
from .group import Group, StoredGroup, launch

if TYPE_CHECKING:
    from ...host.protocol import CpuTime, Details, Guest, HostFacts, Keys, Mark, Observation, Order
    from ..comparison import Comparison

_DEFAULTS = {"vcpus": 1, "memory_mb": 1, "disk_gb": 0, "storage": "local", "address": None, "command": None}


class Definition(TypedDict):
    name: str
    vcpus: int
    memory_mb: int
    disk_gb: int
    storage: str
    address: str | None
    command: list[str]


class StoredGuest(TypedDict):
    definition: Definition
    group: StoredGroup | None  # of its last start, unless a job has stopped it
    mark: Mark | None
    autostart: bool


def _definition(order: Order, old: Definition | None) -> Definition:
    instance = order["instance"]
    asked = {**instance, **ProcessProvider.check_spec(instance, order["name"], creating=not old)}
    changes = {key: asked[key] for key in _DEFAULTS if asked.get(key)}
    return cast(Definition, {**_DEFAULTS, "name": order["name"], **(old or {}), **changes})


class ProcessProvider(Provider):
    NAME = "process"
    MODULE = "_host_process"
    ABILITIES = frozenset(ACTIONS) - {"import_image", "move_disks"}

    @staticmethod
    def check_spec(instance: Mapping[str, Any], path: str, creating: bool = False) -> Keys:
        spec = keys(instance.get("spec"), f"{path}.spec", ["command"])
        command = words(spec.get("command", []), f"{path}.spec.command")
        if creating and not command:
            raise InputError(
                f"{path}.spec.command", "the process provider needs one; write a list, such as [sleep, 1d]"
            )
        return {"command": command} if command else {}

    @staticmethod
    def compare(instance: Mapping[str, Any], earlier: Keys, guest: Guest, may_restart: bool) -> Comparison | None:
        if guest["state"] != "running" or instance.get("spec", {}) in ({}, earlier["spec"]):
            return None
        from ..comparison import Comparison

        return Comparison(unknown=["the new spec.command runs from the next start; quorate.cluster.reboot does that"])

    @cached_property
    def _guests(self) -> records.GuestRecords[StoredGuest]:
        return records.GuestRecords(self.request.state_dir, "guests")

    def observe(self) -> Observation:
        host: HostFacts = {
            "vcpus": os.cpu_count() or 1,
            "memory_mb": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB,
            "arch": os.uname().machine,
            "cpu_features": [],
            "storage": [],
            "networks": sorted(machine.networks()),
            "offers": [],
        }
        guests = [self._describe(uuid, guest) for uuid, guest in self._guests.read_all().items()]
        return {"host": host, "left_disk_gb": 0, "guests": guests}

    def _describe(self, uuid: str, guest: StoredGuest) -> Guest:
        definition, runs = guest["definition"], self._runs(guest)
        return {
            "name": definition["name"],
            "vcpus": definition["vcpus"],
            "memory_mb": definition["memory_mb"],
            "disk_gb": definition["disk_gb"],
            "storage": definition["storage"],
            "uuid": uuid,
            "state": "running" if runs else "stopped",
            "condition": None if runs else {"state": "stopped", "reason": "exited" if guest["group"] else "shutdown"},
            "defined": True,
            "arch": None,
            "cpu_features": [],
            "needs": [],
            "autostart": guest["autostart"],
            "addresses": [definition["address"].partition("/")[0]] if definition["address"] else [],
            "immovable": None,
            "cold_only": None,
            "live_limits": {"vcpus": MAX_NUMBER, "memory_mb": MAX_NUMBER},
            "mark": guest["mark"],
            "cargo": [],
            "definition": json.dumps(records.wrap(definition), sort_keys=True),
        }

    def cpu_times(self) -> dict[str, CpuTime]:
        groups = (Group(**guest["group"]) for guest in self._guests.read_all().values() if guest["group"])
        return {
            group.uuid: {"process": str(group.started), "seconds": group.cpu_seconds(), "clock": time.monotonic()}
            for group in groups
            if group.is_running()
        }

    def create(self, order: Order) -> None:
        self._define(order, _definition(order, None))

    def restart(self, order: Order) -> None:
        self._define(order, records.unwrap(present(order["definition"]), f"the definition of {order['name']}"))

    def arrive(self, order: Order) -> None:
        self.restart(order)

    def _define(self, order: Order, definition: Definition) -> None:
        known = self._guests.read(order["uuid"])
        self._store(order, definition, known["group"] if known else None)
        try:
            if order.get("start"):
                self.start(order)
        except Exception:
            if not known:
                self.delete(order)
            raise

    def start(self, order: Order) -> None:
        uuid, guest = order["uuid"], self._get(order)
        if self._runs(guest):
            return

        def record(group: Group) -> None:
            self._guests.write(uuid, {**guest, "group": group.as_record()})

        variables = {"QUORATE_HOST": self.request.name, "QUORATE_INSTANCE": order["name"]}
        if not launch(guest["definition"]["command"], variables, uuid, self._log(uuid), record).survives_its_start():
            with open(self._log(uuid), encoding="utf-8", errors="replace") as log:
                said = " ".join(log.read().split())[-300:] or "nothing"
            raise QuorateError(f"the command of {order['name']} ended at once; it printed: {said}")

    def stop(self, order: Order) -> None:
        guest, seconds = self._get(order), 0 if order.get("force") else self.request.timeout
        if not (group := guest["group"]):
            return
        if Group(**group).end(seconds) and seconds:
            note = f"{order['name']} did not end within {seconds:g} s, and was killed on {self.request.name}."
            self.forced[order["uuid"]].append(note)
        self._guests.write(order["uuid"], {**guest, "group": None})

    def send(self, order: Order) -> None:
        self.stop(order)

    def mark(self, order: Order) -> None:
        guest = self._get(order)
        spec = order["mark"].get("instance", {}).get("spec") if order["mark"] else None
        if command := self.check_spec({"spec": spec}, order["name"]).get("command"):
            guest["definition"]["command"] = command
        self._store(order, guest["definition"], guest["group"])

    def resize(self, order: Order) -> None:
        guest = self._get(order)
        definition = _definition(order, guest["definition"])
        if definition["disk_gb"] < guest["definition"]["disk_gb"]:
            raise QuorateError(f"{order['name']} has {guest['definition']['disk_gb']} GiB, and a disk never shrinks")
        self._store(order, definition, guest["group"])

    def rebuild(self, order: Order) -> None:
        guest = self._get(order)
        definition, was_running = _definition(order, guest["definition"]), self._runs(guest)
        self.stop(order)
        self._store(order, definition, guest["group"])
        if was_running:
            self.start(order)

    def delete(self, order: Order) -> Details:
        if self._guests.read(order["uuid"]):
            self.stop(order)
        records.remove(self._log(order["uuid"]))
        self._guests.remove(order["uuid"])
        return {"kept_disks": []}

    def release(self, order: Order) -> None:
        guest = self._guests.read(order["uuid"])
        if guest and self._runs(guest):
            raise QuorateError(f"{order['name']} runs on {self.request.name}, so it is not removed from there")
        self.delete(order)

    def _get(self, order: Order) -> StoredGuest:
        guest = self._guests.read(order["uuid"])
        if not guest:
            raise QuorateError(f"{order['name']} is not defined on {self.request.name}")
        return guest

    def _store(self, order: Order, definition: Definition, group: StoredGroup | None) -> None:
        mark, autostart = order.get("mark"), bool(order.get("autostart"))
        guest: StoredGuest = {"definition": definition, "group": group, "mark": mark, "autostart": autostart}
        self._guests.write(order["uuid"], guest)

    def _log(self, uuid: str) -> str:
        return self._guests.path(uuid, ".log")

    @staticmethod
    def _runs(guest: StoredGuest) -> bool:
        return guest["group"] is not None and Group(**guest["group"]).is_running()
