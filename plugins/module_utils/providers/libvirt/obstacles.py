"""Why a guest cannot move as it is now. The plan and the move itself ask the same questions."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from . import migration_sockets
from .connection import Domain, libvirt
from .context import HostContext
from .mobility import Mobility
from .settings import why_flags_clash
from .snapshots import Snapshot
from .storage import images

# Older ones abort when they hand over disks that they have not yet taken over themselves.
_QEMU_THAT_MOVES_A_PAUSED_GUEST_TWICE = 10_000_000


def why_immovable(
    context: HostContext, domain: Domain, now: Mobility, later: Mobility, snapshots: list[Snapshot]
) -> str | None:
    """Why it cannot move at all. `later` is of its next start."""
    if domain.hasManagedSaveImage():
        return "it has a saved memory image, which a move would lose; start it first"
    if {disk.path for disk in now.local} != {disk.path for disk in later.local}:
        return "it runs with other local disks than its definition has"
    reasons = (_why_snapshot_stays(context, snapshot, now) for snapshot in snapshots)
    return now.immovable() or later.immovable() or next(filter(None, reasons), None)


def _why_snapshot_stays(context: HostContext, snapshot: Snapshot, mobility: Mobility) -> str | None:
    copied = [disk for disk in mobility.local if disk.writable]
    if snapshot.kind == "checkpoint":
        flattened = any(disk.path and images.backing_chain(disk.path, disk.format) for disk in copied)
        return "it has backup checkpoints in a local overlay, which a move would lose" if flattened else None
    if copied:
        return "it has snapshots of a local disk, which a move would lose"
    if snapshot.memory_file and not context.pools.sharing(snapshot.memory_file):
        return f"its {snapshot} keeps its memory in the local file {snapshot.memory_file}"
    return None


def is_paused(domain: Domain) -> bool:
    return domain.state()[0] == libvirt.VIR_DOMAIN_PAUSED


def why_no_live_move_now(
    context: HostContext, domain: Domain, mobility: Mobility, flags: Collection[str], paused: bool
) -> str | None:
    """What a person can clear away. The guest does not move cold instead, unless it is set to."""
    if (
        paused
        and context.connection.getVersion() < _QEMU_THAT_MOVES_A_PAUSED_GUEST_TWICE
        and _came_by_migration(domain)
    ):
        return "it is paused and may not have run since its last move, so another would abort QEMU; resume it first"
    return why_flags_clash(flags, any(disk.writable for disk in mobility.local))


def _came_by_migration(domain: Domain) -> bool:
    with suppress(OSError), open(f"/proc/{migration_sockets.qemu_pid(domain.name())}/cmdline", "rb") as file:
        return b"-incoming" in file.read().split(b"\0")
    return True  # it cannot be ruled out
