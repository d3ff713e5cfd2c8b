"""The ledger's table of network coordinates. It is written without the lease, so a job never waits for a drain."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ....module_utils.ledger.ledger import Conflict, Ledger
from ....module_utils.ledger.store import Denied
from ...fleet.coordinate_entries import EntryJson
from ...words import abridged
from .. import updates as rules
from ..records import Stored, listed, read_record
from ..updates import Update

TABLE = "coordinates"
TRIES = 50  # of one batch, against other writers
POLL_SECONDS = 0.25


def stored_coordinates(ledger: Ledger | None) -> list[EntryJson]:
    """In Consul's shape, by name. Empty if there is no ledger, or none are stored."""
    return listed(Table(ledger).nodes.values()) if ledger else []


def forget_coordinates(ledger: Ledger, nodes: Iterable[str]) -> None:
    Table(ledger).write_all([Update(node, None, None) for node in nodes])


@dataclass(frozen=True)
class Written:
    count: int
    batches: int
    discarded: list[Update]


class Table:
    """The table as it was last read or written here."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.may_have_written = False  # true also of a write that got no answer
        self._read()

    @property
    def index(self) -> int:
        """Rises with each change of a coordinate, and with nothing else. As in Consul, it is never 0."""
        return max(self._revisions.values(), default=1)

    def wait_beyond(self, index: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        seen = None
        while self.index <= index and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(POLL_SECONDS, left))
            if (revision := self._ledger.read().revision) != seen:  # far cheaper than reading the table
                seen = revision
                self._read()

    def with_zones(self) -> dict[str, Stored]:
        """A node that was stored without a zone has that of its host."""
        hosts = self._ledger.read("hosts").tables["hosts"]
        return {
            node: replace(stored, zone=stored.zone or hosts.get(node, {}).get("keys", {}).get("zone"))
            for node, stored in self.nodes.items()
        }

    def write(
        self,
        updates: Sequence[Update],
        batch_size: int = rules.BATCH_SIZE,
        max_batches: int = rules.MAX_BATCHES,
        pretend: bool = False,
    ) -> Written:
        """One call, as Consul's endpoint limits it."""
        batches, discarded = rules.cut(rules.due(updates, self.nodes), batch_size, max_batches)
        count = 0
        for batch in batches:
            try:
                if not pretend:
                    self._commit(batch)
            except Denied as denial:
                nodes = abridged(list(dict.fromkeys(update.node for update in batch)))
                raise Denied(
                    self._ledger.label,
                    f"{denial.problem}. A node's key there is {TABLE}/<node>. "
                    f"The batch of {nodes} was not written; {count} updates before it were",
                ) from None
            count += len(batch)
        return Written(count, len(batches), discarded)

    def write_all(self, updates: Sequence[Update], pretend: bool = False) -> int:
        count = 0
        while updates:
            written = self.write(updates, pretend=pretend)
            count, updates = count + written.count, written.discarded
        return count

    def _commit(self, batch: Sequence[Update]) -> None:
        for tries_left in reversed(range(TRIES)):
            after = rules.applied(batch, self.nodes)
            records = {node: dict(stored.record()) for node, stored in after.items()}
            try:
                revision = self._ledger.swap(TABLE, records, {node: self._revisions.get(node, 0) for node in after})
            except Conflict:
                if not tries_left:
                    raise
                self._read()
            except Exception as error:
                self.may_have_written |= not isinstance(error, Denied)
                raise
            else:
                self.may_have_written = True
                self.nodes |= after
                self._revisions |= dict.fromkeys(after, revision)
                return

    def _read(self) -> None:
        entries = self._ledger.entries(TABLE)
        self.nodes: dict[str, Stored] = {node: read_record(node, record) for node, (record, __) in entries.items()}
        self._revisions: dict[str, int] = {node: revision for node, (__, revision) in entries.items()}
