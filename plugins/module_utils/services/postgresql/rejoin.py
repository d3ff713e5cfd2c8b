"""Makes a follower of a server that cannot simply be pointed at the master."""

from __future__ import annotations

import os
import re

from ...errors import QuorateError
from ..protocol import Leader
from . import wal
from .follower import Follower, timeline_of
from .recovery import Recovery


def rejoin(follower: Follower, leader: Leader, recopy: bool) -> str | None:
    server = follower.server
    if server.version and follower.streams_from(leader):
        return None
    recovery = Recovery(server, follower.context.folder, follower.source_for(leader))
    empty = not os.path.isdir(server.data_dir) or not os.listdir(server.data_dir)
    if recopy or empty:
        server.stop()
        old = recovery.copy_afresh()
        if empty:  # these came with the master's settings
            inherited = server.read("postgresql.auto.conf")
            server.write("postgresql.auto.conf", re.sub(r"(?m)^primary_(conninfo|slot_name)\b.*\n", "", inherited))
        follower.follow(leader)
        return "copied afresh" + (f"; the old data is in {old}" if old else "")
    try:
        return _rewind_and_follow(follower, recovery, leader)
    except QuorateError as error:
        raise QuorateError(
            f"{error}. To copy the master afresh and set the old data folder aside, "
            f"add -e quorate_confirm={follower.context.host}"
        ) from None


def _rewind_and_follow(follower: Follower, recovery: Recovery, leader: Leader) -> str | None:
    server = follower.server
    server.require_data()
    follower.check_system(leader)
    diverged = not server.is_standby() or wal.has_diverged(
        wal.position_at_rest(server), timeline_of(leader), leader["details"]["forks"]
    )
    if diverged:
        server.stop()
        recovery.rewind()
    follower.follow(leader)
    return "rewound by pg_rewind" if diverged else None
