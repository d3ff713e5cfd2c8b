"""Changes a guest's vCPUs, memory and root disk, live where it can."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError, present
from ...host.protocol import Order
from ...values import GIB
from . import power, spec
from .connection import Domain, libvirt
from .context import HostContext, current, stored
from .definition import Definition
from .disks import capacity_of, counted_disks, why_no_growth
from .observation import assigned_memory_mb
from .storage.pools import Disk

_BALLOON_SECONDS = 10  # seconds without any memory given back


def set_sizes(definition: Definition, instance: Mapping[str, Any], limits: Mapping[str, Any]) -> None:
    """Room to grow is what the spec asks for, or else what the guest had."""
    vcpus, memory_mb = instance["vcpus"], instance["memory_mb"]
    spare_vcpus = definition.max_vcpus if definition.vcpus < definition.max_vcpus else 0
    spare_memory = definition.max_memory_mb if "balloon_mb" in definition.metadata else 0
    max_vcpus = max(vcpus, limits.get("max_vcpus", spare_vcpus))
    max_memory_mb = max(memory_mb, limits.get("max_memory_mb", spare_memory) if definition.has_balloon else 0)
    definition.set_sizes(vcpus, max_vcpus, memory_mb, max_memory_mb)
    definition.update_metadata({"balloon_mb": memory_mb if memory_mb < max_memory_mb else None})


def resize(context: HostContext, order: Order) -> None:
    domain, instance = context.get(order), order["instance"]
    growth = _growth(context, domain, instance.get("disk_gb") or 0)
    was_running = domain.isActive()
    obstacle = _resize_live(context, domain, instance["vcpus"], instance["memory_mb"]) if was_running else None
    if obstacle and not order.get("may_restart"):
        raise QuorateError(f"{order['name']} needs a restart, as {obstacle}; allow that with quorate_confirm")
    if domain.hasManagedSaveImage():
        raise QuorateError(f"{order['name']} has a saved memory image, which fixes its size; start it first")
    if obstacle or not was_running:
        old, new = stored(domain, secrets=True), stored(domain, secrets=True)
        set_sizes(new, instance, spec.check(instance, order["name"], creating=False))
        power.stop(context, domain)
        redefine(context, old, new, was_running)
        if obstacle:
            context.forced[order["uuid"]].append(f"{order['name']} was booted anew, as {obstacle}.")
    if growth:
        _grow(context, domain, *growth)
    power.mark(context, domain, order)


def redefine(context: HostContext, old: Definition, new: Definition, start: bool) -> None:
    """If the stopped guest does not start as `new`, it goes back to `old`."""
    try:
        domain = context.define(new)
        if start:
            domain.create()
    except libvirt.libvirtError:
        domain = context.define(old)
        if start:
            power.start(context, domain)
            context.forced[old.uuid].append(f"{old.name} was booted anew with its old definition on {context.name}.")
        raise


def _growth(context: HostContext, domain: Domain, disk_gb: int) -> tuple[Disk, int] | None:
    definition = current(domain)
    disks = counted_disks(definition, context.pools.disks(definition))
    sizes = [capacity_of(context, domain, disk) for disk in disks]
    has = -(-sum(sizes) // GIB)
    if disk_gb in (0, has):
        return None
    if disk_gb < has:
        raise QuorateError(f"{definition.name} has {has} GiB, and a disk never shrinks")
    if obstacle := why_no_growth(context, disks[0] if disks else None, sum(sizes[:1])):
        raise QuorateError(f"the root disk of {definition.name} cannot grow: {obstacle}")
    return disks[0], disk_gb * GIB - sum(sizes[1:])


def _grow(context: HostContext, domain: Domain, disk: Disk, capacity: int) -> None:
    in_use = bool(domain.isActive())
    present(context.storage.store_of_disk(disk)).grow(present(disk.name), disk.format, capacity, in_use)
    if in_use:
        domain.blockResize(disk.target, capacity, libvirt.VIR_DOMAIN_BLOCK_RESIZE_BYTES)


def _resize_live(context: HostContext, domain: Domain, vcpus: int, memory_mb: int) -> str | None:
    """What stands in the way, if anything; then the guest is as it was."""
    running = current(domain)
    had_mb = assigned_memory_mb(running)
    if vcpus > running.max_vcpus:
        return f"it can have at most {running.max_vcpus} vCPUs while it runs (spec.max_vcpus)"
    if memory_mb > running.max_memory_mb:
        return f"it can have at most {running.max_memory_mb} MiB while it runs (spec.max_memory_mb)"
    if memory_mb != had_mb and not running.has_balloon:
        return "it has no memory balloon"
    if memory_mb != had_mb and not _move_balloon(context, domain, memory_mb, had_mb):
        domain.setMemory(had_mb * 1024)
        return "it does not give memory back"
    try:
        if vcpus != running.vcpus:
            domain.setVcpusFlags(vcpus, libvirt.VIR_DOMAIN_AFFECT_LIVE)
    except libvirt.libvirtError as error:
        if memory_mb != had_mb:
            domain.setMemory(had_mb * 1024)
        return f"its vCPUs cannot change while it runs ({error})"
    if domain.isPersistent():
        definition = stored(domain, secrets=True)
        definition.set_sizes(vcpus, running.max_vcpus, memory_mb, running.max_memory_mb)
        context.define(definition)
    power.update_metadata(domain, {"balloon_mb": memory_mb if memory_mb < running.max_memory_mb else None})
    return None


def _move_balloon(context: HostContext, domain: Domain, memory_mb: int, had_mb: int) -> bool:
    """Memory counts as free for others only once the guest has really let go of it."""
    domain.setMemory(memory_mb * 1024)
    least, end = None, time.monotonic() + context.timeout
    while memory_mb < had_mb and (held := domain.memoryStats()["actual"]) > memory_mb * 1024:
        if least is None or held < least:
            least, deadline = held, min(end, time.monotonic() + _BALLOON_SECONDS)
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
