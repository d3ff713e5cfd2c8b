"""Makes the files of one build of a guest."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError
from ...host import machine
from ...values import GIB
from ..base import Order
from . import addressing, images, lvm, seed, spec, template
from .definition import Definition, attribute
from .images import is_device
from .pools import DEFAULT_FOLDER
from .site import Site


def file_stem(name: str) -> str:
    """Safe as a file's name, a logical volume's, and in any program's arguments. No two builds share one."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:60] or 'guest'}-{secrets.token_hex(4)}"


class Workshop:
    """Each file is listed as scrap before it is made, so the next sweep removes it unless a guest uses it by then."""

    def __init__(self, site: Site, order: Order, storage: str) -> None:
        self._site, self._uuid, self._name = site, order["uuid"], order["name"]
        self.instance: Mapping[str, Any] = order["instance"]
        self.spec = spec.check(self.instance, self._name, creating=order["op"] == "create")
        self.shared = storage != "local"
        self._folder = site.pools.shared_folder(storage) if self.shared else site.local_folder
        self._stem = file_stem(self._name)
        self.made: list[str] = []

    def reserve(self, ending: str, folder: str | None = None) -> str:
        path = os.path.join(folder or self._folder, f"{self._stem}{ending}")
        self._site.scrap(self._uuid, [path])
        self.made.append(path)
        return path

    def _allocate(self, label: str, kind: str, capacity: int) -> tuple[str, str]:
        if is_device(self._folder):
            path = self.reserve(label)
            lvm.create(lvm.Volume(*path.split("/")[2:]), capacity)
            return path, "raw"
        path = self.reserve(f"{label}.{'img' if kind == 'raw' else kind}")
        images.touch(path)
        return path, kind

    def blank(self, label: str, kind: str, capacity: int) -> tuple[str, str]:
        """The new disk's path and format."""
        path, kind = self._allocate(label, kind, capacity)
        images.format_blank(path, kind, capacity, self._site.timeout)
        return path, kind

    def root(self, capacity: int, kind: str = "qcow2") -> tuple[str, str]:
        """A whole copy of the image, so that the guest never depends on it. With no capacity, as large as that."""
        image, timeout = self.instance.get("image"), self._site.timeout
        if not image:
            return self.blank("", kind, capacity)
        base = self._site.pools.find(image)
        if not base:
            raise QuorateError(f"{self._site.name} has no image {image}; put it there, or in a shared pool")
        base_kind, least = images.inspect(base, timeout)
        if 0 < capacity < least:
            raise QuorateError(f"the image {image} needs a root disk of {-(-least // GIB)} GiB; raise disk_gb")
        path, kind = self._allocate("", kind, capacity or least)
        images.convert(base, base_kind, path, kind, timeout)
        images.grow(path, kind, capacity, timeout)
        images.flush(path)
        return path, kind

    def add_seed(self, definition: Definition) -> None:
        address = addressing.with_prefix(self.instance, machine.networks())
        definition.annotate(address=address, seed=None)
        if not spec.wants_seed(self.instance, self.spec):
            return
        mac = attribute(definition.root, "devices/interface/mac", "address")
        if address and not mac:
            raise QuorateError(f"{self._name} has an address but no NIC; give it one in spec.nics")
        network = seed.static_network(self.instance, address, mac) if address else None
        path = self.reserve("-seed.iso", DEFAULT_FOLDER if is_device(self._folder) else None)
        images.touch(path)
        seed.write(
            path, seed.files(self._name, self._stem, self.spec.get("cloud_init", {}), network), self._site.timeout
        )
        images.flush(path)
        # On the root disk's bus: cloud kernels often lack the drivers for a CD.
        template.add_disk(definition, path, "raw", "readonly")
        definition.annotate(seed=path)
