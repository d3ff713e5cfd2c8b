"""The target's part in a move. It defines a guest only once the disks are whole here, and overwrites no disk."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from typing import Any

from ...errors import QuorateError
from ...values import GIB
from ..base import Order
from . import dock, images, lifecycle, lvm, power
from .connection import unless_gone
from .definition import NVRAM_FOLDER, Definition
from .observation import is_incoming
from .site import Site


def receive(site: Site, order: Order) -> None:
    uuid, cargo = order["uuid"], order.get("cargo") or []
    discard(site, {"uuid": uuid})
    if site.find(uuid):
        raise QuorateError(f"{site.name} holds a stale copy of {order['name']}; run quorate.cluster.restore for it")
    site.check_name_is_free(Definition(order["definition"]).name if order.get("definition") else order["name"], uuid)
    disks = [item for item in cargo if "format" in item]
    _check_paths_are_free(site, order["name"], cargo)
    _check_space(site, [disk for disk in disks if not disk["volume"]])
    site.remember("arrivals", uuid, cargo=cargo)
    paths = {item["path"] for item in cargo}
    replaced = set(filter(os.path.exists, paths))
    flags = {dock.flag_beside(path, uuid) for path in replaced}
    site.scrap(uuid, (paths - replaced) | flags)
    try:
        for flag in flags:
            images.touch(flag)
        for disk in disks:
            if disk["volume"]:
                lvm.create(lvm.Volume(*disk["volume"]), disk["space"])
            else:
                images.touch(disk["path"])
            images.format_blank(disk["path"], disk["format"], disk["capacity"], site.timeout)
        site.refresh_pools(disk["path"] for disk in disks)
        dock.Dock(site, uuid).open(disk["path"] for disk in disks)
    except Exception:
        discard(site, order)
        raise


def _check_paths_are_free(site: Site, name: str, cargo: list[dict[str, Any]]) -> None:
    used = site.files_in_use() if cargo else set()
    volumes = lvm.volumes() if any(item.get("volume") for item in cargo) else {}
    for item in cargo:
        path = item["path"]
        # libvirt leaves these behind wherever a guest has been, and the guest brings newer ones.
        replaceable = item["kind"] == "tpm" or (item["kind"] == "nvram" and os.path.dirname(path) == NVRAM_FOLDER)
        if os.path.realpath(path) in used or path in volumes or (os.path.lexists(path) and not replaceable):
            raise QuorateError(
                f"{site.name} has {path} already, and the move of {name} would overwrite it; if both hosts see the"
                " same file there, name its folder in quorate_libvirt.pools, else move it away"
            )
        if site.pools.sharing(path):
            raise QuorateError(f"{path} is shared on {site.name} but local at the source; mend quorate_libvirt.pools")


def _check_space(site: Site, files: list[dict[str, Any]]) -> None:
    needed: Counter[str] = Counter()
    for file in files:
        needed[os.path.dirname(file["path"])] += file["space"]
    for folder, size in needed.items():
        if not os.path.isdir(folder):
            raise QuorateError(f"{site.name} has no folder {folder} for the guest's disks; make it")
        if shutil.disk_usage(folder).free < size:
            raise QuorateError(f"{folder} on {site.name} lacks room for {size / GIB:.1f} GiB; free some")


def arrive(site: Site, order: Order) -> None:
    uuid = order["uuid"]
    domain, manifest = site.find(uuid), dock.Dock(site, uuid).manifest()
    cargo = (site.record("arrivals", uuid) or {}).get("cargo", order.get("cargo"))
    if domain and is_incoming(domain):
        raise QuorateError(f"{order['name']} is still on its way to {site.name}")
    if domain:
        for item in cargo or ():
            if os.path.isfile(item["path"]):
                images.flush(item["path"])
        power.take_up(site, domain, order)
    elif manifest:
        _verify(site, manifest["disks"])
        dock.unpack(manifest["files"])
        power.establish(site, Definition(manifest["definition"]), order)
    elif cargo:
        raise QuorateError(f"the disks of {order['name']} have not reached {site.name}, so it stays where it was")
    else:
        lifecycle.restart(site, order)
    _clear(site, uuid)


def _verify(site: Site, disks: dict[str, dict[str, Any]]) -> None:
    for path, sent in disks.items():
        if os.path.isfile(path) and os.path.getsize(path) > sent["length"]:
            os.truncate(path, sent["length"])
        images.flush(path)
        whole = images.measure(path, "raw").length >= sent["length"]
        if not whole or dock.digest_of(path, sent["length"]) != sent["digest"]:
            raise QuorateError(f"the copy of {path} on {site.name} differs from its source, so it is not used")


def discard(site: Site, order: Order) -> None:
    uuid = order["uuid"]
    domain = site.find(uuid)
    with unless_gone():
        if domain and is_incoming(domain):
            power.switch_off(domain)
    _clear(site, uuid)


def _clear(site: Site, uuid: str) -> None:
    dock.Dock(site, uuid).close()
    site.sweep(uuid)
    site.forget("arrivals", uuid)
