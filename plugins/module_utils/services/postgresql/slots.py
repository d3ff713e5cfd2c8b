"""Replication slots, which PostgreSQL does not replicate."""

from __future__ import annotations

import glob
import json
import os
import re
import struct

from ...errors import QuorateError
from ...files import write_json
from ..base import wait_for
from ..protocol import Details, HeldSlot
from .server import Server

FORMAT = 1
FILE = "postgresql-slots.json"  # the slots that this server has provided to voters

_RELEASE_SECONDS = 10
_NAME = re.compile(r"[a-z0-9_]+")  # all that PostgreSQL allows, and safe in SQL
_DATABASE = struct.Struct("=80xI")  # in a slot's state, after the header and the name; 0 if it is physical


def provide(server: Server, folder: str, followers: list[Details]) -> None:
    """A follower cannot stream without the slot that it names, nor from PostgreSQL 18 on with an invalidated one."""
    if not (names := _named_by(followers)):
        return
    write_json(os.path.join(folder, FILE), {"format": FORMAT, "provided": of_voters(folder, followers)})
    server.sql(f"select pg_drop_replication_slot(slot_name) {_among(names)} and wal_status = 'lost' and not active")
    server.sql(
        f"select pg_create_physical_replication_slot(name, true) from unnest({_array(names)}) as name "
        "where name not in (select slot_name from pg_replication_slots)"
    )


def drop_unused(server: Server, folder: str, voters: list[Details]) -> None:
    """On a follower, the slots of voters would keep its log for ever."""
    held = {slot["name"] for slot in on_disk(server)}
    if not (names := sorted(held.intersection(of_voters(folder, voters)))):
        return

    def are_dropped() -> bool:
        try:
            server.sql(f"select pg_drop_replication_slot(slot_name) {_among(names)} and not active")
            return server.sql(f"select count(*) {_among(names)}") == ["0"]
        except QuorateError:  # a voter has just connected
            return False

    wait_for(are_dropped, _RELEASE_SECONDS)  # the others are being repointed too; master_check names one that stays


def of_voters(folder: str, voters: list[Details]) -> list[str]:
    """With the slots of voters that are silent now."""
    path = os.path.join(folder, FILE)
    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if stored["format"] > FORMAT:
            raise QuorateError(f"{path} is newer than this release reads; upgrade the collection")
        provided = list(filter(_NAME.fullmatch, stored["provided"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        provided = []
    return sorted({*provided, *_named_by(voters)})


def of_others(server: Server, folder: str, voters: list[Details]) -> list[HeldSlot]:
    names = of_voters(folder, voters)
    return [slot for slot in on_disk(server) if slot["name"] not in names]


def on_disk(server: Server) -> list[HeldSlot]:
    """Whether the server runs or not."""
    found: list[HeldSlot] = []
    for path in sorted(glob.glob(f"{glob.escape(server.data_dir)}/pg_replslot/*/state")):
        try:
            with open(path, "rb") as file:
                (database,) = _DATABASE.unpack_from(file.read())
        except (FileNotFoundError, struct.error):  # it is being dropped
            continue
        if _NAME.fullmatch(name := os.path.basename(os.path.dirname(path))):
            found.append({"name": name, "logical": bool(database)})
    return found


def _named_by(voters: list[Details]) -> list[str]:
    return sorted({details["slot"] for details in voters if _NAME.fullmatch(details["slot"])})


def _among(names: list[str]) -> str:
    return f"from pg_replication_slots where slot_type = 'physical' and slot_name = any({_array(names)})"


def _array(names: list[str]) -> str:
    return f"'{{{','.join(names)}}}'::name[]"
