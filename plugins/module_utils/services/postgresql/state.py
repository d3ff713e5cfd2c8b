"""What a server says of its replication: through SQL while it runs, and from its files when it does not."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from typing import NamedTuple, TypedDict

from ...errors import QuorateError
from ..base import Health, wait_for
from ..protocol import CommitRule, Position, Replication, Slot
from . import limits, standby_names, wal
from .server import Server

_STALL_SECONDS = 3
_SCAN_SECONDS = 10
_NAME_LENGTH = 63
_TARGETS = [f"recovery_target{kind}" for kind in ("", "_lsn", "_name", "_time", "_xid")]

# A transaction has one start, and a backend's number may be used again.
_WAITING = "select pid || ' ' || xact_start from pg_stat_activity where wait_event = 'SyncRep'"
_STATE = f"""select jsonb_build_object(
    'recovering', recovering,
    'end', log_end,
    'streamed', coalesce(received > replayed or received = replayed and (received - '0/0') % segment <> 0, false),
    'connected', exists (select from pg_stat_wal_receiver where status = 'streaming'),
    'can_rewind', current_setting('wal_log_hints')::bool or current_setting('data_checksums')::bool,
    'started', extract(epoch from pg_postmaster_start_time())::text,
    'paused', case when recovering then pg_is_wal_replay_paused() else false end,
    'last_transaction', to_char(pg_last_xact_replay_timestamp() at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"'),
    'delay', current_setting('recovery_min_apply_delay'),
    'target', (select min(name) from unnest(array{_TARGETS}) as name where recovering and current_setting(name) <> ''),
    'limits', (select jsonb_object_agg(name, current_setting(name)::int)
        from unnest(array{list(limits.SETTINGS)}) as name),
    'cluster_name', current_setting('cluster_name'),
    'standby_names', current_setting('synchronous_standby_names'),
    'weak_level', (select setting from pg_settings where name = 'synchronous_commit'
        and setting not in ('on', 'remote_apply') and source not in ('global', 'database', 'user', 'database user')),
    'waived', exists (select from pg_db_role_setting, unnest(setconfig) as line
        where line ~* '^synchronous_commit=(?!on|true|yes|1|remote_apply)'),
    'standbys', array(select lower(application_name) from pg_stat_replication where flush_lsn is not null order by 1),
    'awaited', array(select lower(application_name) from pg_stat_replication where sync_state = 'sync' order by 1),
    'quiet', exists (select from pg_stat_replication where now() - reply_time > '12 s'),
    'inactive_slots', array(select jsonb_build_object('name', slot_name, 'kept', log_end - restart_lsn)
        from pg_replication_slots where not active order by slot_name),
    'waiting', array({_WAITING}))
from pg_is_in_recovery() as recovering, pg_last_wal_receive_lsn() as received, pg_last_wal_replay_lsn() as replayed,
    pg_size_bytes(current_setting('wal_segment_size')) as segment,
    lateral (select case when recovering then greatest(received, replayed) else pg_current_wal_flush_lsn() end)
        as log (log_end)"""

_REPLIES = """select coalesce(jsonb_object_agg(pid, array[lower(application_name), reply_time::text]), '{}')
from pg_stat_replication where flush_lsn is not null and sync_state <> 'potential'"""  # no commit waits for that one


class ApplicationNames(NamedTuple):
    now: str | None
    once_repointed: str | None


class _State(TypedDict):
    recovering: bool
    end: str
    streamed: bool  # a receiver that never got through reports the start of the segment that it asks for
    connected: bool
    can_rewind: bool
    started: str
    paused: bool
    last_transaction: str | None
    delay: str
    target: str | None
    limits: dict[str, int]
    cluster_name: str
    standby_names: str
    weak_level: str | None  # with which the server runs, whatever its files say by now
    waived: bool
    standbys: list[str]
    awaited: list[str]
    quiet: bool  # by the standby's clock, so only a hint
    inactive_slots: list[Slot]
    waiting: list[str]


def at_rest(server: Server, health: Health, names: ApplicationNames) -> Health:
    delay = server.setting("recovery_min_apply_delay")
    cluster_name = server.setting("cluster_name")
    replication: Replication = {
        "name": _name(names.now, cluster_name),
        "next_name": _name(names.once_repointed, cluster_name),
        "rule": _rule(server, server.setting("synchronous_standby_names"), waived=False),
        "started": None,
        "streamed": False,
        "delay": f"{delay}ms" if delay != "0" and server.is_standby() else None,
        "target": next(filter(server.setting, _TARGETS), None) if server.is_standby() else None,
        "limits": limits.at_next_start(server),
        "needed_limits": limits.needed(server),
        "paused": False,
        "last_transaction": None,
        "standbys": [],
        "awaited": [],
        "quiet": False,
        "inactive_slots": [],
        "stalled": False,
    }
    return health._replace(position=wal.position_at_rest(server), running=False, replication=replication)


def running(server: Server, health: Health, names: ApplicationNames) -> Health:
    state: _State = json.loads(server.sql(_STATE)[0])
    replication: Replication = {
        "name": _name(names.now, state["cluster_name"]),
        "next_name": _name(names.once_repointed, state["cluster_name"]),
        "rule": _rule(server, state["standby_names"], state["waived"], state["weak_level"]),
        "started": state["started"],
        "streamed": state["streamed"] or state["connected"],
        "delay": state["delay"] if state["delay"] != "0" and state["recovering"] else None,
        "target": state["target"],
        "limits": state["limits"] if state["recovering"] else limits.at_next_start(server),
        "needed_limits": limits.needed(server),
        "paused": state["paused"],
        "last_transaction": state["last_transaction"],
        "standbys": state["standbys"],
        "awaited": state["awaited"],
        "quiet": state["quiet"],
        "inactive_slots": state["inactive_slots"],
        # With no standby, as right after a promotion, the cause is plain, and a wait would only lengthen the outage.
        "stalled": bool(state["standbys"]) and _is_stalled(server, set(state["waiting"])),
    }
    position = _position(server, state)
    unread = None if position else "it has yet to replay its log, whose end could not be found"
    return health._replace(
        serving=not state["recovering"],
        position=position,
        connected=state["connected"],
        warning=unread or (None if state["can_rewind"] else "pg_rewind will not work there; set wal_log_hints = on"),
        replication=replication,
    )


def _position(server: Server, state: _State) -> Position | None:
    position = (wal.timeline(server), wal.read_lsn(state["end"]))
    if state["streamed"] or not state["recovering"]:
        return position
    # SQL knows nothing of log that was received before the last start and is not yet replayed.
    with suppress(QuorateError):
        return max(position, wal.position_at_rest(server, _SCAN_SECONDS))
    return None


def _name(application_name: str | None, cluster_name: str) -> str:
    return (application_name or cluster_name or "walreceiver")[:_NAME_LENGTH].lower()


def _rule(server: Server, setting: str, waived: bool, weak_level: str | None = None) -> CommitRule | None:
    if not setting.strip():
        return None
    count, names = standby_names.parse(setting)
    level = weak_level or server.setting("synchronous_commit")  # a session would show that of its own role
    return {"setting": setting, "count": count, "names": names, "level": level, "waived": waived}


def _is_stalled(server: Server, waiting: set[str]) -> bool:
    """A standby that is frozen or cut off counts as connected until wal_sender_timeout."""

    def have_ended() -> bool:
        return waiting.isdisjoint(json.loads(server.sql(f"select to_jsonb(array({_WAITING}))")[0]))

    return bool(waiting) and not wait_for(have_ended, _STALL_SECONDS)


def replying(server: Server, seconds: float) -> list[str] | None:
    """An idle standby replies every wal_receiver_status_interval, for which the master's own setting stands in."""
    if not 0 < int(server.setting("wal_receiver_status_interval")) < seconds:
        return None
    earlier: dict[str, list[str]] = json.loads(server.sql(_REPLIES)[0])
    deadline = time.monotonic() + seconds
    while True:
        now: dict[str, list[str]] = json.loads(server.sql(_REPLIES)[0])
        heard = [reply[0] for pid, reply in now.items() if reply != earlier.get(pid)]
        if len(heard) == len(now) or time.monotonic() >= deadline:
            return sorted(heard)
        time.sleep(0.5)


def held_back(server: Server) -> str | None:
    """Why a running standby may not ask for more log for a long time."""
    paused, delay = server.sql("select pg_is_wal_replay_paused(), current_setting('recovery_min_apply_delay')")
    return "its replay is paused" if paused == "t" else f"its replay is delayed by {delay}" if delay != "0" else None
