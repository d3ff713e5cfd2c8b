"""PostgreSQL with streaming replication."""

from __future__ import annotations

import os
import re
from typing import Any

from ... import values
from ...errors import InputError, QuorateError, Refusal
from .. import units
from ..base import Context, Health, Service, wait_for
from ..names import resolve
from ..protocol import Details, Keys, Leader, Options
from . import conninfo, wal
from .recovery import Recovery
from .server import Server

_STREAM_SECONDS = 60
_PLACE_KEYS = ("host", "hostaddr", "port")
_PRIVATE_KEYS = (*_PLACE_KEYS, "password", "sslpassword", "application_name")
_CONNINFO_LINE = re.compile(r"^\s*primary_conninfo\b.*\n?", re.MULTILINE | re.IGNORECASE)

_STATE = """select pg_is_in_recovery(),
    case when pg_is_in_recovery() then greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())
         else pg_current_wal_flush_lsn() end,
    (select sender_host || ' ' || sender_port from pg_stat_wal_receiver where status = 'streaming'),
    current_setting('wal_log_hints')::bool or current_setting('data_checksums')::bool"""


class PostgreSQL(Service):
    KEYS = ("data_dir", "bin_dir", "log_file", "unit", "user", "conninfo")

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self.server = Server(options, context)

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
        return self.server.is_running() and not self.server.is_standby() and self.server.sql(_STATE)[0] == "f"

    def look(self) -> Health:
        server = self.server
        self._refuse_patroni()
        server.require_data()
        source = self._source()
        details = {
            "port": server.setting("port"),
            "slot": server.setting("primary_slot_name"),
            "forks": wal.forks(server),
            "system": server.control()["Database system identifier"],
            "conninfo": {key: value for key, value in source.items() if key not in _PRIVATE_KEYS},
        }
        upstream = _upstream(source) if server.is_standby() else None
        health = Health(False, measured=True, replicates=True, upstream=upstream, connected=False, details=details)
        if not server.is_running():
            return health._replace(position=wal.position_at_rest(server), running=False)
        recovering, lsn, sender, can_rewind = server.sql(_STATE)
        return health._replace(
            serving=recovering == "f",
            position=(wal.timeline(server), wal.read_lsn(lsn)),
            connected=bool(sender),
            warning=None if can_rewind == "t" else "pg_rewind will not work there; set wal_log_hints = on",
        )

    def prepare(self, followers: list[Details]) -> None:
        server = self.server
        self._refuse_patroni()
        server.start()
        # Slots are not replicated, and a follower cannot stream without the one that it names.
        for slot in _slots(followers):
            server.sql(
                f"select pg_create_physical_replication_slot('{slot}', true) "
                f"where not exists (select from pg_replication_slots where slot_name = '{slot}')"
            )
        if not server.is_standby() and int(server.control()["Latest checkpoint's TimeLineID"]) < wal.timeline(server):
            server.sql("checkpoint", self.context.timeout)  # pg_rewind reads the timeline from the control file

    def promote(self) -> None:
        self.server.start()
        if self.server.is_standby():
            self.server.promote()
        if not self.is_serving():
            raise QuorateError("PostgreSQL takes no writes after its promotion; see its log")

    def stop(self) -> None:
        self._refuse_patroni()
        self.server.stop()

    def starts_as_follower(self) -> bool:
        return self.server.is_standby()

    def start_follower(self) -> None:
        if self.server.is_standby():
            self.server.start()

    def sources(self) -> list[tuple[str, int]]:
        try:
            host, _space, port = ((self.server.is_standby() and _upstream(self._source())) or "").rpartition(" ")
        except QuorateError:
            return []
        return [(host, int(port))] if port.isdigit() and "," not in host else []

    def follow(self, leader: Leader) -> None:
        server = self.server
        self._check_system(leader)
        if self._streams_from(leader):
            return
        if server.is_running() and not server.is_standby():
            raise QuorateError("PostgreSQL runs there as a primary")
        line = conninfo.spell(self._source_for(leader)).replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n")
        others = _CONNINFO_LINE.sub("", server.read("postgresql.auto.conf")).rstrip("\n")
        server.write("postgresql.auto.conf", f"{others}\nprimary_conninfo = '{line}'\n")
        server.write("standby.signal", "")
        if server.is_running():
            server.reload()
        server.start()
        if not wait_for(lambda: self._streams_from(leader), min(_STREAM_SECONDS, self.context.timeout)):
            raise QuorateError(f"PostgreSQL does not stream from {leader['address']}; its log says why")
        self._drop_slots([leader["details"], *leader["followers"]])

    def rejoin(self, leader: Leader, recopy: bool) -> str | None:
        server = self.server
        self._refuse_patroni()
        if server.version and self._streams_from(leader):
            return None
        recovery = Recovery(server, self.context.folder, self._source_for(leader))
        empty = not os.path.isdir(server.data_dir) or not os.listdir(server.data_dir)
        if recopy or empty:
            server.stop()
            old = recovery.copy_afresh()
            if empty:  # these came with the master's settings
                inherited = server.read("postgresql.auto.conf")
                server.write("postgresql.auto.conf", re.sub(r"(?m)^primary_(conninfo|slot_name)\b.*\n", "", inherited))
            self.follow(leader)
            return "copied afresh" + (f"; the old data is in {old}" if old else "")
        try:
            return self._rewind_and_follow(recovery, leader)
        except QuorateError as error:
            raise QuorateError(
                f"{error}. To copy the master afresh and set the old data folder aside, "
                f"add -e quorate_confirm={self.context.host}"
            ) from None

    def _rewind_and_follow(self, recovery: Recovery, leader: Leader) -> str | None:
        server = self.server
        server.require_data()
        self._check_system(leader)
        diverged = not server.is_standby() or wal.has_diverged(
            self.look().position, _timeline(leader), leader["details"]["forks"]
        )
        if diverged:
            server.stop()
            recovery.rewind()
        self.follow(leader)
        return "rewound by pg_rewind" if diverged else None

    def _streams_from(self, leader: Leader) -> bool:
        if not (self.server.is_running() and self.server.is_standby()):
            return False
        try:
            host, _space, port = self.server.sql(_STATE)[2].rpartition(" ")
        except QuorateError:  # it is still starting
            return False
        same_host = host == leader["address"] or bool(resolve(host) & resolve(leader["address"]))
        return same_host and port == leader["details"]["port"] and not self._lags_a_timeline(leader)

    def _lags_a_timeline(self, leader: Leader) -> bool:
        """One that has left the master's history still streams for a moment, each time that it tries."""
        return wal.timeline(self.server) != _timeline(leader)

    def _source(self) -> dict[str, str]:
        try:
            return conninfo.parse(self.server.setting("primary_conninfo"))
        except ValueError:
            raise QuorateError("its primary_conninfo is not a connection string; fix it") from None

    def _source_for(self, leader: Leader) -> dict[str, str]:
        """Its own way of logging in; if it has never followed, that of the master or of another follower."""
        borrowed = (details["conninfo"] for details in (leader["details"], *leader["followers"]))
        own = (self._source() if self.server.version else {}) or next(filter(None, borrowed), {})
        login = {key: value for key, value in {**own, **self.options["conninfo"]}.items() if key not in _PLACE_KEYS}
        name = {} if self._has_followed() else {"application_name": self.context.host}
        return {**name, **login, "host": leader["address"], "port": leader["details"]["port"]}

    def _has_followed(self) -> bool:
        return bool(self.server.version and self._source())

    def _drop_slots(self, voters: list[Details]) -> None:
        """Those left from its time as the master would keep its log for ever."""
        slots = ",".join(_slots(voters))
        self.server.sql(
            "select pg_drop_replication_slot(slot_name) from pg_replication_slots "
            f"where slot_type = 'physical' and not active and slot_name = any('{{{slots}}}')"
        )

    def _check_system(self, leader: Leader) -> None:
        if self.server.control()["Database system identifier"] != leader["details"]["system"]:
            raise QuorateError(f"{self.server.data_dir} is not a copy of the database on {leader['host']}")

    def _refuse_patroni(self) -> None:
        if self.server.read("patroni.dynamic.json") or "overwritten by Patroni" in self.server.read("postgresql.conf"):
            raise Refusal(
                f"Patroni manages {self.server.data_dir}, and two managers would make two masters; use patronictl, "
                "or retire Patroni and remove patroni.dynamic.json and its header in postgresql.conf"
            )


def _slots(voters: list[Details]) -> list[str]:
    """Only names that PostgreSQL allows, which are safe in SQL."""
    return sorted({details["slot"] for details in voters if re.fullmatch(r"[a-z0-9_]+", details["slot"])})


def _timeline(leader: Leader) -> int:
    if not leader["position"]:
        raise QuorateError(f"the position of {leader['host']} cannot be read")
    return leader["position"][0]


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
