"""One host's libvirt and storage, as all operations see them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...errors import QuorateError
from ...host import records
from ...host.request import Request
from ..base import Order
from . import images
from .connection import Domain, connect_here, libvirt, listed, unless_gone
from .definition import Definition
from .pools import DEVICE_POOLS, DOCK_PREFIX, Pool, Pools, read_mounts, read_pool
from .scrap import Scrap
from .settings import DEFAULT_URI, check_settings


def stored(domain: Domain, secrets: bool = False) -> Definition:
    """What its next start would use."""
    return Definition(domain.XMLDesc(libvirt.VIR_DOMAIN_XML_INACTIVE | (libvirt.VIR_DOMAIN_XML_SECURE * secrets)))


def current(domain: Domain) -> Definition:
    return Definition(domain.XMLDesc())


class Site:
    def __init__(self, request: Request, record_path: Callable[[str, str], str]) -> None:
        self.name, self.timeout, self.record_path = request.name, request.timeout, record_path
        self.settings = check_settings(request.settings, "quorate_libvirt")
        self.uri = self.settings.get("uri", DEFAULT_URI)
        self.connection = connect_here(self.uri, self.name)

    @cached_property
    def pools(self) -> Pools:
        with open("/proc/mounts", encoding="utf-8", errors="replace") as table:
            mounts = read_mounts(table.read())
        # A dock is not even asked for its XML, as it may close at any moment.
        known = [
            pool for pool in listed(self.connection.listAllStoragePools) if not pool.name().startswith(DOCK_PREFIX)
        ]
        return Pools(self.settings.get("pools", {}), map(_pool, known), mounts)

    @property
    def local_folder(self) -> str:
        return self.pools.local_folder(self.settings.get("local_pool"))

    def find(self, uuid: str) -> Domain | None:
        with unless_gone():
            return self.connection.lookupByUUIDString(uuid)
        return None

    def get(self, order: Order) -> Domain:
        domain = self.find(order["uuid"])
        if not domain:
            raise QuorateError(f"{order['name']} is not defined on {self.name}")
        return domain

    def check_name_is_free(self, name: str, uuid: str) -> None:
        with unless_gone():
            if self.connection.lookupByName(name).UUIDString() != uuid:
                raise QuorateError(f"{self.name} has another guest named {name}; adopt, rename or remove that one")

    def define(self, definition: Definition) -> Domain:
        self.refresh_pools(disk.path for disk in self.pools.disks(definition) if disk.path)
        return self.connection.defineXML(str(definition))

    def refresh_pools(self, paths: Iterable[str]) -> None:
        """libvirt finds a volume by name only once it has listed the pool's folder again."""
        folders = set(map(os.path.dirname, paths))
        for pool in self.pools.known.values():
            if pool.active and pool.folder in folders:
                with suppress(libvirt.libvirtError):  # refused while another program builds a volume there
                    self.connection.storagePoolLookupByName(pool.name).refresh()

    def files_of(self, definition: Definition) -> set[str]:
        """The real paths of all that the guest reads or writes."""
        paths = [definition.nvram, definition.tpm_folder]
        # libvirt also names backing files that no header does, data files and the targets of block copies.
        paths += [source.get("file") or source.get("dev") for source in definition.devices("disk//source")]
        for disk in self.pools.disks(definition):
            paths += [disk.path, *images.backing_chain(disk.path, disk.format)] if disk.path else []
        return {os.path.realpath(path) for path in paths if path}

    def files_in_use(self) -> set[str]:
        used: set[str] = set()
        for domain in self.connection.listAllDomains():
            with unless_gone():
                used |= self.files_of(stored(domain)) | self.files_of(current(domain))
        return used

    def record(self, kind: str, uuid: str) -> dict[str, Any] | None:
        return records.read(self.record_path(kind, uuid))

    def remember(self, kind: str, uuid: str, **record: Any) -> None:
        records.write(self.record_path(kind, uuid), record)

    def forget(self, kind: str, uuid: str) -> None:
        records.remove(self.record_path(kind, uuid))

    def _scrap(self, uuid: str) -> Scrap:
        return Scrap(self.record_path("scrap", uuid), self.pools.sharing)

    def scrap(self, uuid: str, paths: Iterable[str]) -> None:
        self._scrap(uuid).add(paths)

    def sweep(self, uuid: str) -> list[str]:
        """Returns the scrap that stays."""
        scrap = self._scrap(uuid)
        kept = scrap.sweep(self.files_in_use() if scrap.paths else ())
        self.refresh_pools(scrap.paths)
        return kept


def _pool(pool: Any) -> Pool:
    found = read_pool(pool.XMLDesc(), bool(pool.isActive()))
    if found.active and found.source.partition(":")[0] in DEVICE_POOLS:
        return found._replace(devices=tuple(os.path.realpath(volume.path()) for volume in pool.listAllVolumes()))
    return found
