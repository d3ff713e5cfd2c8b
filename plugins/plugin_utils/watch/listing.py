"""Answers the watcher's question of what the inventory holds now."""

from __future__ import annotations

import hashlib
import sys

from ...module_utils.watch.launch import VERSION
from ...module_utils.watch.listing import Listing
from ..config.variables import Variables
from ..engine.job import Play
from .identity import COLLECTION, cluster_hosts, identity_of
from .targets import read_targets

_PROGRAM = COLLECTION / "extensions/watcher.py"


def list_cluster(play: Play, is_trial: bool) -> Listing:
    hosts = cluster_hosts(play)
    targets, unprobed = read_targets(hosts, play.transport)
    sources = [_PROGRAM, *sorted((COLLECTION / "plugins/module_utils/watch").glob("*.py"))]
    return {
        "version": VERSION,
        "targets": list(targets),
        "unprobed": unprobed,
        "identity": identity_of(hosts) if is_trial else {},
        "logins": {name: _login_fault(host) for name, host in hosts.items()} if is_trial else {},
        "program": [sys.executable, "-I", str(_PROGRAM)],
        "code": hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12],
    }


def _login_fault(host: Variables) -> str | None:
    reply = host.as_written("__quorate_login") or {}
    if reply.get("ping"):
        return None
    lines = str(reply.get("module_stderr") or reply.get("msg") or "").strip().splitlines()
    return lines[-1][-200:] if lines else "no answer"
