"""Describes a host and its guests."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress

from ...host import machine
from ...host.protocol import Guest, HostFacts, Observation
from ...values import GIB
from . import disks, hardware, huge_pages, obstacles, offers, requirements, settings, states
from .connection import Domain, is_active, libvirt, unless_gone
from .context import HostContext, current, stored
from .definition import Definition
from .mobility import Mobility, shared_group_need, space_needed
from .storage import images, lvm
from .storage.images import is_device
from .storage.reports import pool_reports


def assigned_memory_mb(definition: Definition) -> int:
    """A balloon lowers it only where a job set the balloon."""
    return min(definition.max_memory_mb, definition.metadata.get("balloon_mb") or definition.max_memory_mb)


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
    def __init__(self, context: HostContext) -> None:
        self._context = context
        self._volumes = lvm.volumes()
        self._huge_pages = huge_pages.Pools()
        self._addresses = machine.addresses()
        self._neighbours = machine.neighbours()
        self._flags = context.settings.get("migration_flags", ())
        self._local: dict[str, int] = {}  # the capacity of each local disk that a guest has, by real path
        self._counted: set[str] = set()  # those that are part of a guest's disk_gb
        self._writers: Counter[str] = Counter()
        self._shared_files: set[str] = set()

    def observe(self) -> Observation:
        guests = []
        for domain in self._context.connection.listAllDomains():
            with unless_gone():
                guests.append(self._guest(domain))
        for guest in guests:
            for item in guest["cargo"]:
                if self._writers[os.path.realpath(item["path"])] > 1:
                    guest["immovable"] = f"another guest uses its local disk {item['path']} too"
        pools = pool_reports(self._context.storage, self._shared_files)
        host, free = self._host()
        host["storage"] = sorted(name for name, pool in pools.items() if not pool["fault"])
        host["offers"] += [offer for pool in pools.values() for offer in pool["offers"]]
        return {
            "host": host,
            "left_disk_gb": -(-self._left_bytes() // GIB),
            "guests": guests,
            "pools": pools,
            "addresses": list(self._addresses),
            "free": free,
            "local_folder": self._context.storage.local_folder,
            "image_folder": self._context.storage.image_folder,
        }

    def _guest(self, domain: Domain) -> Guest:
        context, active, definition = self._context, domain.isActive(), stored(domain)
        arch, running = context.capabilities.arch, current(domain) if active else definition
        now = Mobility(running, context.pools, self._volumes)
        later = Mobility(definition, context.pools, self._volumes) if active else now
        self._shared_files.update(now.shared_files)
        move = context.outgoing.read(definition.uuid)
        paused = obstacles.is_paused(domain)
        moving = active and ((paused and is_incoming(domain)) or (move and is_leaving(domain)))
        snapshots, memory_mb = context.snapshots_of(domain), assigned_memory_mb(running)
        immovable = obstacles.why_immovable(context, domain, now, later, snapshots)
        disks_to_copy = [] if immovable else now.disks_to_copy()
        excluded_flags = settings.excluded_flags(self._flags, any(item["kind"] == "disk" for item in disks_to_copy))
        sizes = {disk.target: disks.capacity_of(context, domain, disk) for disk in now.disks if disk.writable}
        return {
            "uuid": definition.uuid,
            "name": definition.name,
            "state": "in_transit" if moving else "running" if active else "stopped",
            "paused": paused,
            "condition": states.condition(domain),
            "media": [disk.path for disk in (*now.disks, *later.disks) if disk.is_removable and disk.path],
            "defined": bool(domain.isPersistent()),
            "vcpus": running.vcpus,
            "memory_mb": memory_mb,
            **self._huge_pages.of_guest(running),
            "disk_gb": self._count_disks(now, sizes),
            "storage": now.storage,
            "hardware": hardware.describe(context, domain, now, later, sizes, snapshots),
            "no_rebuild": disks.why_no_rebuild(context, domain, running, now.disks),
            "arch": arch,
            "cpu_features": sorted(context.capabilities.features_used_by(running)) if active else [],
            "needs": sorted({*now.needs(arch), *later.needs(arch)}),
            "autostart": bool(domain.autostart() or (move and move["autostart"])),
            "addresses": _addresses(domain, running, self._neighbours),
            "immovable": immovable,
            "host_hardware": requirements.host_hardware(definition),
            "cargo": disks_to_copy,
            "cold_only": now.cold_only(),
            "not_live": obstacles.why_no_live_move_now(context, domain, now, self._flags, paused),
            "live_needs": sorted(map(settings.without_flag_need, excluded_flags)),
            "space": {"live": space_needed(disks_to_copy, live=True), "cold": space_needed(disks_to_copy, live=False)},
            "prepare": bool(context.storage.shared_volumes(now.disks) or offers.needs_room(running)),
            "live_limits": {
                "vcpus": running.max_vcpus,
                "memory_mb": running.max_memory_mb if running.has_balloon else memory_mb,
            },
            "mark": definition.metadata.get("mark"),
            "snapshots": list(map(str, snapshots)),
            "saved_memory": bool(immovable and domain.hasManagedSaveImage()),
            "definition": context.kept_definition(domain, definition, snapshots),
        }

    def _count_disks(self, mobility: Mobility, sizes: dict[str, int]) -> int:
        """Its disk_gb. Its local disks are added to the host's."""
        counted = disks.counted_disks(mobility.definition, mobility.disks)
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
        pools = self._context.pools
        folders = {self._context.storage.local_folder, *map(os.path.dirname, self._local)}
        folders |= {pool.folder for pool in pools.known.values() if pool.folder and pool.active}
        return {one for one in folders if not is_device(one) and not pools.sharing(one)}

    def _left_bytes(self) -> int:
        """Local disks that count for no guest. A logical volume that is left over is missing from the total instead."""
        left = {path: size for path, size in self._local.items() if path not in self._counted}
        folder = self._context.storage.local_folder
        if folder in self._folders() and os.access(folder, os.R_OK):
            for path in {os.path.realpath(entry) for entry in os.scandir(folder) if entry.is_file()} - set(self._local):
                with suppress(OSError):
                    left[path] = 0 if path.endswith("-seed.iso") else images.measure(path, None).capacity
        return sum(left.values())

    def _host(self) -> tuple[HostFacts, dict[str, int]]:
        """And the free bytes of each local folder and volume group."""
        context = self._context
        groups = {name: group for name, group in lvm.groups().items() if not context.pools.sharing(f"/dev/{name}")}
        _model, memory_mb, threads, *__ = context.connection.getInfo()
        usage = {folder: os.statvfs(folder) for folder in sorted(filter(os.path.isdir, self._folders()))}
        size = sum({os.stat(folder).st_dev: one.f_blocks * one.f_frsize for folder, one in usage.items()}.values())
        size += sum(group.free for group in groups.values())
        size += sum(self._local.get(real, 0) for real in set(map(os.path.realpath, self._volumes)))
        offered = [*offers.of_host(context), *settings.flag_offers(self._flags)]
        offered += [pool.offer for pool in context.pools.known.values() if pool.active and not pool.shared]
        offered += [f"path:{folder}" for folder in usage] + [f"volume_group:{name}" for name in groups]
        offered += [shared_group_need(name, one.uuid) for name, one in lvm.groups().items() if name not in groups]
        host: HostFacts = {
            "vcpus": threads,
            "memory_mb": memory_mb,
            **self._huge_pages.of_host(),
            "disk_gb": size // GIB,
            "arch": context.capabilities.arch,
            "cpu_features": sorted(context.capabilities.cpu_features),
            "networks": sorted(machine.networks_of(self._addresses)),
            "offers": offered,
        }
        free = {folder: one.f_bavail * one.f_frsize for folder, one in usage.items()}
        return host, {**free, **{f"/dev/{name}": group.free for name, group in groups.items()}}


def _addresses(domain: Domain, definition: Definition, neighbours: dict[str, str]) -> list[str]:
    """The one that it was given, then those that the host has leased to it or seen it use."""
    given = [address.partition("/")[0]] if (address := definition.metadata.get("address")) else []
    macs = {mac.get("address") for mac in definition.devices("interface/mac")}
    seen = {address for address, mac in neighbours.items() if mac in macs}
    if definition.devices("interface/source[@network]"):
        with suppress(libvirt.libvirtError):  # it is not running
            leased = domain.interfaceAddresses(libvirt.VIR_DOMAIN_INTERFACE_ADDRESSES_SRC_LEASE)
            seen |= {one["addr"] for nic in leased.values() for one in nic["addrs"] or ()}
    return given + sorted(seen - set(given))
