"""Compares a guest with the `spec` that its instance is asked to have."""

from __future__ import annotations

from ...module_utils.host.protocol import Keys
from ...module_utils.providers.comparison import Comparison
from ..state.records import InstanceRecord, policy_of
from .cluster import Cluster


def compare(cluster: Cluster, name: str, record: InstanceRecord, request: Keys) -> Comparison:
    """It finds nothing of a guest that cannot be looked at, or is to go."""
    guest, keys = cluster.guest_of(record), record["keys"]
    if not guest or name in cluster.blockers or request.get("state") == "absent":
        return Comparison()
    instance = {**keys, **record["facts"], "disk_gb": None, **request}
    if keys.get("image", instance.get("image")) != instance.get("image"):  # a rebuild makes a new seed
        instance |= {"address": None, "spec": policy_of(instance).get("spec", {})}
    may_restart = name in cluster.options.confirm
    return cluster.declared.provider.compare(instance, _last_asked(record), guest, may_restart) or Comparison()


def _last_asked(record: InstanceRecord) -> Keys:
    return {"spec": record["keys"].get("spec", {}), "disk_gb": record.get("disk_asked", record["facts"].get("disk_gb"))}


def is_edited(record: InstanceRecord, request: Keys) -> bool:
    """Otherwise a difference is none of the inventory's making, and holds up no run."""
    last, now = _last_asked(record), {**request, **policy_of(request)}
    return any(now.get(key, value) != value for key, value in last.items())


def drift(cluster: Cluster, name: str, record: InstanceRecord) -> list[str]:
    """An edit of `disk` that waits for `place` is none, as one of its other sizes is none."""
    is_ours = record["inventory"] in (None, cluster.inventory)
    request = cluster.declared.requests.get(name, {}) if is_ours else {}
    is_resized = request.get("disk_gb") != record.get("disk_asked") or is_edited(record, request)
    keys = ("spec", "address", *(() if is_resized else ("disk_gb",)))
    return compare(cluster, name, record, {key: request[key] for key in keys if key in request}).differences
