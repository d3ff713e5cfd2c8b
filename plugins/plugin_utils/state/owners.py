"""The inventories that a ledger knows."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ..config.identity import InventoryNames, name_on_record

OWNED_TABLES = ("hosts", "instances", "groups", "quotas")


def own_name(names: InventoryNames, tables: Mapping[str, Mapping[str, object]], declared: Collection[str] = ()) -> str:
    """The name that a run goes on with. `declared` are the instances that its inventory asks for."""
    return name_on_record(names, owners_in(tables), declared)


def owners_in(tables: Mapping[str, Mapping[str, object]]) -> dict[str, list[str]]:
    """Each with its instances. A damaged record names nobody."""
    owners: dict[str, list[str]] = {}
    for table in OWNED_TABLES:
        for name, record in tables.get(table, {}).items():
            for owner in _named_in(record):
                owners.setdefault(owner, []).extend([name] if table == "instances" else [])
    return owners


def _named_in(record: object) -> list[str]:
    if not isinstance(record, Mapping):
        return []
    pairs = record.get("declared")  # a host's keys, by inventory
    describing = [pair[0] for pair in pairs if isinstance(pair, list) and pair] if isinstance(pairs, list) else []
    return [owner for owner in (record.get("inventory"), *describing) if isinstance(owner, str)]
