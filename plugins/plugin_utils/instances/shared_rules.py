"""Groups and quotas, which every inventory of a cluster shares. The inventory that made one may change it."""

from __future__ import annotations

import json
from collections import Counter

from ...module_utils.errors import Refusal, present
from ..state.records import Record, group_record
from ..words import listed
from .cluster import Run

Table = dict[str, Record]


def merged(run: Run) -> tuple[Table, Table]:
    """The ledger's groups and quotas, with this inventory's laid over them."""
    groups, quotas = dict(run.books.groups), dict(run.books.quotas)
    for name, keys in run.declared.groups.items():
        if _may_set(run, "group", name, keys, groups.get(name)):
            groups[name] = group_record(keys, run.inventory, groups.get(name))
    if run.job.declares:
        quotas = {project: record for project, record in quotas.items() if record["inventory"] != run.inventory}
    for project, keys in run.declared.quotas.items():
        if _may_set(run, "quota", project, keys, quotas.get(project)):
            quotas[project] = {"keys": keys, "inventory": run.inventory}
    return groups, quotas


def check(run: Run) -> None:
    """Other jobs go by the ledger's word, so that a quarrel cannot hold up a rescue."""
    for what, declared, table in (
        ("group", run.declared.groups, run.books.groups),
        ("quota", run.declared.quotas, run.books.quotas),
    ):
        for name, keys in declared.items():
            if _quarrels(run, keys, table.get(name)):
                raise Refusal(_quarrel(run, what, name, keys, table[name]))


def check_group_quotas(run: Run) -> None:
    groups, quotas = merged(run)
    counts = Counter(record["keys"]["project"] for record in groups.values())
    for name in sorted(groups.keys() - run.books.groups.keys()):
        project = groups[name]["keys"]["project"]
        limit = quotas.get(project, {}).get("keys", {}).get("groups", -1)
        if 0 <= limit < counts[project]:
            raise Refusal(
                f"Quota exceeded: with {name}, project {project} would have {counts[project]} groups,"
                f" and its quota groups is {limit}; raise the quota, or delete a group"
            )


def record(run: Run) -> None:
    """Only once a plan is accepted, so that a refused one leaves nothing behind."""
    for table, records in _to_record(run).items():
        for name in sorted({*records, *run.books.tables[table]}):
            run.progress.changed |= run.books.put(table, name, records.get(name))


def are_recorded(run: Run) -> bool:
    return all(records == run.books.tables[table] for table, records in _to_record(run).items())


def _to_record(run: Run) -> dict[str, Table]:
    groups, quotas = merged(run)
    members = (*(record["keys"] for record in run.books.instances.values()), *run.declared.requests.values())
    in_use = {*run.declared.groups, *(group for keys in members for group in keys.get("groups", ()))}
    kept = {name: group for name, group in groups.items() if name in in_use or group["inventory"] != run.inventory}
    return {"groups": kept, "quotas": quotas}


def _may_set(run: Run, what: str, name: str, keys: Record, known: Record | None) -> bool:
    if _quarrels(run, keys, known):
        run.progress.note(f"{_quarrel(run, what, name, keys, present(known))}. This run went by the ledger.")
        return False
    return known is None or known["inventory"] == run.inventory


def _quarrels(run: Run, keys: Record, known: Record | None) -> bool:
    return known is not None and known["inventory"] != run.inventory and known["keys"] != keys


def _quarrel(run: Run, what: str, name: str, keys: Record, known: Record) -> str:
    other = f"the inventory {known['inventory']}" if known["inventory"] else "the module server_group"
    differing = sorted(key for key in {*keys, *known["keys"]} if keys.get(key) != known["keys"].get(key))
    ours, theirs = (json.dumps({key: side.get(key) for key in differing}) for side in (keys, known["keys"]))
    return (
        f"The inventory {run.inventory} and {other} disagree on the {what} {name}: {ours} against {theirs};"
        f" make them agree, changing it first through {other}"
    )


def claimed_twice(run: Run, names: list[str]) -> Refusal:
    owner = run.books.instances[names[0]]["inventory"]
    return Refusal(
        f"The inventories {run.inventory} and {owner} both claim {listed(names)}; rename it in one. If they are one"
        f" inventory that has moved, set quorate_inventory={owner}. To hand an instance over, run"
        f" quorate.cluster.adopt with quorate_confirm={names[0]}"
    )
