"""Moves a guest's disks to another pool of its host. QEMU mirrors those of a running guest, and qemu-img copies others.

A guest is paused while it switches from disk to copy. The two are then alike, so a power cut loses no write, whichever
the definition names.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from ...errors import QuorateError, Refusal, present
from ...files import boot_id
from ...host.protocol import Order
from ...values import MIB
from . import disk_move_cleanup, disks, hardware, power, template
from .connection import Domain, libvirt
from .context import HostContext, current, stored
from .definition import add, text_of
from .disk_builder import file_stem
from .formats import DiskCopy, DiskMoveRecord
from .migrate_cleanup import last_writes
from .mobility import Mobility
from .storage import images, lvm
from .storage.base import Store
from .storage.images import Location
from .storage.pools import Disk


class _Copy(NamedTuple):
    disk: Disk
    capacity: int
    store: Store
    name: str
    format: str

    def as_stored(self) -> DiskCopy:
        disk, spared = self.disk, bool(self.disk.shared and self.disk.is_shareable)
        return {
            "target": disk.target,
            "old": present(disk.name),
            "new": self.name,
            "format": self.format,
            "spared": spared,
        }


def copy(context: HostContext, order: Order, is_overtaken: Callable[[], bool]) -> None:
    domain = context.get(order)
    runs = bool(domain.isActive())
    if not runs:
        context.storage.activate(context.pools.disks(stored(domain)))
    copies = _plan(context, domain, order, runs)
    definition = current(domain)
    power.update_metadata(domain, disks.as_they_count(definition, context.pools.disks(definition)))
    written = None if runs else last_writes([present(one.disk.name) for one in copies])
    planned = [one.as_stored() for one in copies]
    record = DiskMoveRecord(copies=planned, boot=boot_id(), written=written, switching=False, paused=False)
    context.disk_moves.write(order["uuid"], record)
    deadline = time.monotonic() + context.timeout
    try:
        for one in copies:
            one.store.create(one.name, one.format, one.capacity)
        if runs:
            _mirror(domain, copies, order.get("bandwidth"))
            _await_mirrors(context, domain, planned, deadline, is_overtaken)
        else:
            _convert(context, copies, order.get("bandwidth"))
    except Exception:
        disk_move_cleanup.end(context, order)
        raise


def _plan(context: HostContext, domain: Domain, order: Order, runs: bool) -> list[_Copy]:
    now = Mobility(current(domain), context.pools, lvm.volumes())
    later = Mobility(stored(domain), context.pools, lvm.volumes()) if runs else now
    attached, storage, stem = {disk.target: disk for disk in now.disks}, order["storage"], file_stem(order["name"])
    if reason := hardware.why_no_disk_move(domain, now, later, context.snapshots_of(domain)):
        raise Refusal(f"its disks cannot move: {reason}")
    copies = []
    for target in order["targets"]:
        if not (disk := attached.get(target)):
            raise QuorateError(f"the disks of {order['name']} have changed since this run looked; run it again")
        capacity = disks.capacity_of(context, domain, disk)
        store = (context.storage.store_for_new_disks if disk.writable else context.storage.store_for_seeds)(storage)
        if reason := disks.why_no_copy(context, disk, capacity, runs) or (None if runs else store.why_no_copies()):
            raise Refusal(f"its disks cannot move: {reason}")
        label, kind = f"-{target}" if disk.writable else "-seed.iso", "raw" if disk.format == "raw" else "qcow2"
        copies.append(_Copy(disk, capacity, store, *store.new_disk(stem + label, kind)))
    return copies


def _mirror(domain: Domain, copies: list[_Copy], bandwidth: int | None) -> None:
    flags = libvirt.VIR_DOMAIN_BLOCK_COPY_REUSE_EXT | libvirt.VIR_DOMAIN_BLOCK_COPY_TRANSIENT_JOB
    written = max(1, sum(one.disk.writable for one in copies))
    speed = {libvirt.VIR_DOMAIN_BLOCK_COPY_BANDWIDTH: bandwidth * MIB // written} if bandwidth else {}
    for one in copies:
        element = template.disk_element(one.store, one.name, one.format, target=one.disk.target)
        add(element, "backingStore")
        domain.blockCopy(one.disk.target, text_of(element), speed, flags)


def _await_mirrors(
    context: HostContext, domain: Domain, copies: list[DiskCopy], deadline: float, is_overtaken: Callable[[], bool]
) -> None:
    while not all(states := list(disk_move_cleanup.mirrors(domain, copies).values())) or len(states) < len(copies):
        if len(states) < len(copies):
            raise QuorateError(
                "a mirror has ended early; see that the guest runs, and that the pool is sound and has room"
            )
        if is_overtaken():
            raise QuorateError("another run has taken over")
        if time.monotonic() > deadline:
            raise QuorateError(
                f"it did not finish within {context.timeout:g} s; raise quorate_step_timeout, or quorate_bandwidth"
            )
        time.sleep(0.2)


def _convert(context: HostContext, copies: list[_Copy], bandwidth: int | None) -> None:
    deadline = time.monotonic() + context.timeout
    for one in copies:
        name, store = present(one.disk.name), context.storage.store_of_disk(one.disk)
        ends = (
            store.location(name) if store else Location(name),
            one.disk.format,
            one.store.location(one.name),
            one.format,
        )
        images.copy(*ends, max(1, deadline - time.monotonic()), bandwidth)
        began = time.monotonic()
        images.compare(*ends, context.timeout)
        deadline += time.monotonic() - began


def switch(context: HostContext, order: Order) -> None:
    domain, record = context.get(order), context.disk_moves.read(order["uuid"])
    if not record:
        raise QuorateError(f"the disks of {order['name']} have no copies on {context.name}; run the job again")
    try:
        (_begin_live if record["written"] is None else _redefine)(context, domain, record)
    finally:
        errors = disk_move_cleanup.end(context, order)
    if errors:
        raise QuorateError("; ".join(errors))
    power.mark(context, domain, order)


def _begin_live(context: HostContext, domain: Domain, record: DiskMoveRecord) -> None:
    """The clean-up then pivots the mirrors, as it would after a kill."""
    mirrors = disk_move_cleanup.mirrors(domain, record["copies"])
    if len(mirrors) < len(record["copies"]) or not all(mirrors.values()):
        raise QuorateError("a mirror has ended, so the guest keeps its disks; see that it runs, and run the job again")
    for target in mirrors:
        domain.blockJobSetSpeed(target, 0)  # the pause lasts until the last writes are copied
    pauses = domain.state()[0] == libvirt.VIR_DOMAIN_RUNNING
    context.disk_moves.write(domain.UUIDString(), {**record, "switching": True, "paused": pauses})


def _redefine(context: HostContext, domain: Domain, record: DiskMoveRecord) -> None:
    if domain.isActive() or last_writes([one["old"] for one in record["copies"]]) != record["written"]:
        raise QuorateError("it was started since its disks were copied, so it keeps them; run the job again")
    context.disk_moves.write(domain.UUIDString(), {**record, "switching": True})
    disk_move_cleanup.point_at_copies(context, domain, record["copies"])
