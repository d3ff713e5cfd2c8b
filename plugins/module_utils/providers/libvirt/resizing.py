"""Changes a guest's vCPUs, memory and root disk, live where it can."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError, present
from ...values import GIB
from ..base import Order
from . import power, spec
from .connection import Domain, libvirt
from .context import Site, current, stored
from .definition import Definition
from .disks import capacity_of, counted_disks, why_no_growth
from .observation import assigned_memory_mb
from .storage.pools import Disk

_BALLOON_PATIENCE = 10  # seconds without any memory given back


def set_sizes(definition: Definition, instance: Mapping[str, Any], limits: Mapping[str, Any]) -> None:
    """Room to grow is what the spec asks for, or else what the guest had."""
    vcpus, memory_mb = instance["vcpus"], instance["memory_mb"]
    spare_vcpus = definition.max_vcpus if definition.vcpus < definition.max_vcpus else 0
    spare_memory = definition.max_memory_mb if "balloon_mb" in definition.note else 0
    max_vcpus = max(vcpus, limits.get("max_vcpus", spare_vcpus))
    max_memory_mb = max(memory_mb, limits.get("max_memory_mb", spare_memory) if definition.has_balloon else 0)
    definition.set_sizes(vcpus, max_vcpus, memory_mb, max_memory_mb)
    definition.annotate(balloon_mb=memory_mb if memory_mb < max_memory_mb else None)


def resize(site: Site, order: Order) -> None:
    domain, instance = site.get(order), order["instance"]
    growth = _growth(site, domain, instance.get("disk_gb") or 0)
    was_running = domain.isActive()
    obstacle = _resize_live(site, domain, instance["vcpus"], instance["memory_mb"]) if was_running else None
    if obstacle and not order.get("may_restart"):
        raise QuorateError(f"{order['name']} needs a restart, as {obstacle}; allow that with quorate_confirm")
    if domain.hasManagedSaveImage():
        raise QuorateError(f"{order['name']} has a saved memory image, which fixes its size; start it first")
    if obstacle or not was_running:
        old, new = stored(domain, secrets=True), stored(domain, secrets=True)
        set_sizes(new, instance, spec.check(instance, order["name"], creating=False))
        power.stop(site, domain)
        redefine(site, old, new, was_running)
    if growth:
        _grow(site, domain, *growth)
    power.mark(site, domain, order)


def redefine(site: Site, old: Definition, new: Definition, start: bool) -> None:
    """If the stopped guest does not start as `new`, it goes back to `old`."""
    try:
        domain = site.define(new)
        if start:
            domain.create()
    except libvirt.libvirtError:
        domain = site.define(old)
        if start:
            power.start(site, domain)
        raise


def _growth(site: Site, domain: Domain, disk_gb: int) -> tuple[Disk, int] | None:
    definition = current(domain)
    disks = counted_disks(definition, site.pools.disks(definition))
    sizes = [capacity_of(site, domain, disk) for disk in disks]
    has = -(-sum(sizes) // GIB)
    if disk_gb in (0, has):
        return None
    if disk_gb < has:
        raise QuorateError(f"{definition.name} has {has} GiB, and a disk never shrinks")
    if obstacle := why_no_growth(site, disks[0] if disks else None, sum(sizes[:1])):
        raise QuorateError(f"the root disk of {definition.name} cannot grow: {obstacle}")
    return disks[0], disk_gb * GIB - sum(sizes[1:])


def _grow(site: Site, domain: Domain, disk: Disk, capacity: int) -> None:
    in_use = bool(domain.isActive())
    present(site.storage.store_of_disk(disk)).grow(present(disk.name), disk.format, capacity, in_use)
    if in_use:
        domain.blockResize(disk.target, capacity, libvirt.VIR_DOMAIN_BLOCK_RESIZE_BYTES)


def _resize_live(site: Site, domain: Domain, vcpus: int, memory_mb: int) -> str | None:
    """What stands in the way, if anything; then the guest is as it was."""
    running = current(domain)
    had_mb = assigned_memory_mb(running)
    if vcpus > running.max_vcpus:
        return f"it can have at most {running.max_vcpus} vCPUs while it runs (spec.max_vcpus)"
    if memory_mb > running.max_memory_mb:
        return f"it can have at most {running.max_memory_mb} MiB while it runs (spec.max_memory_mb)"
    if memory_mb != had_mb and not running.has_balloon:
        return "it has no memory balloon"
    if memory_mb != had_mb and not _move_balloon(site, domain, memory_mb, had_mb):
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
        site.define(definition)
    power.annotate(domain, balloon_mb=memory_mb if memory_mb < running.max_memory_mb else None)
    return None


def _move_balloon(site: Site, domain: Domain, memory_mb: int, had_mb: int) -> bool:
    """Memory counts as free for others only once the guest has really let go of it."""
    domain.setMemory(memory_mb * 1024)
    least, end = None, time.monotonic() + site.timeout
    while memory_mb < had_mb and (held := domain.memoryStats()["actual"]) > memory_mb * 1024:
        if least is None or held < least:
            least, deadline = held, min(end, time.monotonic() + _BALLOON_PATIENCE)
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
