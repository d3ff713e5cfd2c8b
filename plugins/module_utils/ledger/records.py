"""The ledger's records about itself, and how any record is written as text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..tokens import Token
from .holder import Holder
from .store import Change, LedgerError, View, damaged, too_new

FORMAT = 1
DECODED_TOGETHER = 500
OWN_TABLE = "_ledger"
IDENTITY = (OWN_TABLE, "identity")
LEASE = (OWN_TABLE, "lease")
HEARTBEAT = (OWN_TABLE, "heartbeat")  # exists until the lease expires

Record = dict[str, Any]  # as JSON gives it; whoever owns a table checks its records


@dataclass(frozen=True)
class Identity:
    id: str
    cluster: str
    counter: int = 0
    issued: list[Token] = field(default_factory=list)
    copy: str | None = None  # `partial` while ledger_copy fills it; `unused` from then until something writes
    moved_to: str | None = None

    def as_change(self) -> Change:
        return Change(*IDENTITY, encode({"format": FORMAT, **asdict(self)}))

    def check_cluster(self, label: str, cluster: str) -> None:
        if self.cluster != cluster:
            raise LedgerError(
                label,
                f'belongs to the cluster "{self.cluster}", not to "{cluster}"; '
                "correct quorate_cluster, or give this cluster a quorate_ledger of its own",
            )

    def check_usable(self, label: str, cluster: str) -> None:
        self.check_cluster(label, cluster)
        if self.moved_to:
            raise LedgerError(label, f"has moved to {self.moved_to}; set quorate_ledger to that")
        if self.copy == "partial":
            raise LedgerError(label, "is an unfinished copy; run quorate.cluster.ledger_copy again")


@dataclass(frozen=True)
class LeaseState:
    token: Token
    holder: Holder
    expired: bool


@dataclass(frozen=True)
class Head:
    """A ledger's identity and lease, with the revisions that a change of them must expect."""

    identity: Identity | None
    lease: LeaseState | None
    identity_revision: int
    lease_revision: int

    def unchanged(self) -> list[tuple[str, str, int]]:
        return [(*IDENTITY, self.identity_revision), (*LEASE, self.lease_revision)]


def encode(record: Mapping[str, object] | None) -> str | None:
    return None if record is None else json.dumps(record, sort_keys=True, separators=(",", ":"))


def decode(label: str, table: str, name: str, text: str, tolerant: bool = False) -> Record:
    try:
        record = json.loads(text)
    except (ValueError, TypeError):
        record = None
    if not (isinstance(record, dict) or tolerant):
        raise damaged(label, f"the record {name} in {table} cannot be read")
    return record if isinstance(record, dict) else {}


def decode_all(label: str, table: str, texts: Mapping[str, str], tolerant: bool = False) -> dict[str, Record]:
    """By name. Records that are parsed together share their keys, which saves time and much memory.

    If `tolerant`, a record that cannot be read is empty, and no error.
    """
    names = sorted(texts)
    records: dict[str, Record] = {}
    for start in range(0, len(names), DECODED_TOGETHER):
        some = names[start : start + DECODED_TOGETHER]
        try:
            found = json.loads(f"[{','.join(texts[name] for name in some)}]")
        except (ValueError, TypeError):
            found = []
        if list(map(type, found)) != [dict] * len(some):
            found = [decode(label, table, name, texts[name], tolerant) for name in some]  # names the damaged one
        records.update(zip(some, found))
    return records


def read_head(label: str, view: View) -> Head:
    own = view.tables.get(OWN_TABLE, {})
    if IDENTITY[1] not in own:
        if any(view.tables.values()):
            raise damaged(label, "it has records but no identity")
        return Head(None, None, 0, 0)
    identity_text, identity_revision = own[IDENTITY[1]]
    identity = _read_identity(label, identity_text)
    if LEASE[1] not in own:
        return Head(identity, None, identity_revision, 0)
    lease_text, lease_revision = own[LEASE[1]]
    lease = decode(label, *LEASE, lease_text)
    if not all(isinstance(lease.get(key), dict) for key in ("token", "holder")):
        raise damaged(label, "its lease cannot be read")
    state = LeaseState(lease["token"], lease["holder"], expired=HEARTBEAT[1] not in own)
    return Head(identity, state, identity_revision, lease_revision)


def _read_identity(label: str, text: str) -> Identity:
    record = decode(label, *IDENTITY, text)
    version = record.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise too_new(label, version, FORMAT)
    required = {"format": int, "id": str, "cluster": str, "counter": int, "issued": list}
    if not all(isinstance(record.get(key), kind) for key, kind in required.items()):
        raise damaged(label, "its identity cannot be read")
    return Identity(**{key: record.get(key) for key in Identity.__dataclass_fields__})  # type: ignore[arg-type]
