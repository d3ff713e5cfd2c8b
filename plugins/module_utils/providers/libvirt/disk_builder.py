"""Makes the disks of one build of a guest."""

from __future__ import annotations

import os
import re
import secrets
import tempfile
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from ...host import machine
from ...host.protocol import Order
from ...values import GIB
from . import addressing, seed, spec, template
from .connection import libvirt
from .context import HostContext
from .definition import NVRAM_FOLDER, Definition, add, attribute
from .storage import images
from .storage.base import Store
from .storage.images import Location, is_device


class NewDisk(NamedTuple):
    store: Store | None
    name: str
    format: str


def file_stem(name: str) -> str:
    """Safe as a file's name, a logical volume's, and in any program's arguments. No two builds share one."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:60] or 'guest'}-{secrets.token_hex(4)}"


class DiskBuilder:
    """Each disk is listed for removal before it is made, so it goes unless a guest uses it in the end."""

    def __init__(self, context: HostContext, order: Order, storage: str) -> None:
        self._context, self._uuid, self._name, self._storage = context, order["uuid"], order["name"], storage
        self.instance: Mapping[str, Any] = order["instance"]
        self.spec = spec.check(self.instance, self._name, creating=order["op"] == "create")
        self._stem = file_stem(self._name)
        self.made: list[str] = []

    @cached_property
    def _store(self) -> Store:
        return self._context.storage.store_for_new_disks(self._storage)

    def blank(self, label: str, kind: str, capacity: int, store: Store | None = None) -> NewDisk:
        store = store or self._store
        name, kind = store.new_disk(self._stem + label, kind)
        self._context.list_for_removal(self._uuid, [name])
        self.made.append(name)
        store.create(name, kind, capacity)
        return NewDisk(store, name, kind)

    def _fill(self, disk: NewDisk, source: Location, source_kind: str) -> NewDisk:
        store = disk.store or self._store
        if obstacle := store.why_no_copies():
            raise QuorateError(obstacle)
        images.copy(source, source_kind, store.location(disk.name), disk.format, self._context.timeout)
        return disk

    def _copy_of(self, path: str, label: str, store: Store) -> NewDisk:
        return self._fill(self.blank(label, "raw", os.path.getsize(path), store), Location(path), "raw")

    def root(self, capacity: int, kind: str = "qcow2") -> NewDisk:
        """A whole copy of the image, so that the guest never depends on it. With no capacity, as large as that."""
        image = self.instance.get("image")
        if not image:
            return self.blank("", kind, capacity)
        base = self._context.storage.find_image(image)
        if not base:
            raise QuorateError(f"{self._context.name} has no image {image}; put it there, or in a shared pool")
        base_kind, least = images.inspect(base, self._context.timeout)
        if 0 < capacity < least:
            raise QuorateError(f"the image {image} needs a root disk of {-(-least // GIB)} GiB; raise disk_gb")
        return self._fill(self.blank("", kind, capacity or least), base, base_kind)

    def further(self, entry: Mapping[str, Any], label: str) -> Element:
        """For an entry of `spec.disks`."""
        if "path" in entry:
            kind = entry.get("format") or images.inspect(Location(entry["path"]), self._context.timeout)[0]
            disk = NewDisk(self._context.storage.store_of(entry["path"]), entry["path"], kind)
        else:
            disk = self.blank(label, entry.get("format", "qcow2"), entry["size_gb"] * GIB)
        return self.element(disk, *["shareable"] * entry.get("shareable", False), target=entry.get("target", ""))

    def element(self, disk: NewDisk, *flags: str, target: str = "") -> Element:
        element = template.disk_element(*disk, *flags, target=target)
        if disk.name.startswith("/") and self._context.pools.sharing(disk.name) and images.takes_direct_io(disk.name):
            template.bypass_cache(element)
        if disk.name in self.made:
            end_unreadable_chain(element, disk.name)
        return element

    def shared_variables(self, definition: Definition) -> str | None:
        """A file of UEFI variables beside shared disks, where it outlives the host. None if they lie in no folder.

        libvirt would make it as root, whom the file server may squash. Only a start shows which firmware libvirt
        chooses, so a guest that never runs makes a local one, and that is copied.
        """
        folders = (pool.folder for pool in self._context.pools.shared if pool.name == self._storage)
        if is_device(next(folders, None) or "/dev"):
            return None
        local = f"{NVRAM_FOLDER}/quorate-{self._uuid}.fd"
        self._context.list_for_removal(self._uuid, [local])
        flags = libvirt.VIR_DOMAIN_START_PAUSED | libvirt.VIR_DOMAIN_START_AUTODESTROY
        self._context.connection.createXML(str(template.firmware_only(definition, local)), flags).destroy()
        return self._copy_of(local, "-vars.fd", self._store).name

    def add_seed(self, definition: Definition) -> None:
        address = addressing.with_prefix(self.instance, machine.networks())
        definition.update_metadata({"address": address, "seed": None, "cloud_init": None})
        if not spec.wants_seed(self.instance, self.spec):
            return
        mac = attribute(definition.root, "devices/interface/mac", "address")
        if address and not mac:
            raise QuorateError(f"{self._name} has an address but no NIC; give it one in spec.nics")
        network = seed.static_network(self.instance, address, mac) if address else None
        parts, store = self.spec.get("cloud_init", {}), self._context.storage.store_for_seeds(self._storage)
        contents = seed.files(self._name, self._stem, parts, network)
        with tempfile.TemporaryDirectory(dir=seed.scratch_folder()) as folder:
            seed.write(f"{folder}/seed.iso", contents, self._context.timeout)
            disk = self._copy_of(f"{folder}/seed.iso", "-seed.iso", store)
        # On the root disk's bus: cloud kernels often lack the drivers for a CD.
        element = template.disk_element(*disk, "readonly")
        end_unreadable_chain(element, disk.name)
        template.add_disk(definition, element)
        definition.update_metadata({"seed": disk.name, "cloud_init": seed.digest(self._uuid, parts)})


def end_unreadable_chain(element: Element, name: str) -> None:
    """Say that a new file which root may not read has no backing file.

    libvirt's AppArmor helper would otherwise look for one as root, and log denials at every start. Other disks
    go without the statement, as it would hide the base of an overlay that someone puts in their place by hand.
    """
    if name.startswith("/") and not os.access(name, os.R_OK):
        add(element, "backingStore")
