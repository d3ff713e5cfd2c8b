"""What a ledger needs of the place where it is kept: named texts with revisions, and one transaction a call."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import QuorateError

WAY_BACK = (
    "move it aside, then restore a backup with quorate.cluster.ledger_copy "
    "or rebuild it from the hosts with quorate.cluster.adopt"
)


class LedgerError(QuorateError):
    """The ledger cannot be used as it is."""

    def __init__(self, label: str, problem: str) -> None:
        super().__init__(f"The ledger {label} {problem}.")
        self.problem = problem


class Denied(LedgerError):
    """The store's own permissions forbid this user what was asked."""


def missing(label: str) -> LedgerError:
    return LedgerError(label, "does not exist; check quorate_ledger, or rebuild it with quorate.cluster.adopt")


def damaged(label: str, evidence: str) -> LedgerError:
    return LedgerError(label, f"is damaged ({evidence}) and was left as it is; {WAY_BACK}")


def too_new(label: str, found: int, known: int) -> LedgerError:
    return LedgerError(
        label,
        f"has format {found}, which is newer than this release's {known}; upgrade the collection quorate.cluster",
    )


class Change(NamedTuple):
    table: str
    name: str
    text: str | None  # None deletes
    ttl: int = 0  # seconds after which, by the store's clock, the record is gone


class View(NamedTuple):
    revision: int
    tables: dict[str, dict[str, tuple[str, int]]]  # name -> (text, the revision that wrote it)


class Store(ABC):
    label: str  # names the store in messages, so it holds no secret

    @abstractmethod
    def read(self, tables: Sequence[str] | None, keys: Sequence[tuple[str, str]]) -> View:
        """Whole tables (None: all) and single records, at one revision. Creates nothing."""

    @abstractmethod
    def commit(self, expect: Sequence[tuple[str, str, int]], changes: Sequence[Change]) -> int | None:
        """Make all changes if each expected record has its revision (0: absent); give the new revision, or None."""

    def batches(self, changes: Sequence[Change], reserved: int) -> Iterator[Sequence[Change]]:
        """Cut changes, in order, into pieces that fit one commit beside `reserved` small ones."""
        yield changes

    def verify(self) -> None:  # noqa: B027
        """Look for damage that a read of a few records would miss."""

    def close(self) -> None:  # noqa: B027
        """Drop any connection."""
