"""Changes a guest's vCPUs, memory and devices, live where it can."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError
from ...host.protocol import Details, Order
from . import power, spec
from .connection import Domain, libvirt
from .context import HostContext, current, stored
from .definition import Definition
from .device_changes import DeviceChanges
from .observation import assigned_memory_mb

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


def resize(context: HostContext, order: Order) -> Details:
    domain = context.get(order)
    if domain.hasManagedSaveImage():
        raise QuorateError(f"{order['name']} has a saved memory image, which fixes its size; start it first")
    devices = DeviceChanges(context, domain, order)
    try:
        _change(context, domain, order, devices)
    finally:
        kept = devices.tidy()
    devices.grow()
    power.mark(context, domain, order)
    return {"kept_disks": kept}


def _change(context: HostContext, domain: Domain, order: Order, devices: DeviceChanges) -> None:
    instance, was_running, obstacle = order["instance"], domain.isActive(), None
    if was_running:
        obstacle = _resize_live(context, domain, instance["vcpus"], instance["memory_mb"]) or devices.change_live()
    if obstacle and not order.get("may_restart"):
        raise QuorateError(f"{order['name']} needs a restart, as {obstacle}; allow that with quorate_confirm")
    if obstacle or not was_running:
        old, new = stored(domain, secrets=True), stored(domain, secrets=True)
        set_sizes(new, instance, spec.check(instance, order["name"], creating=False))
        devices.change_in(new)
        power.stop(context, domain)
        redefine(context, old, new, was_running)
        if obstacle:
            context.forced[order["uuid"]].append(f"{order['name']} was booted anew, as {obstacle}.")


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


def _resize_live(context: HostContext, domain: Domain, vcpus: int, memory_mb: int) -> str | None:
    """What stands in the way, if anything; then the guest is as it was."""
    running = current(domain)
    had_mb = assigned_memory_mb(running)
    if (vcpus, memory_mb) == (running.vcpus, had_mb):
        return None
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
