"""Groups and quotas, which every inventory of a cluster shares. The inventory that made one may change it."""

from __future__ import annotations

import json
from collections import Counter

from ...module_utils.errors import Refusal, present
from ...module_utils.host.protocol import GroupRecord, Keys
from ..state.records import QuotaRecord, group_record
from ..words import listed
from .cluster import Cluster

DECLARING = ("adopt", "place")  # the jobs that record the inventory's groups and quotas

Groups = dict[str, GroupRecord]
Quotas = dict[str, QuotaRecord]
Rule = GroupRecord | QuotaRecord


def merged(cluster: Cluster) -> tuple[Groups, Quotas]:
    """The ledger's groups and quotas, with this inventory's laid over them."""
    groups, quotas = dict(cluster.snapshot.groups), dict(cluster.snapshot.quotas)
    for name, keys in cluster.declared.groups.items():
        if _may_set(cluster, "group", name, keys, groups.get(name)):
            groups[name] = group_record(keys, cluster.inventory, groups.get(name))
    if cluster.context.job in DECLARING:
        quotas = {project: record for project, record in quotas.items() if record["inventory"] != cluster.inventory}
    for project, keys in cluster.declared.quotas.items():
        if _may_set(cluster, "quota", project, keys, quotas.get(project)):
            quotas[project] = {"keys": keys, "inventory": cluster.inventory}
    return groups, quotas


def check(cluster: Cluster) -> None:
    """Other jobs go by the ledger's word, so that a quarrel cannot hold up a rescue."""
    for what, declared, recorded in (
        ("group", cluster.declared.groups, cluster.snapshot.groups),
        ("quota", cluster.declared.quotas, cluster.snapshot.quotas),
    ):
        for name, keys in declared.items():
            if _quarrels(cluster, keys, recorded.get(name)):
                raise Refusal(_quarrel(cluster, what, name, keys, recorded[name]))


def check_group_quotas(cluster: Cluster) -> None:
    groups, quotas = merged(cluster)
    counts = Counter(record["keys"]["project"] for record in groups.values())
    for name in sorted(groups.keys() - cluster.snapshot.groups.keys()):
        project = groups[name]["keys"]["project"]
        limit = quotas[project]["keys"].get("groups", -1) if project in quotas else -1
        if 0 <= limit < counts[project]:
            raise Refusal(
                f"Quota exceeded: with {name}, project {project} would have {counts[project]} groups,"
                f" and its quota groups is {limit}; raise the quota, or delete a group"
            )


def record(cluster: Cluster) -> None:
    """Only once a plan is accepted, so that a refused one leaves nothing behind."""
    snapshot, (groups, quotas) = cluster.snapshot, _to_record(cluster)
    cluster.progress.changed |= (groups, quotas) != (snapshot.groups, snapshot.quotas)
    for name in sorted({*groups, *snapshot.groups}):
        snapshot.groups.put(name, groups.get(name))
    for name in sorted({*quotas, *snapshot.quotas}):
        snapshot.quotas.put(name, quotas.get(name))


def _to_record(cluster: Cluster) -> tuple[Groups, Quotas]:
    groups, quotas = merged(cluster)
    members = (*(record["keys"] for record in cluster.snapshot.instances.values()), *cluster.declared.requests.values())
    in_use = {*cluster.declared.groups, *(group for keys in members for group in keys.get("groups", ()))}
    kept = {name: group for name, group in groups.items() if name in in_use or group["inventory"] != cluster.inventory}
    return kept, quotas


def _may_set(cluster: Cluster, what: str, name: str, keys: Keys, known: Rule | None) -> bool:
    if _quarrels(cluster, keys, known):
        cluster.progress.note(f"{_quarrel(cluster, what, name, keys, present(known))}. This run went by the ledger.")
        return False
    return known is None or known["inventory"] == cluster.inventory


def _quarrels(cluster: Cluster, keys: Keys, known: Rule | None) -> bool:
    return known is not None and known["inventory"] != cluster.inventory and known["keys"] != keys


def _quarrel(cluster: Cluster, what: str, name: str, keys: Keys, known: Rule) -> str:
    other = f"the inventory {known['inventory']}" if known["inventory"] else "the module server_group"
    differing = sorted(key for key in {*keys, *known["keys"]} if keys.get(key) != known["keys"].get(key))
    ours, theirs = (json.dumps({key: side.get(key) for key in differing}) for side in (keys, known["keys"]))
    return (
        f"The inventory {cluster.inventory} and {other} disagree on the {what} {name}: {ours} against {theirs};"
        f" make them agree, changing it first through {other}"
    )


def claimed_twice(cluster: Cluster, names: list[str]) -> Refusal:
    owner = cluster.snapshot.instances[names[0]]["inventory"]
    return Refusal(
        f"The inventories {cluster.inventory} and {owner} both claim {listed(names)}; rename it in one. If they are one"
        f" inventory that has moved, set quorate_inventory={owner}. To hand an instance over, run"
        f" quorate.cluster.adopt with quorate_confirm={names[0]}"
    )
