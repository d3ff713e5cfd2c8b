"""Ends a move of disks, from wherever it has got to. Of each disk and its copy, the one that the guest lacks goes."""

from __future__ import annotations

import os

from ...errors import QuorateError
from ...files import boot_id
from ...host.protocol import Order
from . import power, template
from .connection import Domain, libvirt
from .context import HostContext, current, stored
from .definition import Definition, attribute
from .disk_builder import end_unreadable_chain
from .formats import DiskCopy, DiskMoveRecord
from .storage.host import real_name
from .storage.images import is_device
from .storage.rbd import PREFIX


def end(context: HostContext, order: Order) -> list[str]:
    """Forwards once the switch has begun, and otherwise backwards. Returns why a disk did not switch."""
    record, domain = context.disk_moves.read(order["uuid"]), context.find(order["uuid"])
    if not record:
        return []
    errors = _end_mirrors(context, domain, record) if domain and domain.isActive() else []
    switched = _in_use(context, stored(domain), record["copies"]) if domain else []
    if switched:
        _rename_in_metadata(domain, switched)
    used = context.files_in_use()
    for copy in record["copies"]:
        name = copy["old" if copy in switched else "new"]
        if reason := _remove(
            context, record, name, used, is_defined=bool(domain), spared=copy in switched and copy["spared"]
        ):
            context.forced[order["uuid"]].append(
                f"{order['name']} does not use {name}, which stays on {context.name}, as {reason}."
            )
    context.storage.refresh(name for copy in record["copies"] for name in (copy["old"], copy["new"]))
    context.disk_moves.remove(order["uuid"])
    return errors


def mirrors(domain: Domain, copies: list[DiskCopy]) -> dict[str, bool]:
    """By target, whether each mirror to one of these copies has caught up. Another program's are left out."""
    disks = {attribute(disk, "target", "dev"): disk for disk in current(domain).devices("disk[mirror]")}
    return {
        copy["target"]: attribute(disks[copy["target"]], "mirror", "ready") == "yes"
        for copy in copies
        if copy["target"] in disks
        for source in disks[copy["target"]].findall("mirror/source")
        if copy["new"].removeprefix(PREFIX) in source.attrib.values()
    }


def _end_mirrors(context: HostContext, domain: Domain, record: DiskMoveRecord) -> list[str]:
    copies, errors = record["copies"], list[str]()
    pauses = record["paused"] and record["boot"] == boot_id()
    found = mirrors(domain, copies)
    if pauses and found:
        domain.suspend()
    for target, is_ready in found.items():
        try:
            if record["switching"] and is_ready and not errors:
                domain.blockJobAbort(target, libvirt.VIR_DOMAIN_BLOCK_JOB_ABORT_PIVOT)
        except libvirt.libvirtError as error:
            errors.append(f"its disk {target} did not switch to its copy: {error}")
        if target in mirrors(domain, copies):
            domain.blockJobAbort(target)
    switched = _in_use(context, current(domain), copies)
    if switched and domain.isPersistent():
        point_at_copies(context, domain, switched)
    if pauses and domain.state() == [libvirt.VIR_DOMAIN_PAUSED, libvirt.VIR_DOMAIN_PAUSED_USER]:
        domain.resume()
    left = [copy["target"] for copy in copies if copy not in switched]
    return errors or [f"its disk {target} lost its mirror" for target in left if record["switching"]]


def _in_use(context: HostContext, definition: Definition, copies: list[DiskCopy]) -> list[DiskCopy]:
    files = context.files_of(definition)
    return [copy for copy in copies if real_name(copy["new"]) in files]


def point_at_copies(context: HostContext, domain: Domain, copies: list[DiskCopy]) -> None:
    """libvirt does so itself after a pivot, but not for a disk that is named by its pool and volume."""
    definition = stored(domain, secrets=True)
    disks = {disk.name: disk for disk in context.pools.disks(definition)}
    for copy in copies:
        if disk := disks.get(copy["old"]) or disks.get(copy["new"]):
            template.point_disk(disk.element, context.storage.store_of(copy["new"]), copy["new"], copy["format"])
            end_unreadable_chain(disk.element, copy["new"])
    context.define(definition)


def _rename_in_metadata(domain: Domain, switched: list[DiskCopy]) -> None:
    """The copy of a disk that this collection did not make counts as the user's too."""
    metadata, new = stored(domain).metadata, {copy["old"]: copy["new"] for copy in switched}
    former = dict(metadata.get("former") or {})
    for old, name in new.items():
        former.setdefault(name, former.pop(old, [old]))  # the first name is the one that a spec may hold
    seed, made = metadata.get("seed"), [new.get(name, name) for name in metadata.get("made", ())]
    power.update_metadata(domain, {"made": made, "seed": seed and new.get(seed, seed), "former": former})


def _remove(
    context: HostContext, record: DiskMoveRecord, name: str, used: set[str], is_defined: bool, spared: bool
) -> str | None:
    """Returns why it stays."""
    if not context.storage.exists(name):
        return None
    store = context.storage.store_of(name)
    if real_name(name) in used or spared:
        return "another guest may use it"
    if record["switching"] and not is_defined:
        return "it may be the newer copy"
    if record["switching"] and record["boot"] != boot_id() and context.pools.sharing(name):
        return "this host has rebooted, and a guest on another may use it by now"
    if os.path.islink(name) and not is_device(name):
        return f"it is a link to {real_name(name)}"
    if not store or store.why_no_new_disks():
        context.storage.deactivate_paths([name])
        return "it can be removed only on its storage"
    try:
        store.remove(name)
    except (QuorateError, OSError, libvirt.libvirtError) as error:
        return f"it could not be removed ({error})"
    return None
