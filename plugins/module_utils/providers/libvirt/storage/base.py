"""What the provider asks of any kind of storage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from xml.etree.ElementTree import Element

from ..definition import add
from .images import Location


class Store(ABC):
    """The disks of one folder, volume group or Ceph pool.

    A disk is named by its path. An RBD image has none, and is named `rbd:POOL/IMAGE`.
    """

    folder: str | None = None  # for a guest's small files, if it can hold files

    def why_no_new_disks(self) -> str | None:
        return None

    def why_no_copies(self) -> str | None:
        """Why qemu-img cannot read or write its disks."""
        return None

    def why_no_growth(self) -> str | None:
        return None

    @abstractmethod
    def new_disk(self, stem: str, kind: str) -> tuple[str, str]:
        """The name and format that a new disk would have. `kind` is the format that is wished for."""

    @abstractmethod
    def create(self, name: str, kind: str, capacity: int) -> None:
        """The new disk reads as zeros."""

    @abstractmethod
    def exists(self, name: str) -> bool:
        """Raises if it cannot tell."""

    @abstractmethod
    def capacity(self, name: str, kind: str) -> int:
        """In bytes, as the guest sees it."""

    @abstractmethod
    def grow(self, name: str, kind: str, capacity: int, in_use: bool) -> None:
        """Of a disk that is `in_use`, only the part that its QEMU cannot do."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """One that is gone already is no error."""

    def location(self, name: str) -> Location:
        return Location(name)

    def add_source(self, disk: Element, name: str) -> None:
        """Point a `<disk>` that has no source at this one."""
        disk.set("type", "file" if self.folder else "block")
        add(disk, "source", **{"file" if self.folder else "dev": name})
