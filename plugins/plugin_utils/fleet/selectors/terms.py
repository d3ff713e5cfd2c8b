"""What is known of a part of a `where` test, without running it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from ..model import Host
from .host_values import ENTRY, HostValues, Path, written
from .spelling import as_literal

TEXT, NUMBER, FLAG, LIST, MAPPING = "text", "a number", "true or false", "a list", "a mapping"

KINDS = {"str": TEXT, "int": NUMBER, "float": NUMBER, "bool": FLAG, "tuple": LIST, "list": LIST}
# Each key's type, as words: the first is its own, and the second that of a tuple's entries.
HOST_KEYS = {key.name: str(key.type).replace("[", " ").replace(",", " ").split() for key in fields(Host)}


class Fault(Exception):
    """Its text goes on a sentence that begins with the expression."""


@dataclass(frozen=True)
class Term:
    kind: str | None = None  # on every host that has a value for it
    path: Path | None = None  # if it is a host's key, or lies within one
    value: Any = None  # if it is a literal
    members: Sequence[Term] = ()  # if it is a list that is written out

    def __str__(self) -> str:
        return written(self.path) if self.path else as_literal(self.value) if self.value is not None else "a part"


def kind_of(value: Any) -> str:
    return KINDS.get(type(value).__name__, MAPPING)


def literal_term(value: Any) -> Term:
    members = [literal_term(entry) for entry in value] if isinstance(value, list) else ()
    return Term() if value is None else Term(kind_of(value), value=value, members=members)


def entry_of(of: Term) -> Term:
    if not of.path:
        return Term()
    kind = KINDS.get(HOST_KEYS[of.path[0]][1]) if of.kind == LIST else None
    return Term(kind, (*of.path, ENTRY))


def values_of(hosts: HostValues, term: Term) -> list[Any]:
    return [seen.value for seen in hosts.at(term.path)] if term.path else []
