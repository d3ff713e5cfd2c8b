"""Which other guests have a disk or a MAC. A host sees only its own guests, so this is asked on the controller."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from ...module_utils.host.protocol import DeviceChange, Guest
from ...module_utils.providers.comparison import Comparison
from .cluster import Cluster


class Sharing:
    """Of the guests as they are when it is first asked."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    @cached_property
    def _users(self) -> dict[str, list[tuple[str, Guest]]]:
        """By a MAC, or the name of a disk or a backing file, its guests with their hosts."""
        users = defaultdict(list)
        for host, seen in self._cluster.seen.items():
            for guest in (guest for guest in seen.guests.values() if "hardware" in guest):
                disks, nics = guest["hardware"]["disks"], guest["hardware"]["nics"]
                for name in (*(name for disk in disks for name in disk["names"]), *(nic["mac"] for nic in nics)):
                    users[name].append((host, guest))
        return users

    def other_user(self, host: str, guest: Guest, name: str, is_shared: bool, elsewhere: bool = False) -> str | None:
        """With `elsewhere`, only one on another host."""
        for its_host, other in self._users[name]:
            if other["uuid"] != guest["uuid"] and (not elsewhere if its_host == host else is_shared):
                return other["name"]
        return None

    def why_not_deleted(self, host: str, guest: Guest, root_only: bool) -> str | None:
        """Its own host spares a disk that a guest there uses."""
        disks = guest["hardware"]["disks"][: 1 if root_only else None] if "hardware" in guest else []
        for disk in disks:
            is_spared = disk["shareable"] and disk is not disks[0]
            if disk["made"] and not is_spared:
                name = disk["names"][0]
                if other := self.other_user(host, guest, name, disk["storage"] != "local", elsewhere=True):
                    return f"its disk {name} would be deleted, but {other} uses it too; detach it there first"
        return None

    def check(self, host: str, guest: Guest, storage: str, found: Comparison) -> None:
        """Adds what other guests, or the guest's failover, have against the changes."""
        for change in found.changes:
            if change["op"] == "detach_disk":
                found.obstacles += self._against_detaching(host, guest, change["device"])
            elif change["op"] == "attach_nic" and (other := self.other_user(host, guest, change["device"], True)):
                found.to_confirm.append(f"{other} has the MAC {change['device']} too")
            elif "path" in change.get("spec", {}):
                found.to_confirm += self._against_attaching(host, guest, storage, change)

    def _against_detaching(self, host: str, guest: Guest, target: str) -> Iterator[str]:
        for disk in guest["hardware"]["disks"]:
            is_shared = disk["storage"] != "local"
            is_deleted = disk["target"] == target and disk["made"] and not (disk["shareable"] and is_shared)
            if is_deleted and (other := self.other_user(host, guest, disk["names"][0], is_shared)):
                yield f"its disk {target} would be deleted, but {other} uses it too; detach it there first"

    def _against_attaching(self, host: str, guest: Guest, storage: str, change: DeviceChange) -> Iterator[str]:
        path = change["spec"]["path"]
        folders = [pool["folder"] for pool in self._cluster.seen[host].pools.values() if not pool["fault"]]
        is_shared = any(folder and PurePosixPath(path).is_relative_to(folder) for folder in folders)
        if storage != "local" and not is_shared:
            yield f"{path} lies in the folder of no shared pool, so with that disk it may no longer outlive its host"
        if not change["spec"].get("shareable") and (other := self.other_user(host, guest, path, is_shared)):
            yield f"{other} uses {path} too, and two guests that write to one disk damage it"
