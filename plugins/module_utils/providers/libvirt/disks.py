"""A guest's disks as a whole: their sizes, and what their storage cannot do for them."""

from __future__ import annotations

from contextlib import suppress

from ...errors import QuorateError
from .connection import Domain, libvirt
from .context import HostContext
from .definition import Definition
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


def counted_disks(definition: Definition, disks: list[Disk]) -> list[Disk]:
    """Those that `disk_gb` stands for, the root disk first: the ones made for it, else its local ones, else all."""
    writable = [disk for disk in disks if disk.writable]
    metadata = definition.metadata
    names, targets = metadata.get("made", []), metadata.get("counted", [])
    made = [disk for disk in writable if disk.name in names or disk.target in targets]
    whole = made and made[0] is writable[0]
    return made if whole else [disk for disk in writable if not disk.shared] or writable


def why_no_growth(context: HostContext, root: Disk | None, capacity: int) -> str | None:
    if not root:
        return "it has no disk"
    if root.shared and root.shared.kind == "rbd" and (fault := context.storage.fault(root.shared)):
        return f"its host does not have pool {root.shared.name}: {fault}"
    store = context.storage.store_of_disk(root)
    if not store or (not root.path and root.format != "raw"):
        return f"its disk {root.target} is no file, logical volume or raw image in a Ceph pool; grow it on its storage"
    if not capacity:
        return f"the size of its disk {root.name} cannot be read"
    return store.why_no_growth()


def why_no_rebuild(context: HostContext, domain: Domain, disks: list[Disk]) -> str | None:
    root = next((disk for disk in disks if disk.writable), None)
    if not root:
        return "it has no root disk"
    if domain.snapshotNum():
        return "it has snapshots of its root disk; delete them with virsh snapshot-delete"
    try:
        return context.storage.store_for_new_disks(root.shared.name if root.shared else "local").why_no_copies()
    except QuorateError as error:
        return str(error)
