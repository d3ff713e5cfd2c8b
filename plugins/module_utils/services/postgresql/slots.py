"""Replication slots, which PostgreSQL does not replicate."""

from __future__ import annotations

import re

from ..protocol import Details
from .server import Server


def provide(server: Server, followers: list[Details]) -> None:
    """A follower cannot stream without the slot that it names."""
    for slot in _names(followers):
        server.sql(
            f"select pg_create_physical_replication_slot('{slot}', true) "
            f"where not exists (select from pg_replication_slots where slot_name = '{slot}')"
        )


def drop_unused(server: Server, voters: list[Details]) -> None:
    """Those left from its time as the master would keep its log for ever."""
    server.sql(
        "select pg_drop_replication_slot(slot_name) from pg_replication_slots "
        f"where slot_type = 'physical' and not active and slot_name = any('{{{','.join(_names(voters))}}}')"
    )


def _names(voters: list[Details]) -> list[str]:
    """Only names that PostgreSQL allows, which are safe in SQL."""
    return sorted({details["slot"] for details in voters if re.fullmatch(r"[a-z0-9_]+", details["slot"])})
