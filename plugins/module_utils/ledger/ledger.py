"""What must outlast a run: tables of records, and the lease that gives them one writer.

Every change is a compare-and-swap on what was just read, and may be made twice without harm. So an answer that
gets lost, or a request that arrives late, cannot undo a later change.
"""

from __future__ import annotations

import secrets
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..errors import Refusal, present
from ..memory import collecting_seldom
from ..tokens import Token
from .holder import Holder, describe
from .records import HEARTBEAT, IDENTITY, LEASE, Head, Identity, LeaseState, Record, decode_all, encode, read_head
from .store import Change, Denied, Store, View, missing

LEASE_SECONDS = 40
TOKENS_KEPT = 100


class LeaseLost(Refusal):
    def __init__(self, lease: LeaseState | None) -> None:
        taker = describe(lease.holder) if lease else "another run, which has ended since"
        super().__init__(f"This run lost the cluster's lease to {taker}. It takes no further step; run it again.")


class Conflict(Refusal):
    """A record no longer has the revision that its writer expected."""


@dataclass(frozen=True)
class Tables:
    revision: int
    tables: dict[str, dict[str, Record]]


class Ledger:
    def __init__(self, store: Store, cluster: str, lease_seconds: int = LEASE_SECONDS) -> None:
        self.store = store
        self.cluster = cluster
        self._lease_seconds = lease_seconds

    def __enter__(self) -> Ledger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.store.close()

    @property
    def label(self) -> str:
        return self.store.label

    def identity(self) -> Identity | None:
        return self._head().identity

    def lease(self) -> LeaseState | None:
        return self._head().lease

    @collecting_seldom()
    def read(self, *tables: str, tolerant: bool = False) -> Tables:
        """If `tolerant`, a record that cannot be read is empty, and no error."""
        view = self._view(tables)[1]
        return Tables(view.revision, {table: self._records(view, table, tolerant) for table in tables})

    def get(self, table: str, names: Iterable[str], tolerant: bool = False) -> dict[str, Record]:
        """Those of the named records that exist."""
        return self._records(self._view(keys=[(table, name) for name in names])[1], table, tolerant)

    def entries(self, table: str, *names: str, tolerant: bool = False) -> dict[str, tuple[Record, int]]:
        """The named records of a table, or else all, each with the revision that `swap` expects."""
        view = self._view(() if names else [table], [(table, name) for name in names])[1]
        records = self._records(view, table, tolerant)
        return {name: (record, view.tables[table][name][1]) for name, record in records.items()}

    def create(self, counter: int = 0) -> Identity:
        """The ledger's identity; a new one only if it has none."""
        while (identity := self.identity()) is None:
            fresh = Identity(str(uuid.uuid4()), self.cluster, counter)
            self.store.commit([(*IDENTITY, 0)], [fresh.as_change()])
        return identity

    def count_from(self, number: int) -> None:
        """Make every later token's number higher than this one."""
        self._amend(lambda identity: replace(identity, counter=max(identity.counter, number)))

    def acquire(self, holder: Holder, replacing: Token | None = None, *, if_expired: bool = False) -> Token | None:
        """Take the lease if it is free or still that of `replacing`. An expired lease is not free.

        With `if_expired`, a holder that has renewed it meanwhile keeps it.
        """
        nonce = secrets.token_hex(8)
        while True:
            head = self._head()
            if head.lease and head.lease.token.get("nonce") == nonce:
                return head.lease.token
            if head.lease and (head.lease.token != replacing or (if_expired and not head.lease.expired)):
                return None
            identity = self._required(head)
            self.store.verify()
            token: Token = {"number": identity.counter + 1, "nonce": nonce}
            issued = [*identity.issued, token][-TOKENS_KEPT:]
            identity = replace(identity, counter=identity.counter + 1, issued=issued, copy=None)
            if self.store.commit(head.unchanged(), [identity.as_change(), *self._renewal(token, holder)]):
                return token

    def write(self, token: Token, changes: Iterable[tuple[str, str, Mapping[str, object] | None]]) -> None:
        """Apply changes in order and renew the lease. They are atomic as far as one commit of the store reaches."""
        encoded = [Change(table, name, encode(record)) for table, name, record in changes]
        head = self._held(token)
        renewal = self._renewal(token, present(head.lease).holder)
        for batch in self.store.batches(encoded, reserved=len(renewal)):
            # The identity is expected too, because a copy seals or replaces a ledger whose lease has expired.
            while (written := self.store.commit(head.unchanged(), [*batch, *renewal])) is None:
                head = self._held(token)
            head = replace(head, lease_revision=written)

    def release(self, token: Token) -> None:
        """Give the lease up, if it is still this token's."""
        freed = [Change(*LEASE, None), Change(*HEARTBEAT, None)]
        with suppress(LeaseLost):
            while self.store.commit(self._held(token).unchanged(), freed) is None:
                pass

    def retire(self, token: Token, tokens: Sequence[Token]) -> None:
        """Forget tokens that no host holds, so that they do not crowd out those that one does."""
        self._amend(
            lambda identity: replace(identity, issued=[kept for kept in identity.issued if kept not in tokens]), token
        )

    def swap(self, table: str, changes: Mapping[str, Record | None], expect: Mapping[str, int]) -> int:
        """Write without the lease, if each name in `expect` still has that revision (0: absent).

        Makes the ledger if there is none. Atomic up to 128 names; beyond that a conflict may leave a part written.
        """
        if self.create().copy:
            with suppress(Denied):  # an etcd user may be allowed its own records only
                self._amend(lambda identity: replace(identity, copy=None))
        encoded = [Change(table, name, encode(record)) for name, record in changes.items()]
        only_read = [name for name in expect if name not in changes]
        revision = 0
        for batch in self.store.batches(encoded, reserved=len(only_read)):
            names = [change.name for change in batch if change.name in expect] + only_read
            revision = self.store.commit([(table, name, expect[name]) for name in names], batch) or 0
            if not revision:
                raise Conflict(f"Another run changed {table} in the ledger {self.label} meanwhile; read it again.")
        self._head()  # refuses if a move has sealed the ledger meanwhile, and so may have left this write behind
        return revision

    def _renewal(self, token: Token, holder: Holder) -> list[Change]:
        return [
            Change(*LEASE, encode({"token": token, "holder": holder})),
            Change(*HEARTBEAT, "{}", self._lease_seconds),
        ]

    def _held(self, token: Token) -> Head:
        head = self._head()
        self._required(head)
        if head.lease is None or head.lease.token != token:
            raise LeaseLost(head.lease)
        return head

    def _amend(self, amend: Callable[[Identity], Identity], token: Token | None = None) -> None:
        while True:
            head = self._held(token) if token else self._head()
            identity = self._required(head)
            amended = amend(identity)
            if amended == identity or self.store.commit(head.unchanged(), [amended.as_change()]):
                return

    def _required(self, head: Head) -> Identity:
        if head.identity is None:
            raise missing(self.label)
        return head.identity

    def _head(self) -> Head:
        return self._view()[0]

    def _view(self, tables: Sequence[str] = (), keys: Sequence[tuple[str, str]] = ()) -> tuple[Head, View]:
        view = self.store.read(tables, [IDENTITY, LEASE, HEARTBEAT, *keys])
        head = read_head(self.label, view)
        if head.identity:
            head.identity.check_usable(self.label, self.cluster)
        return head, view

    def _records(self, view: View, table: str, tolerant: bool = False) -> dict[str, Record]:
        texts = {name: text for name, (text, __) in view.tables.get(table, {}).items()}
        return decode_all(self.label, table, texts, tolerant)
