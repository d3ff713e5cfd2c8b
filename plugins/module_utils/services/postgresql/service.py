"""PostgreSQL with streaming replication."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from ... import values
from ...errors import InputError, QuorateError, Refusal
from .. import units
from ..base import LOOK_SECONDS, Context, Health, Service, wait_for
from ..protocol import Details, Keys, Leader, Options
from . import conninfo, journal, layout, slots, state, wal
from .follower import PLACE_KEYS, Follower
from .rejoin import Rejoin
from .server import Server

_PRIVATE_KEYS = (*PLACE_KEYS, "password", "sslpassword", "application_name")
_CHECKPOINT_SECONDS = 30


class PostgreSQL(Service):
    KEYS = ("data_dir", "bin_dir", "log_file", "unit", "user", "conninfo")

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self.server = Server(options, context)
        self.follower = Follower(self.server, context, options["conninfo"])

    @classmethod
    def read_options(cls, given: Keys, path: str) -> Options:
        options: Options = {}
        for key in ("data_dir", "bin_dir", "log_file"):
            if key in given:
                options[key] = values.text(given[key], f"{path}.{key}")
                if not os.path.isabs(options[key]):
                    raise InputError(f"{path}.{key}", f"{values.shown(given[key])} is relative; write a whole path")
        if "unit" in given:
            options["unit"] = units.read_name(given["unit"], f"{path}.unit")
        if "user" in given:
            options["user"] = values.name(given["user"], f"{path}.user")
        return {**options, "conninfo": _read_conninfo(given.get("conninfo", ""), f"{path}.conninfo")}

    def unit(self) -> str | None:
        return self.server.unit

    def is_serving(self) -> bool:
        server = self.server
        if not server.is_running() or server.is_standby() or not server.takes_connections():
            return False
        return server.control()["Database cluster state"] == "in production"

    def look(self) -> Health:
        server = self.server
        self._refuse_patroni()
        journal.require_whole(self.context.folder)
        server.require_data()
        source = self.follower.source()
        slot = server.setting("primary_slot_name")
        details = {
            "port": server.setting("port"),
            "slot": slot,
            "tablespaces": layout.tablespaces(server),
            "forks": wal.forks(server),
            "system": server.control()["Database system identifier"],
            "conninfo": {key: value for key, value in source.items() if key not in _PRIVATE_KEYS},
        }
        upstream = _upstream(source) if server.is_standby() else None
        health = Health(False, measured=True, replicates=True, upstream=upstream, connected=False, details=details)
        health = health._replace(slots={"own": slot, "others": slots.of_others(server, self.context.folder, [])})
        read = state.running if server.is_running() else state.at_rest
        return read(server, health, self.follower.application_names(source))

    def prepare(self, followers: list[Details]) -> None:
        server = self.server
        self._refuse_patroni()
        journal.require_whole(self.context.folder)
        server.start()
        slots.provide(server, self.context.folder, followers)
        if not server.is_standby() and int(server.control()["Latest checkpoint's TimeLineID"]) < wal.timeline(server):
            server.sql("checkpoint", self.context.timeout)  # pg_rewind reads the timeline from the control file

    def promote(self) -> None:
        self.server.start()
        if self.server.is_standby():
            self.server.promote()
        if not wait_for(self.is_serving, min(LOOK_SECONDS, self.context.timeout)):
            raise QuorateError("PostgreSQL takes no writes after its promotion; see its log")

    def stop(self) -> str | None:
        self._refuse_patroni()
        if not self.server.is_standby():
            with suppress(QuorateError):  # it leaves the shutdown little to write, while clients are still served
                if self.is_serving():
                    self.server.sql("checkpoint", min(_CHECKPOINT_SECONDS, self.context.timeout))
        return self.server.stop()

    def starts_as_follower(self) -> bool:
        return self.server.is_standby() and journal.read(self.context.folder).step == "whole"

    def start_follower(self) -> None:
        if self.starts_as_follower():
            self.server.start()

    def sources(self) -> list[tuple[str, int]]:
        try:
            host, _space, port = ((self.server.is_standby() and _upstream(self.follower.source())) or "").rpartition(
                " "
            )
        except QuorateError:
            return []
        return [(host, int(port))] if port.isdigit() and "," not in host else []

    def listen(self, seconds: float) -> list[str] | None:
        return state.replying(self.server, seconds)

    def try_login(self, leader: Leader) -> None:
        self.follower.try_login(leader)

    def follow(self, leader: Leader) -> str | None:
        return self.follower.follow(leader)

    def rejoin(self, leader: Leader, recopy: bool) -> str | None:
        self._refuse_patroni()
        return Rejoin(self.follower, leader, recopy).run()

    def foresee_rejoin(self, leader: Leader, recopy: bool) -> str | None:
        return Rejoin(self.follower, leader, recopy).foresee()

    def _refuse_patroni(self) -> None:
        if self.server.read("patroni.dynamic.json") or "overwritten by Patroni" in self.server.read("postgresql.conf"):
            raise Refusal(
                f"Patroni manages {self.server.data_dir}, and two managers would make two masters; use patronictl, "
                "or retire Patroni and remove patroni.dynamic.json and its header in postgresql.conf"
            )


def _upstream(source: dict[str, str]) -> str | None:
    host = source.get("host") or source.get("hostaddr")
    return f"{host} {source.get('port') or 5432}" if host else None


def _read_conninfo(value: Any, path: str) -> dict[str, str]:
    """No error shows the value, which may hold a password."""
    try:
        if isinstance(value, dict):
            value = conninfo.spell({str(key): str(entry) for key, entry in value.items()})
        if isinstance(value, str):
            return conninfo.parse(value)
    except ValueError:
        pass
    raise InputError(path, "is not a connection string; write one such as user=replicator sslmode=require")
