"""One host's libvirt and storage, as all operations see them."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ...errors import QuorateError
from ...host import records
from ...host.protocol import Order
from ...host.request import Request
from ..base import Forced
from . import portable, snapshots
from .capabilities import Capabilities
from .connection import Domain, connect_here, libvirt, unless_gone
from .definition import Definition
from .disk_removal import RemovalList
from .formats import DiskMoveRecord, IncomingRecord, OutgoingRecord
from .settings import DEFAULT_URI, read_settings
from .snapshots import Snapshot
from .storage import access, images, lvm
from .storage.host import HostStorage, real_name
from .storage.pools import Pools


def stored(domain: Domain, secrets: bool = False) -> Definition:
    """What its next start would use."""
    return Definition(domain.XMLDesc(libvirt.VIR_DOMAIN_XML_INACTIVE | (libvirt.VIR_DOMAIN_XML_SECURE * secrets)))


def current(domain: Domain) -> Definition:
    return Definition(domain.XMLDesc())


class HostContext:
    def __init__(self, request: Request, forced: Forced | None = None) -> None:
        self.forced = Forced(list) if forced is None else forced
        self.name, self.timeout, self._state_dir = request.name, request.timeout, request.state_dir
        self.outgoing = records.GuestRecords[OutgoingRecord](request.state_dir, "departures")
        self.incoming = records.GuestRecords[IncomingRecord](request.state_dir, "arrivals")
        self.disk_moves = records.GuestRecords[DiskMoveRecord](request.state_dir, "disk-moves")
        self.settings = read_settings(request.settings, "quorate_libvirt")
        self.uri = self.settings.get("uri", DEFAULT_URI)
        self.connection = connect_here(self.uri, self.name)
        self.capabilities = Capabilities(self.connection)
        access.set_qemu_user(*self.capabilities.qemu_user)
        self.storage = HostStorage(self.connection, self.settings, self.timeout)

    @property
    def pools(self) -> Pools:
        return self.storage.pools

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
        self.storage.refresh(disk.path for disk in self.pools.disks(definition) if disk.path)
        return self.connection.defineXML(str(definition))

    def make_portable(self, definition: Definition) -> None:
        portable.name_devices_by_wwid(definition, self.pools, lvm.volumes())

    def snapshots_of(self, domain: Domain) -> list[Snapshot]:
        return snapshots.read(domain, self.make_portable)

    def put_back_snapshots(self, domain: Domain) -> None:
        """Those that were taken off its list for a migration that did not come about."""
        move = self.outgoing.read(domain.UUIDString())
        if move and (listed := [Snapshot(*one) for one in move.get("snapshots", ())]):
            snapshots.define(domain, listed, lambda definition: None)

    def keep_snapshots_aside(self, uuid: str, its_snapshots: list[Snapshot]) -> str:
        """Returns the folder."""
        folder = self.state_path("snapshots", uuid)
        snapshots.keep_aside(its_snapshots, folder)
        return folder

    def kept_definition(self, domain: Domain, definition: Definition, its_snapshots: list[Snapshot]) -> str:
        """All that another host needs to define the guest."""
        kept = definition.kept()
        if definition.devices("graphics"):
            kept.withhold_passwords(stored(domain, secrets=True).locked_screens)
        self.make_portable(kept)
        snapshots.pack_into(kept, its_snapshots)
        return str(kept)

    def files_of(self, definition: Definition) -> set[str]:
        """The real names of all that the guest reads or writes."""
        names = [definition.nvram, definition.tpm_state]
        # libvirt also names backing files that no header does, data files and the targets of block copies.
        for source in definition.devices("disk//source"):
            on_ceph = source.get("protocol") == "rbd"
            names.append(f"rbd:{source.get('name')}" if on_ceph else source.get("file") or source.get("dev"))
        for disk in self.pools.disks(definition):
            names += [disk.name, *(images.backing_chain(disk.path, disk.format) if disk.path else ())]
        return {real_name(name) for name in names if name}

    def files_in_use(self) -> set[str]:
        used: set[str] = set()
        for domain in self.connection.listAllDomains():
            with unless_gone():
                used |= self.files_of(stored(domain)) | self.files_of(current(domain))
        return used

    def state_path(self, kind: str, name: str) -> str:
        return os.path.join(self._state_dir, kind, name)

    def _removal_list(self, uuid: str) -> RemovalList:
        return RemovalList(self.state_path("scrap", f"{uuid}.json"), self.pools.sharing)

    def list_for_removal(self, uuid: str, names: Iterable[str]) -> None:
        self._removal_list(uuid).add(names)

    def remove_listed(self, uuid: str) -> list[str]:
        """Returns the listed disks that stay, as a guest uses them or may."""
        listed = self._removal_list(uuid)
        kept = listed.remove_unused(self.files_in_use() if listed.paths else (), self.storage.remove)
        self.storage.refresh(listed.paths)
        return kept + list(filter(self.storage.exists, listed.spared))
