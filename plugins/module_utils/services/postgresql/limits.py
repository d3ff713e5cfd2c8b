"""The settings that a standby needs at least as high as its master's, or it pauses for good and cannot start."""

from __future__ import annotations

from .server import Server

# Each with its name in the control file, where a standby notes what its master has.
SETTINGS = {
    "max_connections": "max_connections setting",
    "max_locks_per_transaction": "max_locks_per_xact setting",
    "max_prepared_transactions": "max_prepared_xacts setting",
    "max_wal_senders": "max_wal_senders setting",
    "max_worker_processes": "max_worker_processes setting",
}


def at_next_start(server: Server) -> dict[str, int]:
    return {name: int(server.setting(name)) for name in SETTINGS}


def needed(server: Server) -> dict[str, int]:
    """To replay the log that it has. A primary needs none."""
    if not server.is_standby():
        return {}
    control = server.control()
    return {name: int(control[key]) for name, key in SETTINGS.items()}
