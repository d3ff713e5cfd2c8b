"""What a changed `storage` asks for: which disks move, whether they can, and the policies that follow."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from ...module_utils.errors import present
from ...module_utils.host.protocol import DiskReport, Guest, Keys
from ...module_utils.values import GIB, MIB
from .. import fleet as fleets
from ..fleet.resources import DISK
from ..state.records import InstanceRecord, PlainFleet, is_restartable
from ..words import listed
from .cluster import Cluster
from .observe import outlook, view
from .sharing import Sharing

# Nobody has said that the local disk of an adopted guest may be copied from host to host.
LOCAL_DISK_POLICY = {"on_drain": "stop", "sticky": True}
_FOLLOWING = (*LOCAL_DISK_POLICY, "on_failure")
_EXTENT = 4 * MIB


def is_asked(cluster: Cluster, name: str, record: InstanceRecord, request: Keys) -> bool:
    """The planner refuses a changed `storage` of any other guest."""
    guest = cluster.guest_of(record)
    if not guest or "hardware" not in guest or name in cluster.blockers or request.get("state") == "absent":
        return False
    return bool(request.get("storage", guest["storage"]) != guest["storage"])


def disks_to_move(guest: Guest, storage: str) -> list[DiskReport]:
    """Those of its size, its seed, and any that would tie it to its host. The root disk comes last."""
    disks, seed = guest["hardware"]["disks"], guest["hardware"]["seed"]
    further = [disk for disk in disks[1:] if disk["storage"] == "local" or (disk["counted"] and not disk["shareable"])]
    return [disk for disk in (*further, *([seed] if seed else []), *disks[:1]) if disk["storage"] != storage]


def without_local_policy(keys: Keys) -> Keys:
    return {
        key: value for key, value in keys.items() if key not in LOCAL_DISK_POLICY or LOCAL_DISK_POLICY[key] != value
    }


def record_after(record: InstanceRecord, guest: Guest, request: Keys) -> InstanceRecord:
    keys, storage = record["keys"], request["storage"]
    if guest["storage"] == "local":
        keys = without_local_policy(keys)
    elif storage == "local" and not any(disk["made"] for disk in guest["hardware"]["disks"][:1]):
        keys = {**LOCAL_DISK_POLICY, **keys}
    keys = {**keys, **{key: request[key] for key in _FOLLOWING if key in request}}
    return {**record, "keys": keys, "facts": {**record["facts"], "storage": storage}}


def fleet_after(cluster: Cluster, moved: dict[str, InstanceRecord]) -> PlainFleet:
    fleet = view.for_planning(cluster)
    for entry in fleet["instances"]:
        if record := moved.get(entry["name"]):
            for key in _FOLLOWING:
                entry.pop(key, None)
            entry |= {key: record["keys"][key] for key in _FOLLOWING if key in record["keys"]}
            entry["storage"] = record["facts"]["storage"]
    return fleet


def tell(cluster: Cluster, moved: dict[str, InstanceRecord]) -> None:
    obstacles = outlook.assess(cluster, view.as_it_is(cluster)).obstacles if moved and not cluster.check else {}
    for name, record in moved.items():
        keys, guest = record["keys"], cluster.guest_of(record)
        on_failure = keys.get("on_failure") or ("restart" if is_restartable(record) else "ignore")
        policies = f"on_drain: {keys.get('on_drain', 'migrate')} and on_failure: {on_failure}"
        cluster.progress.note(f"On {record['facts']['storage']}, {name} has {policies}.")
        if obstacle := obstacles.get(name):
            cluster.progress.note(f"{name} would not yet outlive {record['host']}: {obstacle}.")
        if guest and (variables := guest["hardware"]["variables"]):
            cluster.progress.note(f"The UEFI variables of {name} stay in {variables}.")


class Check:
    """The moves of one plan. Each that passes takes its room from those after it."""

    def __init__(self, cluster: Cluster, sharing: Sharing) -> None:
        self._cluster, self._sharing = cluster, sharing
        self._bytes_taken: Counter[str] = Counter()  # by place
        self._gb_taken: Counter[str] = Counter()  # by host

    def why_not(self, name: str, record: InstanceRecord, storage: str) -> str | None:
        host, guest = record["host"], present(self._cluster.guest_of(record))
        moving = disks_to_move(guest, storage)
        reason = (
            self._of_pool(host, guest, storage)
            or guest["hardware"]["no_disk_move"]
            or next(filter(None, (disk["no_copy"] or self._of_other_users(host, guest, disk) for disk in moving)), None)
            or (None if moving else guest["immovable"] or "it has no disk that could move")
            or self._of_room(host, guest, storage, moving)
        )
        if reason:
            return f"its disks cannot move from {guest['storage']} to {storage}: {reason}"
        if name not in self._cluster.options.confirm:
            return (
                f"its storage has changed from {guest['storage']} to {storage}, so its disks would move there, and the"
                f" old ones be removed; run again with quorate_confirm={name}"
            )
        return None

    def _of_pool(self, host: str, guest: Guest, storage: str) -> str | None:
        entry = view.host(self._cluster, host)
        if storage != "local" and storage not in entry["storage"]:
            pools = listed(["local", *entry["storage"]])
            return f"its host {host} has only {pools}; correct the name, or migrate it to a host with that pool first"
        needs = self._cluster.declared.provider.needs_for_disks(storage, copies=guest["state"] != "running")
        lacking = set(needs).difference(entry["offers"])
        return f"its host {host} lacks {min(lacking)}; choose another pool" if lacking else None

    def _of_other_users(self, host: str, guest: Guest, disk: DiskReport) -> str | None:
        name = disk["names"][0]
        other = self._sharing.other_user(host, guest, name, disk["storage"] != "local")
        return other and f"{other} uses its disk {name} too; detach it from one of them"

    def _of_room(self, host: str, guest: Guest, storage: str, moving: list[DiskReport]) -> str | None:
        seen, needed = self._cluster.seen[host], sum(disk["space"] for disk in moving)
        if storage == "local":
            folder = seen.local_folder or ""
            place, free = f"{folder} on {host}", seen.free.get(folder)
            if folder.startswith("/dev/"):
                written = [disk for disk in moving if disk is not guest["hardware"]["seed"]]
                needed = sum(disk["capacity"] for disk in written)
                if guest["state"] == "running" and any(disk["capacity"] % _EXTENT for disk in written):
                    return "a logical volume cannot have the exact size of its disk, as a mirror must; stop it first"
            if guest["disk_gb"] > (room := self._unassigned_gb[host] - self._gb_taken[host]):
                return f"it has {guest['disk_gb']} GiB, and {host} has {max(0, room)} GiB of disk unassigned; make room"
            self._gb_taken[host] += guest["disk_gb"]
        else:
            pool = seen.pools.get(storage)
            place, free = f"pool {storage}", pool.get("free") if pool else None
        if free is not None and needed > (free := free - self._bytes_taken[place]):
            return f"they take {needed / GIB:.1f} GiB, and {place} has {free / GIB:.1f} GiB free; make room"
        self._bytes_taken[place] += needed
        return None

    @cached_property
    def _unassigned_gb(self) -> dict[str, int]:
        fleet = fleets.read(view.as_it_is(self._cluster))
        room = {name: fleet.room_of(host)[DISK] for name, host in fleet.hosts.items()}
        for instance in fleet.instances.values():
            room[present(instance.host)] -= instance.size[DISK]
        return room
