"""The target's part in a move. It defines a guest only once the disks are whole here, and overwrites no disk."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from typing import Any

from ...errors import QuorateError
from ...values import GIB
from ..base import Details, Order
from . import offers, power, restart, state_files, transfer
from .connection import unless_gone
from .context import Site
from .definition import NVRAM_FOLDER, TPM_FOLDER, Definition
from .mobility import space_needed
from .observation import is_incoming
from .storage import access, images, lvm
from .storage.files import Folder


def receive(site: Site, order: Order) -> None:
    uuid, cargo, live = order["uuid"], order.get("cargo") or [], bool(order.get("live"))
    definition = Definition(order["definition"]) if order.get("definition") else None
    discard(site, {"uuid": uuid})
    if site.find(uuid):
        raise QuorateError(f"{site.name} holds a stale copy of {order['name']}; run quorate.cluster.restore for it")
    site.check_name_is_free(definition.name if definition else order["name"], uuid)
    if definition and order.get("start"):
        offers.check_room(site, definition)
    _check_paths_are_free(site, order["name"], cargo)
    _check_space(site, cargo, live)
    disks = site.pools.disks(definition) if definition and live else []
    volumes = [volume.path for volume in site.storage.shared_volumes(disks)]
    site.remember("arrivals", uuid, cargo=cargo, live=live, volumes=volumes)
    try:
        site.storage.activate(disks)
        if cargo:
            _make_room(site, uuid, cargo)
    except Exception:
        discard(site, order)
        raise


def _make_room(site: Site, uuid: str, cargo: list[dict[str, Any]]) -> None:
    disks, paths = [item for item in cargo if "format" in item], {item["path"] for item in cargo}
    replaced = set(filter(os.path.exists, paths))
    flags = {transfer.flag_beside(path, uuid) for path in replaced}
    site.scrap(uuid, (paths - replaced) | flags)
    for flag in flags:
        access.create(flag)
    for disk in disks:
        path, kind = disk["path"], disk["format"]
        if not disk["volume"]:
            Folder(os.path.dirname(path), False, site.timeout).create(path, kind, disk["capacity"])
            continue
        volume = lvm.Volume(*disk["volume"])
        lvm.VolumeGroup(volume.group, False, site.timeout).create(volume.path, "raw", disk["space"])
        if kind != "raw":
            images.format_blank(path, kind, disk["capacity"], site.timeout)
    site.storage.refresh(disk["path"] for disk in disks)
    transfer.Dock(site, uuid).open(disk["path"] for disk in disks)


def _check_paths_are_free(site: Site, name: str, cargo: list[dict[str, Any]]) -> None:
    used = site.files_in_use() if cargo else set()
    volumes = lvm.volumes() if any(item.get("volume") for item in cargo) else {}
    for item in cargo:
        path = item["path"]
        # libvirt leaves these behind wherever a guest has been, and the guest brings newer ones.
        replaceable = os.path.dirname(path) == {"tpm": TPM_FOLDER, "nvram": NVRAM_FOLDER}.get(item["kind"])
        if os.path.realpath(path) in used or path in volumes or (os.path.lexists(path) and not replaceable):
            raise QuorateError(
                f"{site.name} has {path} already, and the move of {name} would overwrite it; if both hosts see the"
                " same file there, name its folder in quorate_libvirt.pools, else move it away"
            )
        if site.pools.sharing(path):
            raise QuorateError(f"{path} is shared on {site.name} but local at the source; mend quorate_libvirt.pools")


def _check_space(site: Site, cargo: list[dict[str, Any]], live: bool) -> None:
    """LVM checks a volume group by itself. Files fill up only as they are copied, so other arrivals count too."""
    needed, promised = space_needed([item for item in cargo if not item.get("volume")], live), _promised(site)
    for folder, size in needed.items():
        if not os.path.isdir(folder):
            raise QuorateError(f"{site.name} has no folder {folder} for the guest's disks; make it")
        if shutil.disk_usage(folder).free < size + promised[folder]:
            raise QuorateError(f"{folder} on {site.name} lacks room for {size / GIB:.1f} GiB; free some")


def _promised(site: Site) -> Counter[str]:
    """By folder, the bytes that guests on their way here have yet to take."""
    promised: Counter[str] = Counter()
    for arrival in site.all_records("arrivals"):
        for item in (item for item in arrival["cargo"] if os.path.isfile(item["path"])):
            for folder, size in space_needed([item], arrival.get("live", False)).items():
                promised[folder] += max(0, size - os.stat(item["path"]).st_blocks * 512)
    return promised


def arrive(site: Site, order: Order) -> Details:
    uuid = order["uuid"]
    domain, manifest = site.find(uuid), transfer.Dock(site, uuid).manifest()
    cargo = (site.record("arrivals", uuid) or {}).get("cargo", order.get("cargo"))
    if domain and is_incoming(domain):
        raise QuorateError(f"{order['name']} is still on its way to {site.name}")
    if domain:
        for item in cargo or ():
            if os.path.isfile(item["path"]):
                images.flush(item["path"])
        notes = power.take_up(site, domain, order)
    elif manifest:
        _verify(site, manifest["disks"])
        state_files.unpack(manifest["files"], manifest.get("owners", {}))
        notes = power.establish(site, Definition(manifest["definition"]), order)
    elif cargo:
        raise QuorateError(f"the disks of {order['name']} have not reached {site.name}, so it stays where it was")
    else:
        notes = restart.restart(site, order)["notes"]
    _clear(site, uuid)
    return {"notes": notes}


def _verify(site: Site, disks: dict[str, dict[str, Any]]) -> None:
    for path, sent in disks.items():
        if os.path.isfile(path) and os.path.getsize(path) > sent["length"]:
            os.truncate(path, sent["length"])
        images.flush(path)
        whole = images.measure(path, "raw").length >= sent["length"]
        if not whole or transfer.digest_of(path, sent["length"]) != sent["digest"]:
            raise QuorateError(f"the copy of {path} on {site.name} differs from its source, so it is not used")


def discard(site: Site, order: Order) -> None:
    uuid = order["uuid"]
    domain = site.find(uuid)
    with unless_gone():
        if domain and is_incoming(domain):
            power.switch_off(domain)
    if not site.find(uuid):
        site.storage.deactivate_paths((site.record("arrivals", uuid) or {}).get("volumes", ()))
    _clear(site, uuid)


def _clear(site: Site, uuid: str) -> None:
    transfer.Dock(site, uuid).close()
    site.sweep(uuid)
    site.forget("arrivals", uuid)
