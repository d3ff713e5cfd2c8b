"""Turns the inventory's requests into those for the planner: only what differs, and only what is allowed."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ....module_utils.errors import present
from ....module_utils.host.protocol import DeviceChange, Guest, Keys
from ....module_utils.providers.comparison import Comparison
from ...planning.plan import UnplacedEntry
from ...state import resources
from ...state.records import MEASURED, InstanceRecord, instance_entry
from .. import disk_moves, specs
from ..cluster import Cluster
from ..observe import view
from ..progress import unplaced
from ..sharing import Sharing
from .addressing import Addresses


@dataclass
class Changes:
    asked: dict[str, Keys] = field(default_factory=dict)  # whole requests, with their addresses
    differences: dict[str, Keys] = field(default_factory=dict)  # what the planner is to bring about
    refused: list[UnplacedEntry] = field(default_factory=list)
    devices: dict[str, list[DeviceChange]] = field(default_factory=dict)
    moved: dict[str, InstanceRecord] = field(default_factory=dict)  # the records of those whose disks move, as after it
    unapplied: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # the instances, by the reason


@dataclass
class _Edit:
    """What one request comes to."""

    change: Keys
    reason: str | None = None  # for which it is refused
    moved: InstanceRecord | None = None
    comparison: Comparison = field(default_factory=Comparison)


def gather(cluster: Cluster, requests: dict[str, Keys]) -> Changes:
    changes, in_use, edits = Changes(), Addresses(cluster), _Edits(cluster)
    unmanaged = {name: host for host, record in cluster.snapshot.hosts.items() for name in record["strangers"]}
    for name, request in requests.items():
        record = cluster.snapshot.instances.get(name)
        if not record and name in cluster.snapshot.instances.damaged:
            changes.refused.append(unplaced(name, cluster.blockers[name].message))
            continue
        if not record and request.get("state") == "absent":
            if name in unmanaged:
                cluster.progress.note(
                    f"{name} on {unmanaged[name]} is not managed, so it is not deleted; adopt it first."
                )
            continue
        request, reason = in_use.with_address(name, request, record)
        edit = edits.of(name, request, record) if record else _Edit(_creation(cluster, name, request))
        if not record and name in unmanaged:
            reason = f"a guest of this name is on {unmanaged[name]} already; take it in with quorate.cluster.adopt"
        elif not record and name in cluster.blockers:
            reason = cluster.blockers[name].message
        elif view.hosts_left(cluster, name, request) == []:
            reason = str(cluster.progress.failures[name])
        if reason := reason or edit.reason:
            changes.refused.append(unplaced(name, reason))
        else:
            _accept(changes, name, request, edit)
    return changes


def _accept(changes: Changes, name: str, request: Keys, edit: _Edit) -> None:
    changes.asked[name] = request
    if edit.change:
        changes.differences[name] = edit.change
    if edit.moved:
        changes.moved[name] = edit.moved
    if edit.comparison.changes:
        changes.devices[name] = edit.comparison.changes
    for text in (*edit.comparison.unapplied, *edit.comparison.unknown):
        changes.unapplied[text].append(name)


class _Edits:
    """Of instances that exist."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._sharing = cluster, Sharing(cluster)
        self._moves = disk_moves.Check(cluster, self._sharing)

    def of(self, name: str, request: Keys, record: InstanceRecord) -> _Edit:
        cluster, guest, host = self._cluster, self._cluster.guest_of(record), record["host"]
        moved, reasons = None, []
        if disk_moves.is_asked(cluster, name, record, request):
            reasons.append(self._moves.why_not(name, record, request["storage"]))
            record = moved = disk_moves.record_after(record, present(guest), request)
        change, comparison = _difference(cluster, request, record), specs.compare(cluster, name, record, request)
        is_deleted = change.get("state") == "absent"
        if guest and (is_deleted or "image" in change):
            reasons.append(self._sharing.why_not_deleted(host, guest, root_only=not is_deleted))
        if guest and comparison.changes:
            self._sharing.check(host, guest, record["facts"]["storage"], comparison)
            lacking = set(comparison.needs).difference(view.host(cluster, host)["offers"])
            if lacking and request.get("sticky", record["keys"].get("sticky")):
                comparison.obstacles.append(f"it is sticky, and its host {host} lacks {min(lacking)}; migrate it first")
        reasons.append(_why_no_rebuild(cluster, change, record) or _needs_confirming(cluster, name, change, record))
        reasons.append(_held_up(cluster, name, comparison, specs.is_edited(record, request)))
        # One word confirms them all, so all are named.
        reason = ". Also, ".join(filter(None, reasons))
        return _Edit(_with_devices(name, record, change, comparison), reason, moved, comparison)


def _held_up(cluster: Cluster, name: str, comparison: Comparison, is_edited: bool) -> str | None:
    """Why its devices stay as they are. If no edit asks for the changes, they are only dropped, and told of."""
    reason = "; ".join(comparison.obstacles)
    if not reason and comparison.to_confirm and name not in cluster.options.confirm:
        reason = f"{'; '.join(comparison.to_confirm)}; to go ahead, run again with quorate_confirm={name}"
    if reason and not is_edited:
        comparison.changes = []
        comparison.unapplied.append(reason)
    return reason if reason and is_edited else None


def _with_devices(name: str, record: InstanceRecord, change: Keys, comparison: Comparison) -> Keys:
    """The planner knows no devices. Any `spec` makes it plan a step, and it would take a removal for shrinking."""
    change = {key: value for key, value in change.items() if key != "disk_gb" or comparison.disk_gb is None}
    if not comparison.changes:
        return change
    if (comparison.disk_gb or 0) > record["facts"].get("disk_gb", 0):
        change["disk_gb"] = comparison.disk_gb
    if comparison.needs:
        change["needs"] = sorted(
            {*instance_entry(name, record).get("needs", ()), *change.get("needs", ()), *comparison.needs}
        )
    return {**change, "spec": {"changes": len(comparison.changes)}}


def _creation(cluster: Cluster, name: str, request: Keys) -> Keys:
    provider = cluster.declared.provider
    change = {key: value for key, value in request.items() if key != "spec"}
    if "create" not in cluster.options.hooks:
        provider.check_spec(request, f"quorate_instances[{name}]", creating=True)
        change.pop("hugepages_mb", None)  # the providers build in ordinary memory
        change["needs"] = sorted({*request.get("needs", ()), *provider.needs(request)})
    if hosts := view.hosts_left(cluster, name, request):
        change["hosts"] = hosts
    return change


def _difference(cluster: Cluster, request: Keys, record: InstanceRecord) -> Keys:
    facts = {"disk_gb": 0, **{key: value for key, value in record["facts"].items() if key in MEASURED}}
    recorded = {**record["keys"], **facts, "spec": request.get("spec")}
    recorded.setdefault("image", request.get("image"))  # naming the image of an adopted guest rebuilds nothing
    parked = record["waits"] and view.host_state(cluster, record["host"]) != "up"
    at_rest = record["host"] in cluster.seen and not parked
    recorded["state"] = record["seen"] if at_rest else record["state"]
    change = {key: value for key, value in request.items() if recorded.get(key) != value and key != "hugepages_mb"}
    if "resources" in change or "memory_mb" in change:
        # A request's resources replace the earlier ones whole, so the observed ones must be among them.
        huge = resources.huge_pages_after(record["facts"], change.get("memory_mb", 0))
        change |= huge | resources.merged({**record["keys"], **request}, huge)
    return change


def _why_no_rebuild(cluster: Cluster, change: Keys, record: InstanceRecord) -> str | None:
    host, guest = record["host"], cluster.guest(record["host"], record["uuid"])
    if not guest or change.get("state") == "absent" or "image" not in change:
        return None
    lacking = set(cluster.declared.provider.needs({"image": change["image"]})) - set(view.host(cluster, host)["offers"])
    obstacle = guest.get("no_rebuild") or (lacking and f"its host {host} lacks {min(lacking)}")
    return f"it cannot be rebuilt: {obstacle}" if obstacle else None


def _needs_confirming(cluster: Cluster, name: str, change: Keys, record: InstanceRecord) -> str | None:
    if name in cluster.options.confirm:
        return None
    fix = f"run again with quorate_confirm={name}"
    if change.get("state") == "absent":
        return f"deleting it destroys its disks; {fix}"
    if "image" in change:
        return f"its image has changed from {record['keys']['image']}, and a rebuild replaces its disk; {fix}"
    guest = cluster.guest(record["host"], record["uuid"])
    if guest and guest["state"] == "running" and needs_restart(guest, change):
        return f"this resize cannot be done while it runs, and so needs a restart; {fix}"
    return None


def needs_restart(guest: Guest, change: Keys) -> bool:
    return any(change.get(resource, 0) > limit for resource, limit in guest["live_limits"].items())
