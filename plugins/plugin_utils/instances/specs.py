"""Compares a guest with the `spec` that its instance is asked to have."""

from __future__ import annotations

from pathlib import PurePosixPath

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
    found = cluster.declared.provider.compare(instance, keys.get("spec", {}), guest, may_restart) or Comparison()
    if instance["storage"] != "local":
        found.to_confirm += [
            f"{path} lies in the folder of no shared pool, so with that disk it may no longer outlive its host"
            for change in found.changes
            if (path := change.get("spec", {}).get("path")) and not _is_shared(cluster, record["host"], path)
        ]
    return found


def _is_shared(cluster: Cluster, host: str, path: str) -> bool:
    pools = cluster.seen[host].pools.values()
    return any(
        pool["folder"] and not pool["fault"] and PurePosixPath(path).is_relative_to(pool["folder"]) for pool in pools
    )


def is_edited(record: InstanceRecord, request: Keys) -> bool:
    """Otherwise a difference is none of the inventory's making, and holds up no run."""
    spec, disk_gb = record["keys"].get("spec", {}), record["facts"].get("disk_gb")
    return (policy_of(request).get("spec", spec), request.get("disk_gb", disk_gb)) != (spec, disk_gb)


def drift(cluster: Cluster, name: str, record: InstanceRecord) -> list[str]:
    is_ours = record["inventory"] in (None, cluster.inventory)
    request = cluster.declared.requests.get(name, {}) if is_ours else {}
    return compare(
        cluster, name, record, {key: request[key] for key in ("spec", "address") if key in request}
    ).differences
