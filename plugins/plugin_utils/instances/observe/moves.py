"""Tells the planners what a move of a guest takes as it is now. None of it is kept in the ledger."""

from __future__ import annotations

from ....module_utils.host.protocol import Guest
from ....module_utils.values import GIB
from ...state.records import Entry, PlainFleet
from ..cluster import Cluster


def add_limits(cluster: Cluster, fleet: PlainFleet) -> None:
    least_free: dict[str, int] = {}
    for folder, free in (entry for seen in cluster.seen.values() for entry in seen.free.items()):
        least_free[folder] = min(free, least_free.get(folder, free))
    tight: dict[str, tuple[str, int]] = {}
    for entry in fleet["instances"]:
        guest = cluster.guest(entry["host"], cluster.snapshot.instances[entry["name"]]["uuid"])
        if guest is None:
            continue
        live = entry.get("move", "live") == "live" and guest["state"] == "running"
        _hold_back(entry, guest, live)
        space = guest.get("space", {}).get("live" if live else "cold", {})
        short = [(folder, size) for folder, size in space.items() if size > least_free.get(folder, size)]
        rooms = {f"space:{size / GIB:.1f} GiB free in {folder}": (folder, size) for folder, size in short}
        if needs := [*rooms, *(guest.get("live_needs", ()) if live else ())]:
            entry["move_needs"] = [*entry.get("move_needs", ()), *needs]
        tight.update(rooms)
    for host in fleet["hosts"]:
        if tight and (seen := cluster.seen.get(host["name"])):
            met = [need for need, (folder, size) in tight.items() if seen.free.get(folder, size) >= size]
            host["offers"] = [*host["offers"], *met]


def _hold_back(entry: Entry, guest: Guest, live: bool) -> None:
    reason = guest.get("not_live") if live else None
    if guest.get("paused") and (not live or entry.get("on_drain") == "stop"):
        reason = entry.get("immovable") or "it is paused, and would have to be shut down; resume it first"
        entry["on_drain"] = "migrate"
    if reason and entry.get("move") != "never":
        entry.update(move="never", immovable=reason)
