"""Copies a ledger from one store to another: a backup, a restore, or a move.

The target is marked as an unfinished copy until its last record is written, and a moved source is sealed before the
target opens. So a copy may be killed anywhere and run again, and a move never leaves two ledgers open.
"""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..errors import Refusal
from .holder import describe
from .ledger import Ledger
from .records import HEARTBEAT, IDENTITY, OWN_TABLE, Head, Identity, LeaseState, decode, encode, read_head
from .store import Change, LedgerError, Store, missing

PROBE = (OWN_TABLE, "probe")
PROBE_SECONDS = 60


@dataclass(frozen=True)
class Copied:
    id: str
    records: dict[str, int]  # by table
    changed: bool


@dataclass(frozen=True)
class _Contents:
    """A store's records, at one revision."""

    head: Head
    texts: dict[tuple[str, str], str]

    @classmethod
    def of(cls, store: Store, tables: Sequence[str] | None = None) -> _Contents:
        view = store.read(tables, ())
        texts = {(table, name): text for table, rows in view.tables.items() for name, (text, __) in rows.items()}
        for own in (IDENTITY, HEARTBEAT, PROBE):
            texts.pop(own, None)
        return cls(read_head(store.label, view), texts)

    def busy(self, open_work: Sequence[str] = ()) -> LeaseState | None:
        """The lease, unless it has expired and the tables in `open_work` are empty."""
        lease = self.head.lease
        return lease if lease and (not lease.expired or any(table in open_work for table, __ in self.texts)) else None

    def changes_to(self, wanted: _Contents) -> list[Change]:
        changed = [Change(*key, text) for key, text in wanted.texts.items() if self.texts.get(key) != text]
        return changed + [Change(*key, None) for key in self.texts if key not in wanted.texts]

    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(table for table, _name in self.texts if table != OWN_TABLE).items()))


class Transfer:
    """`wait_for` is called for as long as a job holds the source's lease, so that the copy is of no job's middle."""

    def __init__(
        self, source: Ledger, target: Ledger, wait_for: Callable[[LeaseState], None], *, overwrite: bool = False
    ) -> None:
        self._source = source.store
        self._target = target.store
        self._cluster = source.cluster
        self._wait_for = wait_for
        self._overwrite = overwrite
        self.has_written = False  # or has tried to

    def copy(self, *, check: bool = False) -> Copied:
        """Writes nothing to the source."""
        wanted, identity = self._read_source(check, moving=False)
        identity.check_usable(self._source.label, self._cluster)
        found = self._read_target(identity)
        finished = replace(identity, copy="unused")
        changed = found.head.identity != finished or bool(found.changes_to(wanted))
        if changed and not check:
            self._check_apart(found, identity)
            self._write(found, wanted, finished)
        return Copied(identity.id, wanted.counts(), changed)

    def move(self, *, check: bool = False) -> Copied:
        while True:
            wanted, identity = self._read_source(check, moving=True)
            if identity.moved_to == self._target.label:
                return self._open_target(wanted, identity, check)
            identity.check_usable(self._source.label, self._cluster)
            found = self._read_target(identity)
            if check:
                return Copied(identity.id, wanted.counts(), changed=True)
            self._check_apart(found, identity)
            self._write(found, wanted, replace(identity, copy="partial"))
            # This fails if a job has begun meanwhile. Either way, the source is read once more.
            self._source.commit(wanted.head.unchanged(), [replace(identity, moved_to=self._target.label).as_change()])

    def _open_target(self, wanted: _Contents, sealed: Identity, check: bool) -> Copied:
        """The last part of a move, which also takes what was written between the first read and the seal."""
        found = _Contents.of(self._target)
        present = found.head.identity
        if present is None or present.id != sealed.id:
            if not self._overwrite:
                raise Refusal(
                    f"The ledger {self._source.label} was moved to {self._target.label}, which no longer holds it; "
                    "restore a newer backup there, or set quorate_overwrite=true to copy it as it was at the move"
                )
            found = self._read_target(sealed)
        elif present.copy != "partial":
            return Copied(sealed.id, found.counts(), changed=False)
        if not check:
            self._write(found, wanted, replace(sealed, copy=None, moved_to=None))
        return Copied(sealed.id, wanted.counts(), changed=True)

    def _read_source(self, check: bool, moving: bool) -> tuple[_Contents, Identity]:
        """An expired lease with open steps is that of a dead run, or of one in a long step.

        A backup takes it along, for the next job to settle. A move waits, as it would cut that run off.
        """
        label, steps = self._source.label, ["steps"] if moving else []
        contents = _Contents.of(self._source)
        while not check and contents.busy(steps):
            while lease := _Contents.of(self._source, [OWN_TABLE, *steps]).busy(steps):
                self._wait_for(lease)
            contents = _Contents.of(self._source)
        identity = contents.head.identity
        if identity is None:
            raise missing(label)
        identity.check_cluster(label, self._cluster)
        self._source.verify()  # damage must not spread to a good backup
        for key, text in contents.texts.items():
            decode(label, *key, text)
        return contents, identity

    def _read_target(self, source: Identity) -> _Contents:
        label = self._target.label
        found = _Contents.of(self._target)
        present = found.head.identity
        if present is None:
            return found
        present.check_cluster(label, self._cluster)
        if lease := found.busy():
            raise Refusal(f"The ledger {label} is in use by {describe(lease.holder)}; nothing is copied over it")
        loss = _loss(present, source)
        if loss and not self._overwrite:
            raise Refusal(
                f"{label} holds {loss}, which the copy would destroy; check the direction, "
                "then choose another quorate_destination, or set quorate_overwrite=true"
            )
        self._target.verify()
        return found

    def _check_apart(self, found: _Contents, source: Identity) -> None:
        """Two addresses may name one store: a link, or other members of the same etcd."""
        if found.head.identity is None or found.head.identity.id != source.id:
            return
        nonce = encode({"nonce": secrets.token_hex(8)})
        self._target.commit([], [Change(*PROBE, nonce, PROBE_SECONDS)])
        echo = self._source.read((), [PROBE]).tables.get(OWN_TABLE, {}).get(PROBE[1], (None, 0))[0]
        self._target.commit([], [Change(*PROBE, None)])
        if echo == nonce:
            raise Refusal(
                f"{self._source.label} and {self._target.label} are one and the same ledger; "
                "choose another quorate_destination"
            )

    def _write(self, found: _Contents, wanted: _Contents, last: Identity) -> None:
        """Every commit rewrites the identity, and expects the one before. So of two copies at once, one stops."""
        unfinished = replace(last, copy="partial").as_change()
        batches = list(self._target.batches(found.changes_to(wanted), reserved=1))
        expect = found.head.unchanged()
        self.has_written = True
        for number, batch in enumerate(batches, start=1):
            revision = self._target.commit(expect, [*batch, unfinished if number < len(batches) else last.as_change()])
            if revision is None:
                raise LedgerError(self._target.label, "was changed by another run during the copy; copy again")
            expect = [(*IDENTITY, revision)]


def _loss(present: Identity, source: Identity) -> str | None:
    """What would be lost by writing over a ledger."""
    if present.copy == "partial":
        return None
    if present.id != source.id:
        return "another ledger of this cluster"
    if present.copy is None and not present.moved_to:
        return "a ledger that has been used"
    return "a newer copy of this ledger" if present.counter > source.counter else None
