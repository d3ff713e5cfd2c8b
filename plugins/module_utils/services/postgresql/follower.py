"""Points a standby at the master."""

from __future__ import annotations

import os
import re

from ...errors import QuorateError
from ..base import LOOK_SECONDS, Context, wait_for
from ..names import resolve
from ..protocol import Leader
from . import conninfo, journal, slots, state, wal
from .server import Server

PLACE_KEYS = ("host", "hostaddr", "port")

_STREAM_SECONDS = 60
_FILE_KEYS = ("passfile", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir")
_CONNINFO_LINE = re.compile(r"^\s*primary_conninfo\b.*\n?", re.MULTILINE | re.IGNORECASE)
_SENDER = "select sender_host, sender_port from pg_stat_wal_receiver where status = 'streaming'"


class Follower:
    def __init__(self, server: Server, context: Context, login: dict[str, str]) -> None:
        """`login` is the conninfo of quorate_master."""
        self.server = server
        self.context = context
        self._login = login

    def follow(self, leader: Leader) -> str | None:
        """Says so if the stream was not waited for."""
        server = self.server
        journal.require_whole(self.context.folder)
        self.check_system(leader)
        if self.streams_from(leader):
            self._drop_slots(leader)
            return None
        if server.is_running() and not server.is_standby():
            raise QuorateError("PostgreSQL runs there as a primary")
        line = conninfo.spell(self.source_for(leader)).replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n")
        others = _CONNINFO_LINE.sub("", server.read("postgresql.auto.conf")).rstrip("\n")
        server.write("postgresql.auto.conf", f"{others}\nprimary_conninfo = '{line}'\n")
        server.write("standby.signal", "")
        if server.is_running():
            server.reload()
        server.start()
        if held_back := self._held_back():  # it turns to a new master only when it has replayed all that it has
            self.try_login(leader)
        elif not wait_for(lambda: self.streams_from(leader), min(_STREAM_SECONDS, self.context.timeout)):
            raise QuorateError(f"PostgreSQL does not stream from {leader['address']}; its log says why")
        self._drop_slots(leader)
        return held_back and f"not waited for, as {held_back}"

    def try_login(self, leader: Leader) -> None:
        """As its WAL receiver would."""
        source = {**self.login_for(leader), "dbname": "replication", "replication": "true"}
        password = source.pop("password", "")
        login = ("-XAtwq", "-d", conninfo.spell(source))
        self.server.run("psql", *login, "-c", "IDENTIFY_SYSTEM", timeout=LOOK_SECONDS, PGPASSWORD=password).check()

    def application_names(self, source: dict[str, str]) -> state.ApplicationNames:
        """One that is no standby has only the name with which it would follow."""
        later = {**(source or {"application_name": self.context.host}), **self._login}.get("application_name")
        now = source.get("application_name") if source and self.server.is_standby() else later
        return state.ApplicationNames(now, later)

    def _held_back(self) -> str | None:
        try:
            return state.held_back(self.server)
        except QuorateError:  # it is still starting
            return None

    def streams_from(self, leader: Leader) -> bool:
        if not (self.server.is_running() and self.server.is_standby()):
            return False
        try:
            host, port = [*self.server.sql(_SENDER), ""][:2]
        except QuorateError:  # it is still starting
            return False
        same_host = host == leader["address"] or bool(resolve(host) & resolve(leader["address"]))
        # One that has left the master's history still streams for a moment, each time that it tries.
        return same_host and port == leader["details"]["port"] and wal.timeline(self.server) == timeline_of(leader)

    def source(self) -> dict[str, str]:
        try:
            return conninfo.parse(self.server.setting("primary_conninfo"))
        except ValueError:
            raise QuorateError("its primary_conninfo is not a connection string; fix it") from None

    def source_for(self, leader: Leader) -> dict[str, str]:
        """Its own way of logging in; if it has never followed, that of the master or of another follower."""
        own = self.source() if self.server.version else {}
        borrowed = (details["conninfo"] for details in (leader["details"], *leader["followers"]))
        known = {**(own or next(filter(None, borrowed), {})), **self._login}
        login = {key: value for key, value in known.items() if key not in PLACE_KEYS}
        name = {} if own else {"application_name": self.context.host}
        return {**name, **login, "host": leader["address"], "port": leader["details"]["port"]}

    def login_for(self, leader: Leader) -> dict[str, str]:
        """`source_for` with whole paths, for a program that does not run in the data folder as a WAL receiver does."""
        source = self.source_for(leader)
        files = {key: source[key] for key in _FILE_KEYS if source.get(key) not in (None, "", "system")}
        return {**source, **{key: os.path.realpath(self.server.path(path)) for key, path in files.items()}}

    def _drop_slots(self, leader: Leader) -> None:
        slots.drop_unused(self.server, self.context.folder, [leader["details"], *leader["followers"]])

    def check_system(self, leader: Leader) -> None:
        if self.server.control()["Database system identifier"] != leader["details"]["system"]:
            raise QuorateError(f"{self.server.data_dir} is not a copy of the database on {leader['host']}")


def timeline_of(leader: Leader) -> int:
    if not leader["position"]:
        raise QuorateError(f"the position of {leader['host']} cannot be read")
    return leader["position"][0]
