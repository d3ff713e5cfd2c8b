"""How a move ends on its source: it is aborted, the guest stays, or what the guest has left is removed."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ...errors import QuorateError
from ...host.protocol import Details, Order
from . import power, state_files
from .connection import Domain, is_active, libvirt, unless_gone
from .context import HostContext, stored
from .definition import Definition
from .mobility import Mobility
from .observation import is_leaving

# libvirt itself gives up on a silent peer after 30 s.
ABORT_SECONDS = 90


def settle(context: HostContext, uuid: str) -> None:
    domain = context.find(uuid)
    deadline = time.monotonic() + ABORT_SECONDS
    while domain and is_leaving(domain):
        if time.monotonic() > deadline:
            raise QuorateError(f"the migration of {domain.name()} does not end; look at it with virsh domjobinfo")
        abort(domain)
        time.sleep(0.2)
    if domain := context.find(uuid):
        with unless_gone():
            context.put_back_snapshots(domain)


def abort(domain: Domain) -> None:
    with suppress(libvirt.libvirtError):  # it has not begun, or is past the point of return
        domain.abortJob()


def cancel_move(context: HostContext, domain: Domain) -> None:
    """The guest is not leaving after all."""
    if move := context.outgoing.read(domain.UUIDString()):
        power.set_autostart(domain, move["autostart"])
        context.put_back_snapshots(domain)
        context.outgoing.remove(domain.UUIDString())


def release(context: HostContext, order: Order) -> Details:
    uuid = order["uuid"]
    domain, move = context.find(uuid), context.outgoing.read(uuid)
    if domain and is_active(domain):
        raise QuorateError(f"{order['name']} runs on {context.name}, so it is not removed from there")
    copied = move["copied"] if move and order.get("disks") else []
    # libvirt undefines the source of a live move. One that is still defined may have run since, or never have left.
    if domain and move and copied and move.get("sent") != last_writes(copied):
        raise QuorateError(
            f"the disks of {order['name']} on {context.name} may be newer than their copies, so they stay:"
            f" {', '.join(copied)}; compare them, then run quorate.cluster.restore for {context.name}"
        )
    if domain and not order.get("abandoned"):
        context.remove_listed(uuid)  # while it is defined, so that disks which an unfinished step listed stay
    details: Details = {}
    if domain:
        if order.get("lost") and (its_snapshots := context.snapshots_of(domain)):
            details["snapshots_in"] = context.keep_snapshots_aside(uuid, its_snapshots)
        if "lost" in order and (notes := _keep_state_aside(context, stored(domain))):
            details["notes"] = notes
        disks = context.pools.disks(stored(domain))
        power.undefine(domain)
        context.storage.deactivate(disks)
    if copied:
        context.list_for_removal(uuid, copied)
        context.remove_listed(uuid)
    context.outgoing.remove(uuid)
    return details


def _keep_state_aside(context: HostContext, stale: Definition) -> list[str]:
    """The guest was restarted without it, and its return replaces it. A TPM may hold the only key to a disk."""
    state = {
        kind: path for kind, path in Mobility(stale, context.pools, {}).local_state.items() if os.path.exists(path)
    }
    if not state:
        return []
    folder = context.state_path("firmware", stale.uuid) + time.strftime("-%Y%m%dT%H%M%S")
    state_files.keep_aside(state.values(), folder)
    return [
        f"A copy of the {state_files.in_words(state)} that {stale.name} had on {context.name} is there in {folder}."
    ]


def last_writes(paths: list[str]) -> dict[str, int]:
    """Of files only: udev sets the times of a device as it likes."""
    return {path: os.stat(path).st_mtime_ns for path in paths if os.path.isfile(path)}
