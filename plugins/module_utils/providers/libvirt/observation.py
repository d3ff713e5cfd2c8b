"""Describes a host and its guests."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from typing import Any

from ...host import machine
from ...values import GIB
from . import disks, obstacles, offers, requirements, settings
from .connection import Domain, is_active, libvirt, unless_gone
from .context import Site, current, stored
from .definition import Definition
from .mobility import Mobility, shared_group_need, space_needed
from .storage import images, lvm
from .storage.images import is_device
from .storage.reports import pool_reports


def assigned_memory_mb(definition: Definition) -> int:
    """A balloon lowers it only where a job set the balloon."""
    return min(definition.max_memory_mb, definition.note.get("balloon_mb", definition.max_memory_mb))


def is_incoming(domain: Domain) -> bool:
    """It waits for the end of a migration, and has never run here."""
    state, reason = domain.state()
    waiting = (libvirt.VIR_DOMAIN_PAUSED_MIGRATION, libvirt.VIR_DOMAIN_PAUSED_STARTING_UP)
    return state == libvirt.VIR_DOMAIN_PAUSED and reason in waiting and not domain.isPersistent()


def is_leaving(domain: Domain) -> bool:
    try:
        return domain.jobStats().get(libvirt.VIR_DOMAIN_JOB_OPERATION) == libvirt.VIR_DOMAIN_JOB_OPERATION_MIGRATION_OUT
    except libvirt.libvirtError:
        return is_active(domain)  # too busy to say, so not known to be at rest


class Observer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._volumes = lvm.volumes()
        self._neighbours = machine.neighbours()
        self._flags = site.settings.get("migration_flags", ())
        self._local: dict[str, int] = {}  # the capacity of each local disk that a guest has, by real path
        self._counted: set[str] = set()  # those that are part of a guest's disk_gb
        self._writers: Counter[str] = Counter()
        self._shared_files: set[str] = set()

    def observe(self) -> dict[str, Any]:
        guests = []
        for domain in self._site.connection.listAllDomains():
            with unless_gone():
                guests.append(self._guest(domain))
        for guest in guests:
            for item in guest["cargo"]:
                if self._writers[os.path.realpath(item["path"])] > 1:
                    guest["immovable"] = f"another guest uses its local disk {item['path']} too"
        pools = pool_reports(self._site.storage, self._shared_files)
        host, free = self._host()
        host["storage"] = sorted(name for name, pool in pools.items() if not pool["fault"])
        host["offers"] += [offer for pool in pools.values() for offer in pool["offers"]]
        found = {"host": host, "left_disk_gb": -(-self._left_bytes() // GIB), "guests": guests}
        return {**found, "pools": pools, "addresses": machine.addresses(), "free": free}

    def _guest(self, domain: Domain) -> dict[str, Any]:
        site, active, definition = self._site, domain.isActive(), stored(domain)
        arch, running = site.capabilities.arch, current(domain) if active else definition
        now = Mobility(running, site.pools, self._volumes)
        later = Mobility(definition, site.pools, self._volumes) if active else now
        self._shared_files.update(now.shared_files)
        departure = site.record("departures", definition.uuid)
        moving = active and (is_incoming(domain) or (departure and is_leaving(domain)))
        snapshots, memory_mb = site.snapshots_of(domain), assigned_memory_mb(running)
        immovable = obstacles.held_back(site, domain, now, later, snapshots)
        return {
            "uuid": definition.uuid,
            "name": definition.name,
            "state": "in_transit" if moving else "running" if active else "stopped",
            "paused": obstacles.is_paused(domain),
            "defined": bool(domain.isPersistent()),
            "vcpus": running.vcpus,
            "memory_mb": memory_mb,
            **self._disks(domain, now),
            "arch": arch,
            "cpu_features": sorted(site.capabilities.features_used_by(running)) if active else [],
            "needs": sorted({*now.needs(arch), *later.needs(arch)}),
            "autostart": bool(domain.autostart() or (departure and departure["autostart"])),
            "addresses": _addresses(domain, running, self._neighbours),
            "immovable": immovable,
            "host_hardware": requirements.host_hardware(definition),
            **self._move(domain, now, [] if immovable else now.cargo()),
            "live_limits": {
                "vcpus": running.max_vcpus,
                "memory_mb": running.max_memory_mb if running.has_balloon else memory_mb,
            },
            "mark": definition.note.get("mark"),
            "snapshots": list(map(str, snapshots)),
            "saved_memory": bool(domain.hasManagedSaveImage()),
            "definition": site.kept_definition(domain, definition, snapshots),
        }

    def _move(self, domain: Domain, mobility: Mobility, cargo: list[dict[str, Any]]) -> dict[str, Any]:
        site, copies_disks = self._site, any(item["kind"] == "disk" for item in cargo)
        return {
            "cargo": cargo,
            "cold_only": mobility.cold_only(),
            "not_live": obstacles.why_no_live_move_now(site, domain, mobility, self._flags),
            "live_needs": settings.flag_needs(self._flags, copies_disks),
            "space": {"live": space_needed(cargo, live=True), "cold": space_needed(cargo, live=False)},
            "prepare": bool(site.storage.shared_volumes(mobility.disks) or offers.needs_room(mobility.definition)),
        }

    def _disks(self, domain: Domain, mobility: Mobility) -> dict[str, Any]:
        site = self._site
        sizes = {disk.target: disks.capacity_of(site, domain, disk) for disk in mobility.disks if disk.writable}
        counted = disks.counted_disks(mobility.definition, mobility.disks)
        for disk in mobility.local:
            if disk.path:
                real = os.path.realpath(disk.path)
                self._writers[real] += 1
                self._local[real] = sizes.get(disk.target, 0)
                if disk in counted and not disk.shared:
                    self._counted.add(real)
        root = counted[0] if counted else None
        return {
            "disk_gb": -(-sum(sizes[disk.target] for disk in counted) // GIB),
            "storage": mobility.storage,
            "no_growth": disks.why_no_growth(site, root, sizes[root.target] if root else 0),
            "no_rebuild": disks.why_no_rebuild(site, domain, mobility.disks),
        }

    def _folders(self) -> set[str]:
        """The local folders in which disks lie, or may."""
        pools = self._site.pools
        folders = {self._site.storage.local_folder, *map(os.path.dirname, self._local)}
        folders |= {pool.folder for pool in pools.known.values() if pool.folder and pool.active}
        return {one for one in folders if not is_device(one) and not pools.sharing(one)}

    def _left_bytes(self) -> int:
        """Local disks that count for no guest. A logical volume that is left over is missing from the total instead."""
        left = {path: size for path, size in self._local.items() if path not in self._counted}
        folder = self._site.storage.local_folder
        if folder in self._folders() and os.access(folder, os.R_OK):
            for path in {os.path.realpath(entry) for entry in os.scandir(folder) if entry.is_file()} - set(self._local):
                with suppress(OSError):
                    left[path] = 0 if path.endswith("-seed.iso") else images.measure(path, None).capacity
        return sum(left.values())

    def _host(self) -> tuple[dict[str, Any], dict[str, int]]:
        """And the free bytes of each local folder and volume group."""
        site = self._site
        groups = {name: group for name, group in lvm.groups().items() if not site.pools.sharing(f"/dev/{name}")}
        _model, memory_mb, threads, *__ = site.connection.getInfo()
        usage = {folder: os.statvfs(folder) for folder in sorted(filter(os.path.isdir, self._folders()))}
        size = sum({os.stat(folder).st_dev: one.f_blocks * one.f_frsize for folder, one in usage.items()}.values())
        size += sum(group.free for group in groups.values())
        size += sum(self._local.get(real, 0) for real in set(map(os.path.realpath, self._volumes)))
        offered = [*offers.of_host(site), *settings.flag_offers(self._flags)]
        offered += [pool.offer for pool in site.pools.known.values() if pool.active and not pool.shared]
        offered += [f"path:{folder}" for folder in usage] + [f"volume_group:{name}" for name in groups]
        offered += [shared_group_need(name, one.uuid) for name, one in lvm.groups().items() if name not in groups]
        host = {
            "vcpus": threads,
            "memory_mb": memory_mb,
            "disk_gb": size // GIB,
            "arch": site.capabilities.arch,
            "cpu_features": sorted(site.capabilities.cpu_features),
            "networks": sorted(machine.networks()),
            "offers": offered,
        }
        free = {folder: one.f_bavail * one.f_frsize for folder, one in usage.items()}
        return host, {**free, **{f"/dev/{name}": group.free for name, group in groups.items()}}


def _addresses(domain: Domain, definition: Definition, neighbours: dict[str, str]) -> list[str]:
    """The one that it was given, then those that the host has leased to it or seen it use."""
    given = [definition.note["address"].partition("/")[0]] if "address" in definition.note else []
    macs = {mac.get("address") for mac in definition.devices("interface/mac")}
    seen = {address for address, mac in neighbours.items() if mac in macs}
    if definition.devices("interface/source[@network]"):
        with suppress(libvirt.libvirtError):  # it is not running
            leased = domain.interfaceAddresses(libvirt.VIR_DOMAIN_INTERFACE_ADDRESSES_SRC_LEASE)
            seen |= {one["addr"] for nic in leased.values() for one in nic["addrs"] or ()}
    return given + sorted(seen - set(given))
