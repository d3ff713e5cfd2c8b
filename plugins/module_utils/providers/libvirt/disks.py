"""A guest's disks as a whole: their sizes, and what their storage cannot do for them."""

from __future__ import annotations

from contextlib import suppress

from ...errors import QuorateError
from .connection import Domain, libvirt
from .context import HostContext
from .definition import Definition, attribute
from .formats import GuestMetadata
from .storage import images
from .storage.pools import Disk


def capacity_of(context: HostContext, domain: Domain, disk: Disk) -> int:
    """0 if nothing tells."""
    with suppress(OSError):
        if disk.path and disk.format in ("raw", "qcow2"):
            return images.measure(disk.path, disk.format).capacity
    # libvirt cannot size a stopped guest's Ceph image or inactive volume.
    with suppress(OSError, QuorateError, libvirt.libvirtError):
        if (
            disk.name
            and disk.format == "raw"
            and not domain.isActive()
            and (store := context.storage.store_of_disk(disk))
        ):
            return store.capacity(disk.name, disk.format)
    with suppress(libvirt.libvirtError):
        if disk.shared and not disk.path:
            return context.storage.ask_qemu(disk.shared, lambda: domain.blockInfo(disk.target)[0])
        return domain.blockInfo(disk.target)[0]
    return 0


def writable_disks(definition: Definition, disks: list[Disk]) -> list[Disk]:
    """The root disk first: the one on record, or the one that was made as that, or the one that it boots from."""
    writable, metadata = [disk for disk in disks if disk.writable], definition.metadata
    recorded = [disk for disk in writable if disk.target == metadata.get("root")]
    if not writable or (not recorded and writable[0].name in metadata.get("made", ())):
        return writable
    root = min(recorded or writable, key=lambda disk: float(attribute(disk.element, "boot", "order") or "inf"))
    return [root, *(disk for disk in writable if disk is not root)]


def counted_disks(definition: Definition, disks: list[Disk]) -> list[Disk]:
    """Those that `disk_gb` stands for: the ones made for it, else its local ones, else all."""
    writable = writable_disks(definition, disks)
    metadata = definition.metadata
    names, targets = metadata.get("made", []), metadata.get("counted", [])
    made = [disk for disk in writable if disk.name in names or disk.target in targets]
    whole = made and (made[0] is writable[0] or "root" in metadata)
    return made if whole else [disk for disk in writable if not disk.shared] or writable


def as_they_count(definition: Definition, disks: list[Disk]) -> GuestMetadata:
    """To record before its disks change, so that its root disk and its size do not change with them."""
    root = "".join(disk.target for disk in writable_disks(definition, disks)[:1])
    return {"root": root, "counted": [disk.target for disk in counted_disks(definition, disks)]}


def _why_out_of_reach(context: HostContext, disk: Disk) -> str | None:
    if disk.shared and disk.shared.kind == "rbd" and (fault := context.storage.fault(disk.shared)):
        return f"its host does not have pool {disk.shared.name}: {fault}"
    return None


def why_no_growth(context: HostContext, disk: Disk, capacity: int) -> str | None:
    if reason := _why_out_of_reach(context, disk):
        return reason
    store = context.storage.store_of_disk(disk)
    if not store or (not disk.path and disk.format != "raw"):
        return f"its disk {disk.target} is no file, logical volume or raw image in a Ceph pool; grow it on its storage"
    if not capacity:
        return f"the size of its disk {disk.name} cannot be read"
    return store.why_no_growth()


def why_no_copy(context: HostContext, disk: Disk, capacity: int, in_use: bool) -> str | None:
    """Why it cannot move to another pool."""
    if reason := _why_out_of_reach(context, disk):
        return reason
    store = context.storage.store_of_disk(disk)
    if not (disk.path or store) or disk.element.get("device", "disk") != "disk":
        return f"its drive {disk.target} is no plain disk in a file, on a block device or in a Ceph pool"
    if disk.element.find(".//encryption") is not None or disk.element.find("transient") is not None:
        return f"its disk {disk.target} is encrypted or transient, and a copy would not be"
    if not capacity:
        return f"the size of its disk {disk.name} cannot be read"
    return store.why_no_copies() if store and not in_use else None


def removable(definition: Definition, disks: list[Disk]) -> list[str]:
    """The disks that were made for it and are still its alone. A guest on another host may use a shareable one."""
    spared = {disk.name for disk in disks[1:] if disk.shared and disk.is_shareable}
    attached = {disk.name for disk in disks}
    return [name for name in definition.metadata.get("made", ()) if name in attached - spared]


def why_no_rebuild(context: HostContext, domain: Domain, definition: Definition, disks: list[Disk]) -> str | None:
    root = next(iter(writable_disks(definition, disks)), None)
    if not root:
        return "it has no root disk"
    if domain.snapshotNum():
        return "it has snapshots of its root disk; delete them with virsh snapshot-delete"
    try:
        return context.storage.store_for_new_disks(root.shared.name if root.shared else "local").why_no_copies()
    except QuorateError as error:
        return str(error)
