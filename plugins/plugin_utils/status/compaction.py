"""Drops the roles and members that are marked as done."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .layout import KUBEDIRECTOR, Layout, text_at
from .pointers import Fault, Pointer
from .shapes import Document

_EMPTY: tuple[Any, ...] = (None, "", [], {})


def compact_in_place(document: Any, layout: Layout, roles: Collection[str] = (), members: Collection[str] = ()) -> None:
    """The caller owns the document, in which no value lies twice. The named roles and members count as marked."""
    try:
        status = layout.status_in(document)
        found = layout.roles.mappings(status)
        for role in found:
            done = [m for m in layout.members.mappings(role) if _is_done(m, layout.member_marker, members)]
            if done:
                layout.members.remove(role, done)
        done = [role for role in found if _is_done(role, layout.role_marker, roles)]
        if done:
            layout.roles.remove(status, done)
    except Fault as fault:
        raise fault.within(document) from None


def _is_done(entry: Document, marker: Pointer, named: Collection[str]) -> bool:
    value = marker.find(entry)
    if value.__class__ is not str and marker.text in KUBEDIRECTOR.values():
        value = text_at(entry, marker.text)
    if value is False or value in _EMPTY:  # what JMESPath counts as false, which 0 is not
        return True
    return bool(named) and any(name is not None and str(name) in named for name in (value, entry.get("id")))
