"""Instances that are plain commands. A guest is one record; nothing but `start` ever restarts it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from ...errors import InputError, QuorateError
from ...host import machine, records
from ...values import MAX_NUMBER, MIB, keys
from ..arguments import words
from ..base import ACTIONS, Details, Order, Provider
from .group import Group, launch

_DEFAULTS = {"vcpus": 1, "memory_mb": 1, "disk_gb": 0, "storage": "local", "address": None, "command": None}


def _definition(order: Order, old: Mapping[str, Any]) -> dict[str, Any]:
    instance = order["instance"]
    asked = {**instance, **ProcessProvider.check_spec(instance, order["name"], creating=not old)}
    return {**_DEFAULTS, "name": order["name"], **old, **{key: asked[key] for key in _DEFAULTS if asked.get(key)}}


class ProcessProvider(Provider):
    NAME = "process"
    ABILITIES = frozenset(ACTIONS)

    @staticmethod
    def check_spec(instance: Mapping[str, Any], place: str, creating: bool = False) -> dict[str, Any]:
        spec = keys(instance.get("spec"), f"{place}.spec", ["command"])
        command = words(spec.get("command", []), f"{place}.spec.command")
        if creating and not command:
            raise InputError(
                f"{place}.spec.command", "the process provider needs one; write a list, such as [sleep, 1d]"
            )
        return {"command": command} if command else {}

    def observe(self) -> dict[str, Any]:
        folder = os.path.join(self.request.state_dir, "guests")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        found = {uuid: self._find(uuid) for uuid, ending in map(os.path.splitext, names) if ending == ".json"}
        host = {
            "vcpus": os.cpu_count(),
            "memory_mb": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB,
            "arch": os.uname().machine,
            "cpu_features": [],
            "storage": [],
            "networks": sorted(machine.networks()),
            "offers": [],
        }
        guests = [self._describe(uuid, guest) for uuid, guest in found.items() if guest]
        return {"host": host, "left_disk_gb": 0, "guests": guests}

    def _describe(self, uuid: str, guest: dict[str, Any]) -> dict[str, Any]:
        definition = guest["definition"]
        return {
            **{key: definition[key] for key in ("name", "vcpus", "memory_mb", "disk_gb", "storage")},
            "uuid": uuid,
            "state": "running" if self._runs(guest) else "stopped",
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

    def create(self, order: Order) -> None:
        self._establish(order, _definition(order, {}))

    def restart(self, order: Order) -> None:
        self._establish(order, records.unwrap(order["definition"], f"the definition of {order['name']}"))

    def arrive(self, order: Order) -> None:
        self.restart(order)

    def _establish(self, order: Order, definition: dict[str, Any]) -> None:
        known = self._find(order["uuid"])
        self._store(order, {"group": None, **(known or {}), "definition": definition})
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
            records.write(self.record_path("guests", uuid), {**guest, "group": group._asdict()})

        variables = {"QUORATE_HOST": self.request.name, "QUORATE_INSTANCE": order["name"]}
        if not launch(guest["definition"]["command"], variables, uuid, self._log(uuid), record).survives_its_start():
            with open(self._log(uuid), encoding="utf-8", errors="replace") as log:
                said = " ".join(log.read().split())[-300:] or "nothing"
            raise QuorateError(f"the command of {order['name']} ended at once; it printed: {said}")

    def stop(self, order: Order) -> None:
        group = self._get(order)["group"]
        if group:
            Group(**group).end(self.request.timeout)

    def send(self, order: Order) -> None:
        self.stop(order)

    def mark(self, order: Order) -> None:
        guest = self._get(order)
        spec = (order["mark"] or {}).get("instance", {}).get("spec")
        guest["definition"].update(self.check_spec({"spec": spec}, order["name"], creating=False))
        self._store(order, guest)

    def resize(self, order: Order) -> None:
        guest = self._get(order)
        definition = _definition(order, guest["definition"])
        if definition["disk_gb"] < guest["definition"]["disk_gb"]:
            raise QuorateError(f"{order['name']} has {guest['definition']['disk_gb']} GiB, and a disk never shrinks")
        self._store(order, {**guest, "definition": definition})

    def rebuild(self, order: Order) -> None:
        guest = self._get(order)
        definition, was_running = _definition(order, guest["definition"]), self._runs(guest)
        self.stop(order)
        self._store(order, {**guest, "definition": definition})
        if was_running:
            self.start(order)

    def delete(self, order: Order) -> Details:
        if self._find(order["uuid"]):
            self.stop(order)
        records.remove(self._log(order["uuid"]))
        records.remove(self.record_path("guests", order["uuid"]))
        return {"kept_disks": []}

    def release(self, order: Order) -> None:
        guest = self._find(order["uuid"])
        if guest and self._runs(guest):
            raise QuorateError(f"{order['name']} runs on {self.request.name}, so it is not removed from there")
        self.delete(order)

    def _find(self, uuid: str) -> dict[str, Any] | None:
        return records.read(self.record_path("guests", uuid))

    def _get(self, order: Order) -> dict[str, Any]:
        guest = self._find(order["uuid"])
        if not guest:
            raise QuorateError(f"{order['name']} is not defined on {self.request.name}")
        return guest

    def _store(self, order: Order, guest: dict[str, Any]) -> None:
        marked = {**guest, "mark": order.get("mark"), "autostart": bool(order.get("autostart"))}
        records.write(self.record_path("guests", order["uuid"]), marked)

    def _log(self, uuid: str) -> str:
        return os.path.join(self.request.state_dir, "guests", f"{uuid}.log")

    @staticmethod
    def _runs(guest: dict[str, Any]) -> bool:
        return bool(guest["group"]) and Group(**guest["group"]).is_running()
