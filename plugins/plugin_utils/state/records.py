"""The ledger's records of hosts, instances and open steps, and the fleet that they describe."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypedDict

from ...module_utils.host.protocol import FileToCopy, GroupRecord, Guest, HostFacts, HugePages, Keys, Mark
from ...module_utils.ledger.holder import Holder
from ...module_utils.tokens import Token
from ..fleet.model import Instance
from ..fleet.resources import RESOURCES
from . import resources

Entry = dict[str, Any]  # a host, group or instance with the keys that users give to the planners

FLEET_TABLES = ("hosts", "instances", "groups", "quotas")
# What a host reports about a guest overrules what anyone asked for.
MEASURED = (*RESOURCES, "storage")


class KeptPool(TypedDict):
    """A shared pool as a host last really had it."""

    folder: str | None
    identity: str | None
    inode: int | None
    clock: int


class _HostRecord(TypedDict):
    id: str | None  # of its stamp
    state: str
    token: Token | None
    observed: HostFacts
    declared: list[list[Any]]  # pairs of an inventory and its keys; the one that ran last is last
    stale: list[str]  # the UUIDs of definitions that it may have of guests that live elsewhere
    strangers: dict[str, list[str]]  # its unmanaged guests, with their addresses


class HostRecord(_HostRecord, total=False):
    boot: str
    unheard: list[Token]  # that it may have been given while it did not answer
    hook_due: bool  # after_restore has yet to succeed
    pools: dict[str, KeptPool]


class Facts(HugePages, total=False):
    """What its host reports of a guest."""

    vcpus: int
    memory_mb: int
    disk_gb: int
    storage: str
    arch: str
    needs: list[str]
    cpu_features: str  # joined by commas: lists of some 80 words would take most of a snapshot's time and memory
    move: str


class _InstanceRecord(TypedDict):
    uuid: str
    host: str
    inventory: str | None  # its owner
    token: int  # of the job that last marked it
    state: str  # as it should be
    seen: str
    waits: bool  # a drain or a reboot stopped it, and not its owner
    returns_to: list[str]
    keys: Keys
    facts: Facts
    addresses: list[str]
    digest: str | None  # of its kept definition


class InstanceRecord(_InstanceRecord, total=False):
    autostarts: bool
    rebooted: bool  # it waits because its host has rebooted
    stopped_by: str  # the provider's last telling reason, which libvirt forgets when it restarts
    old_disks_on: list[str]
    immovable: str
    host_hardware: str
    disk_asked: int  # the disk_gb of its last request, to tell an edit from a change to the guest
    moved_at: int  # in seconds since the epoch


class QuotaRecord(TypedDict):
    keys: Keys
    inventory: str


class RunningHook(TypedDict):
    holder: Holder
    until: float


class _StepRecord(TypedDict):
    action: str
    instance: str
    source: str | None
    target: str | None
    uuid: str
    after: InstanceRecord  # once the step is done
    mark: Mark
    remark: bool  # the guest's mark is out of date
    start: bool
    autostart: bool
    local: bool
    cargo: list[FileToCopy]
    recreate: bool
    arriving: bool  # the target has been told to take the guest, or the guest to use the copies of its disks
    hooked: bool  # the user's tasks create it


class StepRecord(_StepRecord, total=False):
    """A step that is written and not yet settled, with all that another run needs to settle it."""

    prepare: bool
    hook: RunningHook


class RollingRecord(TypedDict):
    """How far a rolling run has come."""

    hosts: list[str]
    done: list[str]
    batch: list[str]
    phase: str
    closed: list[str]  # those that were in maintenance before it began


class PlainFleet(TypedDict, total=False):
    """A fleet as the planners take it."""

    hosts: list[Entry]
    groups: list[Entry]
    instances: list[Entry]
    quotas: dict[str, Keys]
    coordinates: object


def new_host() -> HostRecord:
    return {"id": None, "state": "up", "token": None, "observed": {}, "declared": [], "stale": [], "strangers": {}}


def declared_keys(host: HostRecord) -> Keys:
    """Of inventories that give one key, the one that ran last decides."""
    return {key: value for _inventory, keys in host["declared"] for key, value in keys.items()}


def host_entry(name: str, record: HostRecord) -> Entry:
    observed, declared = record["observed"], declared_keys(record)
    # A host that has never answered has no size, but the fleet needs one.
    entry = {"name": name, "vcpus": 1, "memory_mb": declared.get("reserved_memory_mb") or 1, **observed, **declared}
    entry |= resources.merged(observed, declared)
    if "resources" in (named := declared.get("unmanaged", {})):
        seen = observed.get("unmanaged", {})
        entry["unmanaged"] = {**seen, **named, **resources.merged(seen, named)}
    entry["offers"] = sorted({*observed.get("offers", ()), *declared.get("offers", ())})
    entry["state"] = record["state"]
    if record["state"] == "up" and (record["stale"] or declared.get("state", "up") != "up"):
        entry["state"] = "maintenance"
    return entry


def new_instance(guest_uuid: str, host: str, inventory: str | None) -> InstanceRecord:
    return {
        "uuid": guest_uuid,
        "host": host,
        "inventory": inventory,
        "token": 0,
        "state": "running",
        "seen": "running",
        "waits": False,
        "returns_to": [],
        "keys": {},
        "facts": {},
        "addresses": [],
        "digest": None,
    }


def facts_of(guest: Guest) -> Facts:
    facts: Facts = {"vcpus": guest["vcpus"], "memory_mb": guest["memory_mb"], "storage": guest["storage"]}
    if guest["disk_gb"]:
        facts["disk_gb"] = guest["disk_gb"]
    if "resources" in guest:
        facts["resources"], facts["hugepages_mb"] = guest["resources"], guest.get("hugepages_mb", 0)
    if guest["arch"]:
        facts["arch"] = guest["arch"]
    if guest["needs"]:
        facts["needs"] = guest["needs"]
    if guest["cpu_features"]:
        facts["cpu_features"] = ",".join(guest["cpu_features"])
    if guest["immovable"] or guest["cold_only"]:
        facts["move"] = "never" if guest["immovable"] else "cold"
    return facts


def policy_of(request: Mapping[str, Any]) -> Keys:
    """The keys of a request that are kept. Cloud-init's data may hold secrets, so it is not."""
    keys = {key: value for key, value in request.items() if key not in (*MEASURED, "state")}
    if "spec" in keys:
        keys["spec"] = {key: value for key, value in keys["spec"].items() if key != "cloud_init"}
    return keys


def instance_entry(name: str, record: InstanceRecord) -> Entry:
    keys, facts = record["keys"], record["facts"]
    entry = {"name": name, "host": record["host"], "state": record["seen"], **keys, **facts}
    entry.pop("spec", None)
    if "resources" in facts:
        entry |= resources.merged(keys, facts)
    else:
        entry.pop("hugepages_mb", None)  # whatever was declared, it was seen in ordinary memory
    if "cpu_features" in facts:
        entry["cpu_features"] = list(_features(facts["cpu_features"], *keys.get("cpu_features", ())))
    if "needs" in keys and "needs" in facts:
        entry["needs"] = sorted({*keys["needs"], *facts["needs"]})
    if keys.get("move") == "never":
        entry["move"] = "never"
    elif "immovable" in record:
        entry["immovable"] = record["immovable"]
    return entry


@lru_cache(maxsize=1024)
def _features(observed: str, *asked: str) -> tuple[str, ...]:
    return tuple(sorted({*observed.split(","), *asked}))


def is_restartable(record: InstanceRecord) -> bool:
    storage, policy = record["facts"].get("storage", "local"), record["keys"].get("on_failure")
    return Instance("", 0, 0, storage=storage, on_failure=policy).restartable


def is_recreated(record: InstanceRecord) -> bool:
    """After its host's death, from its image and not from its disks."""
    return record["keys"].get("on_failure") == "recreate"


def group_record(keys: Keys, inventory: str | None, earlier: GroupRecord | None = None) -> GroupRecord:
    """A group keeps its id for life."""
    return {"id": earlier["id"] if earlier else str(uuid.uuid4()), "keys": keys, "inventory": inventory}
