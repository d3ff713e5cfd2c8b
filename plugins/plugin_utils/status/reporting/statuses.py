"""Statuses that users bring, each one record of the ledger. They need no lease, as a write names what it replaces."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ....module_utils.errors import InputError, Refusal
from ....module_utils.ledger.ledger import Conflict, Ledger
from ..formats import VERSION, check_versions
from ..shapes import Document

TABLE = "statuses"
MAX_BYTES = 1 << 20  # fits one request to etcd, so that any ledger can be copied there

Status = Document


class Stored(NamedTuple):
    status: Status | None = None
    revision: int = 0


def read_status(ledger: Ledger, name: str, tolerant: bool = False) -> Stored:
    """If `tolerant`, a damaged status has only its revision."""
    record, revision = ledger.entries(TABLE, name, tolerant=True).get(name, (None, 0))
    if record is None:
        return Stored()
    check_versions(TABLE, {name: record})
    with suppress(KeyError, TypeError, ValueError):
        if isinstance(status := json.loads(record["status"]), dict):
            return Stored(status, revision)
    if tolerant:
        return Stored(None, revision)
    raise Refusal(
        f"The status {name} is damaged in the ledger's table {TABLE}; "
        "write it anew with cluster_status and force: true, or remove it with state: absent"
    )


def write_status(
    ledger: Ledger,
    name: str,
    edit: Callable[[Status | None], Status | None],
    read_at: int | None,
    check_mode: bool,
    replaces: bool = False,
) -> tuple[Stored, Stored]:
    """Store what `edit` makes of the stored status, unless that has changed since `read_at`. Gives before and after.

    `replaces`: `edit` does not need the stored status, which may then be damaged.
    """
    while True:
        before = read_status(ledger, name, tolerant=replaces and read_at is None)
        text = _as_text(edit(before.status))
        status = json.loads(text)
        if _is_same(status, before.status) and (status is not None or not before.revision):
            return before, before
        if read_at not in (None, before.revision):
            raise Conflict(_overtaken(name, read_at, before.revision))
        if check_mode:
            return before, Stored(status, before.revision)
        # As text, because the ledger sorts a record's keys.
        record = None if status is None else {"version": VERSION, "status": text}
        try:
            revision = ledger.swap(TABLE, {name: record}, {name: before.revision})
        except Conflict:
            continue
        return before, Stored(status, revision if record else 0)


def _as_text(status: Status | None) -> str:
    try:
        text = json.dumps(status, separators=(",", ":"), allow_nan=False)
    except ValueError:
        raise InputError("status", "holds a number that is not finite; put it in quotes") from None
    if len(text) > MAX_BYTES:
        raise InputError("status", f"has {len(text):,} bytes as JSON, over the limit of {MAX_BYTES:,}; split it up")
    return text


def _is_same(one: Status | None, other: Status | None) -> bool:
    """Python's own comparison takes 1 for true."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _overtaken(name: str, read_at: int | None, revision: int) -> str:
    if not read_at:
        cause = f"exists already, at revision {revision}, and may be newer than yours"
    elif revision:
        cause = f"is at revision {revision}, so it is newer than the one you read at {read_at}"
    else:
        cause = f"was removed after you read it at revision {read_at}"
    return f"The status {name} {cause}; read it with cluster_status_info and pass its revision, or set force: true"
