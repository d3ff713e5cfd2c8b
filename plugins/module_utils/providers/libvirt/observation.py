"""Describes a host and its guests."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from typing import Any

from ...host import machine
from ...values import GIB
from . import images, lvm, seed
from .capabilities import Capabilities
from .connection import Domain, is_active, libvirt, listed, unless_gone
from .definition import Definition
from .images import is_device
from .mobility import Mobility
from .pools import Disk
from .site import Site, current, stored


def capacity_of(domain: Domain, disk: Disk) -> int:
    with suppress(OSError):
        if disk.path and disk.format in ("raw", "qcow2"):
            return images.measure(disk.path, disk.format).capacity
    with suppress(libvirt.libvirtError):
        return domain.blockInfo(disk.target)[0]
    return 0


def counted_disks(definition: Definition, disks: list[Disk]) -> list[Disk]:
    """Those that `disk_gb` stands for, the root disk first: the ones made for it, else its local ones, else all."""
    writable = [disk for disk in disks if disk.writable]
    note = definition.note
    made = [disk for disk in writable if disk.path in note.get("made", ()) or disk.target in note.get("counted", ())]
    whole = made and made[0] is writable[0]
    return made if whole else [disk for disk in writable if not disk.shared] or writable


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


def held_back(domain: Domain, now: Mobility, at_next_start: Mobility) -> str | None:
    """Why it cannot move at all."""
    if domain.snapshotNum():
        return "it has snapshots, which a move would lose"
    if domain.hasManagedSaveImage():
        return "it has a saved memory image, which a move would lose"
    if {disk.path for disk in now.local} != {disk.path for disk in at_next_start.local}:
        return "it runs with other local disks than its definition has"
    return now.immovable() or at_next_start.immovable()


class Observer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._capabilities = Capabilities(site.connection)
        self._volumes = lvm.volumes()
        self._neighbours = machine.neighbours()
        self._local: dict[str, int] = {}  # the capacity of each local disk that a guest has, by real path
        self._counted: set[str] = set()  # those that are part of a guest's disk_gb
        self._writers: Counter[str] = Counter()

    def observe(self) -> dict[str, Any]:
        guests = []
        for domain in self._site.connection.listAllDomains():
            with unless_gone():
                guests.append(self._guest(domain))
        for guest in guests:
            for item in guest["cargo"]:
                if self._writers[os.path.realpath(item["path"])] > 1:
                    guest["immovable"] = f"another guest uses its local disk {item['path']} too"
        return {"host": self._host(), "left_disk_gb": -(-self._left_bytes() // GIB), "guests": guests}

    def _guest(self, domain: Domain) -> dict[str, Any]:
        site, active, definition = self._site, domain.isActive(), stored(domain)
        running = current(domain) if active else definition
        now = Mobility(running, site.pools, self._volumes)
        later = Mobility(definition, site.pools, self._volumes) if active else now
        departure = site.record("departures", definition.uuid)
        moving = active and (is_incoming(domain) or (departure and is_leaving(domain)))
        immovable, memory_mb = held_back(domain, now, later), assigned_memory_mb(running)
        screens = stored(domain, secrets=True).locked_screens if definition.devices("graphics") else []
        return {
            "uuid": definition.uuid,
            "name": definition.name,
            "state": "in_transit" if moving else "running" if active else "stopped",
            "defined": bool(domain.isPersistent()),
            "vcpus": running.vcpus,
            "memory_mb": memory_mb,
            "disk_gb": self._disk_gb(domain, running, now),
            "storage": now.storage,
            "arch": self._capabilities.arch,
            "cpu_features": sorted(self._capabilities.features_used_by(running)) if active else [],
            "needs": sorted({*now.needs(self._capabilities.arch), *later.needs(self._capabilities.arch)}),
            "autostart": bool(domain.autostart() or (departure and departure["autostart"])),
            "addresses": _addresses(domain, running, self._neighbours),
            "immovable": immovable,
            "cold_only": now.cold_only(),
            "live_limits": {
                "vcpus": running.max_vcpus,
                "memory_mb": running.max_memory_mb if running.has_balloon else memory_mb,
            },
            "mark": definition.note.get("mark"),
            "cargo": [] if immovable else now.cargo(),
            "definition": definition.kept(screens),
        }

    def _disk_gb(self, domain: Domain, definition: Definition, mobility: Mobility) -> int:
        sizes = {disk.target: capacity_of(domain, disk) for disk in mobility.disks if disk.writable}
        counted = counted_disks(definition, mobility.disks)
        for disk in mobility.local:
            if disk.path:
                real = os.path.realpath(disk.path)
                self._writers[real] += 1
                self._local[real] = sizes.get(disk.target, 0)
                if disk in counted and not disk.shared:
                    self._counted.add(real)
        return -(-sum(sizes[disk.target] for disk in counted) // GIB)

    def _folders(self) -> set[str]:
        """The local folders in which disks lie, or may."""
        pools = self._site.pools
        folders = {self._site.local_folder, *map(os.path.dirname, self._local)}
        folders |= {pool.folder for pool in pools.known.values() if pool.folder and pool.active}
        return {one for one in folders if not is_device(one) and not pools.sharing(one)}

    def _left_bytes(self) -> int:
        """Local disks that count for no guest. A logical volume that is left over is missing from the total instead."""
        left = {path: size for path, size in self._local.items() if path not in self._counted}
        folder = self._site.local_folder
        if folder in self._folders() and os.access(folder, os.R_OK):
            for path in {os.path.realpath(entry) for entry in os.scandir(folder) if entry.is_file()} - set(self._local):
                with suppress(OSError):
                    left[path] = 0 if path.endswith("-seed.iso") else images.measure(path, None).capacity
        return sum(left.values())

    def _host(self) -> dict[str, Any]:
        site, groups = self._site, lvm.free_bytes()
        _model, memory_mb, threads, *__ = site.connection.getInfo()
        folders = sorted(filter(os.path.isdir, self._folders()))
        usage = {os.stat(folder).st_dev: os.statvfs(folder) for folder in folders}
        size = sum(one.f_blocks * one.f_frsize for one in usage.values()) + sum(groups.values())
        size += sum(self._local.get(real, 0) for real in set(map(os.path.realpath, self._volumes)))
        offers = [*self._capabilities.offers(), *_device_offers(site)]
        offers += [pool.offer for pool in (*site.pools.shared, *site.pools.known.values()) if pool.active]
        offers += [f"path:{folder}" for folder in folders] + [f"volume_group:{group}" for group in groups]
        return {
            "vcpus": threads,
            "memory_mb": memory_mb,
            "disk_gb": size // GIB,
            "arch": self._capabilities.arch,
            "cpu_features": sorted(self._capabilities.cpu_features),
            "storage": sorted({pool.name for pool in site.pools.shared if pool.active}),
            "networks": sorted(machine.networks()),
            "offers": offers,
        }


def _device_offers(site: Site) -> list[str]:
    # The taps of guests come and go, and no guest needs another's.
    links = [name for name in machine.interfaces() if not name.startswith(("vnet", "macvtap"))]
    found = [f"interface:{name}" for name in links] + [f"bridge:{name}" for name in links if machine.is_bridge(name)]
    found += [f"network:{one.name()}" for one in listed(site.connection.listAllNetworks) if one.isActive()]
    found += [f"secret:{secret.UUIDString()}" for secret in listed(site.connection.listAllSecrets)]
    found += [f"program:{name}" for name in ("qemu-img", "virt-install", "swtpm") if machine.find_program(name)]
    return found + [seed.NEED] * bool(seed.find_writer())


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
