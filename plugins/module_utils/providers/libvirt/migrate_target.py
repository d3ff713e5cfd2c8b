"""The target's part in a move. It defines a guest only once the disks are whole here, and overwrites no disk."""

from __future__ import annotations

import os
import shutil
from collections import Counter

from ...errors import QuorateError
from ...host.protocol import Details, FileToCopy, Order
from ...values import GIB
from . import offers, power, restart, state_files, transfer
from .connection import unless_gone
from .context import HostContext
from .definition import NVRAM_FOLDER, TPM_FOLDER, Definition
from .formats import SentDisk
from .mobility import space_needed
from .observation import is_incoming
from .storage import access, images, lvm
from .storage.files import Folder


def receive(context: HostContext, order: Order) -> None:
    uuid, disks_to_copy, live = order["uuid"], order.get("cargo") or [], bool(order.get("live"))
    definition = Definition(text) if (text := order.get("definition")) else None
    discard(context, uuid)
    if context.find(uuid):
        raise QuorateError(f"{context.name} holds a stale copy of {order['name']}; run quorate.cluster.restore for it")
    context.check_name_is_free(definition.name if definition else order["name"], uuid)
    if definition and order.get("start"):
        offers.check_room(context, definition)
    _check_paths_are_free(context, order["name"], disks_to_copy)
    _check_space(context, disks_to_copy, live)
    disks = context.pools.disks(definition) if definition and live else []
    volumes = [volume.path for volume in context.storage.shared_volumes(disks)]
    context.incoming.write(uuid, {"cargo": disks_to_copy, "live": live, "volumes": volumes})
    try:
        context.storage.activate(disks)
        if disks_to_copy:
            _make_room(context, uuid, disks_to_copy)
    except Exception:
        discard(context, uuid)
        raise


def _make_room(context: HostContext, uuid: str, disks_to_copy: list[FileToCopy]) -> None:
    disks, paths = [item for item in disks_to_copy if "format" in item], {item["path"] for item in disks_to_copy}
    replaced = set(filter(os.path.exists, paths))
    markers = {transfer.marker_beside(path, uuid) for path in replaced}
    context.list_for_removal(uuid, (paths - replaced) | markers)
    for marker in markers:
        access.create(marker)
    for disk in disks:
        path, kind = disk["path"], disk["format"]
        if not disk["volume"]:
            Folder(os.path.dirname(path), False, context.timeout).create(path, kind, disk["capacity"])
            continue
        group, name = disk["volume"]
        lvm.VolumeGroup(group, False, context.timeout).create(lvm.Volume(group, name).path, "raw", disk["space"])
        if kind != "raw":
            images.format_blank(path, kind, disk["capacity"], context.timeout)
    context.storage.refresh(disk["path"] for disk in disks)
    transfer.Receiver(context, uuid).open(disk["path"] for disk in disks)


def _check_paths_are_free(context: HostContext, name: str, disks_to_copy: list[FileToCopy]) -> None:
    used = context.files_in_use() if disks_to_copy else set()
    volumes = lvm.volumes() if any(item.get("volume") for item in disks_to_copy) else {}
    for item in disks_to_copy:
        path = item["path"]
        # libvirt leaves these behind wherever a guest has been, and the guest brings newer ones.
        replaceable = os.path.dirname(path) == {"tpm": TPM_FOLDER, "nvram": NVRAM_FOLDER}.get(item["kind"])
        if os.path.realpath(path) in used or path in volumes or (os.path.lexists(path) and not replaceable):
            raise QuorateError(
                f"{context.name} has {path} already, and the move of {name} would overwrite it; if both hosts see the"
                " same file there, name its folder in quorate_libvirt.pools, else move it away"
            )
        if context.pools.sharing(path):
            raise QuorateError(f"{path} is shared on {context.name} but local at the source; fix quorate_libvirt.pools")


def _check_space(context: HostContext, disks_to_copy: list[FileToCopy], live: bool) -> None:
    """LVM checks a volume group by itself. Files fill up only as they are copied, so other moves count too."""
    needed, promised = (
        space_needed([item for item in disks_to_copy if not item.get("volume")], live),
        _promised(context),
    )
    for folder, size in needed.items():
        if not os.path.isdir(folder):
            raise QuorateError(f"{context.name} has no folder {folder} for the guest's disks; make it")
        if shutil.disk_usage(folder).free < size + promised[folder]:
            raise QuorateError(f"{folder} on {context.name} lacks room for {size / GIB:.1f} GiB; free some")


def _promised(context: HostContext) -> Counter[str]:
    """By folder, the bytes that guests on their way here have yet to take."""
    promised: Counter[str] = Counter()
    for move in context.incoming.read_all().values():
        for item in (item for item in move["cargo"] if os.path.isfile(item["path"])):
            for folder, size in space_needed([item], move.get("live", False)).items():
                promised[folder] += max(0, size - os.stat(item["path"]).st_blocks * 512)
    return promised


def arrive(context: HostContext, order: Order) -> Details:
    uuid = order["uuid"]
    domain, manifest = context.find(uuid), transfer.Receiver(context, uuid).manifest()
    move = context.incoming.read(uuid)
    disks_to_copy = move["cargo"] if move else order.get("cargo")
    if domain and is_incoming(domain):
        raise QuorateError(f"{order['name']} is still on its way to {context.name}")
    if domain:
        for item in disks_to_copy or ():
            if os.path.isfile(item["path"]):
                images.flush(item["path"])
        notes = power.set_up(context, domain, order)
    elif manifest:
        _verify(context, manifest["disks"])
        state_files.unpack(manifest["files"], manifest.get("owners", {}))
        notes = power.define_and_set_up(context, Definition(manifest["definition"]), order)
    elif disks_to_copy:
        raise QuorateError(f"the disks of {order['name']} have not reached {context.name}, so it stays where it was")
    else:
        notes = restart.restart(context, order)["notes"]
    _clear(context, uuid)
    return {"notes": notes}


def _verify(context: HostContext, disks: dict[str, SentDisk]) -> None:
    for path, sent in disks.items():
        if os.path.isfile(path) and os.path.getsize(path) > sent["length"]:
            os.truncate(path, sent["length"])
        images.flush(path)
        whole = images.measure(path, "raw").length >= sent["length"]
        if not whole or transfer.digest_of(path, sent["length"]) != sent["digest"]:
            raise QuorateError(f"the copy of {path} on {context.name} differs from its source, so it is not used")


def discard(context: HostContext, uuid: str) -> None:
    domain = context.find(uuid)
    with unless_gone():
        if domain and is_incoming(domain):
            power.switch_off(domain)
    if not context.find(uuid) and (move := context.incoming.read(uuid)):
        context.storage.deactivate_paths(move.get("volumes", ()))
    _clear(context, uuid)


def _clear(context: HostContext, uuid: str) -> None:
    transfer.Receiver(context, uuid).close()
    context.remove_listed(uuid)
    context.incoming.remove(uuid)
