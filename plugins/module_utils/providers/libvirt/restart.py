"""Defines a guest from its kept definition: that of a dead host, or one that has left its host cold."""

from __future__ import annotations

import os

from ...errors import QuorateError, Refusal, present
from ...host import machine
from ...host.protocol import Details, Order
from . import portable, power, snapshots, state_files
from .connection import libvirt
from .context import HostContext
from .definition import Definition
from .mobility import Mobility
from .storage import devices, locks, lvm
from .storage.overlays import OverlaySearch
from .storage.pools import Disk


def restart(context: HostContext, order: Order) -> Details:
    domain = context.find(order["uuid"])
    if domain and domain.isActive():
        return {"notes": power.set_up(context, domain, order)}
    definition = _kept_definition(order)
    notes = _check_disks(context, definition, order, os.O_RDWR if order.get("start") else os.O_RDONLY)
    if domain and domain.hasManagedSaveImage():
        domain.managedSaveRemove()
        notes.append(
            f"A saved memory image of {order['name']} on {context.name} was older than its disks, and is gone."
        )
    if "clocks" in order:
        notes += _left_on_dead_host(context, definition)
    definition.relock_screens()
    notes += portable.listen_on(definition, machine.addresses())
    try:
        return {"notes": notes + power.define_and_set_up(context, definition, order)}
    except libvirt.libvirtError as error:
        if words := locks.lock_error(str(error)):
            paths = [disk.path for disk in context.pools.disks(definition) if disk.path]
            raise locks.still_locked(words, [context.pools.mount_of(path) for path in paths]) from None
        raise


def _left_on_dead_host(context: HostContext, definition: Definition) -> list[str]:
    name, notes = definition.name, []
    if state := Mobility(definition, context.pools, {}).local_state:
        notes.append(
            f"{name} comes without the {state_files.in_words(state)} that lay on its dead host, so it may ask for a"
            " recovery key or a boot entry. quorate.cluster.restore keeps a copy there, in firmware/ under"
            " quorate_state_dir."
        )
    if definition.locked_screens:
        notes.append(f"The screen of {name} has a random password now; virsh domdisplay --include-password shows it.")
    return notes


def check(context: HostContext, order: Order) -> None:
    _check_disks(context, _kept_definition(order), order, os.O_RDONLY)


def _kept_definition(order: Order) -> Definition:
    definition = Definition(present(order["definition"]))
    if definition.uuid != order["uuid"]:
        raise QuorateError(f"the kept definition of {order['name']} is another guest's; run quorate.cluster.adopt")
    snapshots.unpack_from(definition)
    return definition


def _check_disks(context: HostContext, definition: Definition, order: Order, open_flags: int) -> list[str]:
    """Returns what the user's word has overruled."""
    name, mobility = order["name"], Mobility(definition, context.pools, lvm.volumes())
    refusal = f"{name} cannot start on {context.name}:"
    for disk in mobility.local:
        raise QuorateError(
            f"{refusal} its disk {disk.path or disk.target} lies in no shared pool there; if it does, name the pool in"
            " quorate_libvirt.pools"
        )
    written = [disk for disk in mobility.disks if disk.writable]
    for disk in written:
        _check_is_here(context, disk, refusal)
    files = [disk.path for disk in written if not disk.block]
    for path in filter(None, (*files, definition.nvram)):
        locks.check_opens(path, open_flags)
    if mobility.unshared:
        raise QuorateError(f"{refusal} {mobility.unshared}")
    outdated = "clocks" in order and OverlaySearch(context.storage, order["clocks"]).why_outdated(written)
    if outdated and not order.get("confirmed"):
        raise Refusal(
            f"its disk may be outdated: {outdated}, and evacuate again. To start it on the disk as it is, add"
            f" quorate_confirm={name}"
        )
    return [f"{name} is restarted on your word, though {outdated.partition('. ')[0]}."] if outdated else []


def _check_is_here(context: HostContext, disk: Disk, refusal: str) -> None:
    """A guest that arrives stopped would not notice."""
    if disk.path and disk.block and devices.is_hosts_own_name(disk.path) and disk.path not in lvm.volumes():
        raise Refusal(
            f"its kept definition calls a disk {disk.path}, which can be another disk on another host; define the"
            f" guest by hand, with the disk's link in {devices.BY_ID}"
        )
    if disk.name and (disk.path or context.storage.store_of_disk(disk)) and not context.storage.exists(disk.name):
        fault = disk.shared and context.storage.fault(disk.shared)
        raise QuorateError(f"{refusal} its disk {disk.name} is missing there; {fault or 'mount its pool'}")
